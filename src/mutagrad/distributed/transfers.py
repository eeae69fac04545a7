"""The steps that move arrays and objects over an MPI communicator. Ranks are places in it, and arrays are dense."""

from __future__ import annotations

import enum
import functools
import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import dtypes
from .job import mpi
from .work import Steps


class ReduceOp(enum.Enum):
    """How the ranks' values are combined."""

    SUM, AVG, PRODUCT, MIN, MAX, BAND, BOR, BXOR = range(8)


_FOR_NUMBERS = {"AVG": "SUM", "PRODUCT": "PROD"}
_FOR_BOOLS = {"SUM": "MAX", "PRODUCT": "MIN"}  # on bytes that are 0 or 1


def check_reduction(op: ReduceOp, dtype: dtypes.dtype) -> None:
    if not isinstance(op, ReduceOp):
        raise TypeError(f"expected a ReduceOp, but got {op!r}")
    if dtype.is_complex:
        defined = op in (ReduceOp.SUM, ReduceOp.AVG)
    else:
        defined = not op.name.startswith("B") if dtype.is_floating_point else op is not ReduceOp.AVG
    if not defined:
        raise ValueError(f"Cannot use ReduceOp.{op.name} with {dtype} tensors")


def summed_as(dtype: np.dtype) -> np.dtype:
    """MPI has no 16-bit floats. They are combined as float32, and so are rounded only once."""
    return dtypes.FLOAT32 if dtype.itemsize == 2 and dtype.kind not in "iu" else dtype


def raw(array: np.ndarray) -> np.ndarray:
    """The bytes of a dense array, whatever its dtype."""
    return array.reshape(-1).view(np.uint8)


def _numbers(array: np.ndarray) -> np.ndarray:
    return raw(array) if array.dtype.kind == "b" else array.reshape(-1).view(array.real.dtype)


@functools.cache
def _extremum(op: ReduceOp, dtype: np.dtype) -> Any:
    """With MPI's own MIN and MAX, a NaN gives each rank another result. With these it spreads to all."""

    def combine(theirs: Any, ours: Any, datatype: Any) -> None:
        total = np.frombuffer(ours, dtype)
        (np.minimum if op is ReduceOp.MIN else np.maximum)(total, np.frombuffer(theirs, dtype), out=total)

    return mpi().Op.Create(combine, commute=True)


def _operation(op: ReduceOp, array: np.ndarray) -> Any:
    if array.dtype.kind == "f" and op in (ReduceOp.MIN, ReduceOp.MAX):
        return _extremum(op, array.dtype)
    return getattr(mpi(), (_FOR_BOOLS if array.dtype.kind == "b" else _FOR_NUMBERS).get(op.name, op.name))


def _finished(total: np.ndarray, op: ReduceOp, comm: Any) -> np.ndarray:
    if op is ReduceOp.AVG:
        with np.errstate(all="ignore"):
            _numbers(total)[...] /= comm.size
    return total


def nothing() -> Steps:
    yield from ()


def all_reduce(comm: Any, array: np.ndarray, op: ReduceOp = ReduceOp.SUM) -> Steps:
    """In place."""
    yield comm.Iallreduce(mpi().IN_PLACE, _numbers(array), _operation(op, array)), array.nbytes
    return _finished(array, op, comm)


def reduce(comm: Any, array: np.ndarray, op: ReduceOp, root: int) -> Steps:
    """Only the root gets the result."""
    total = np.empty_like(array) if comm.rank == root else None
    target = None if total is None else _numbers(total)
    yield comm.Ireduce(_numbers(array), target, _operation(op, array), root), array.nbytes
    return None if total is None else _finished(total, op, comm)


def reduce_scatter(comm: Any, array: np.ndarray, op: ReduceOp, lengths: Sequence[int]) -> Steps:
    """Each rank gets its own length of the flat result."""
    part = np.empty(lengths[comm.rank], array.dtype)
    counts = [length * (2 if array.dtype.kind == "c" else 1) for length in lengths]
    yield comm.Ireduce_scatter(_numbers(array), _numbers(part), counts, _operation(op, array)), array.nbytes
    return _finished(part, op, comm)


def broadcast(comm: Any, data: np.ndarray, root: int) -> Steps:
    """In place. This and the rest take and return bytes, with those of several ranks one after another."""
    yield comm.Ibcast(data, root), data.nbytes
    return data


def all_gather(comm: Any, data: Any, sizes: Sequence[int]) -> Steps:
    joined = np.empty(sum(sizes), np.uint8)
    yield comm.Iallgatherv(data, [joined, sizes]), joined.nbytes
    return joined


def gather(comm: Any, data: Any, sizes: Sequence[int], root: int) -> Steps:
    joined = np.empty(sum(sizes), np.uint8) if comm.rank == root else None
    yield comm.Igatherv(data, None if joined is None else [joined, sizes], root), sum(sizes)
    return joined


def scatter(comm: Any, joined: Any, sizes: Sequence[int], root: int) -> Steps:
    data = np.empty(sizes[comm.rank], np.uint8)
    yield comm.Iscatterv([joined, sizes] if comm.rank == root else None, data, root), sum(sizes)
    return data


def all_to_all(comm: Any, joined: np.ndarray, sent: Sequence[int], expected: Sequence[int]) -> Steps:
    offered = np.empty(comm.size, np.int64)
    yield comm.Ialltoall(np.array(sent, np.int64), offered)
    received = np.empty(offered.sum(), np.uint8)  # all that is offered, so that no other rank is left waiting
    yield comm.Ialltoallv([joined, sent], [received, offered.tolist()]), received.nbytes
    if offered.tolist() != list(expected):
        raise ValueError(f"all_to_all expected {list(expected)} bytes from the ranks, but got {offered.tolist()}")
    return received


def _all_sizes(comm: Any, size: int) -> Steps:
    sizes = np.empty(comm.size, np.int64)
    yield comm.Iallgather(np.array([size], np.int64), sizes)
    return sizes.tolist()


def _unpickled(joined: np.ndarray, sizes: Sequence[int]) -> list[Any]:
    return [pickle.loads(part.data) for part in np.split(joined, np.cumsum(sizes)[:-1])]


def all_gather_objects(comm: Any, value: Any) -> Steps:
    """Like the three below, it pickles at once, so that an object that cannot be sent starts nothing."""

    def steps(data: bytes) -> Steps:
        sizes = yield from _all_sizes(comm, len(data))
        return _unpickled((yield from all_gather(comm, data, sizes)), sizes)

    return steps(pickle.dumps(value))


def gather_objects(comm: Any, value: Any, root: int) -> Steps:
    def steps(data: bytes) -> Steps:
        sizes = yield from _all_sizes(comm, len(data))
        joined = yield from gather(comm, data, sizes, root)
        return None if joined is None else _unpickled(joined, sizes)

    return steps(pickle.dumps(value))


def broadcast_object(comm: Any, value: Any, root: int) -> Steps:
    def steps(data: bytes) -> Steps:
        size = (yield from _all_sizes(comm, len(data)))[root]
        yield from broadcast(comm, buffer := np.frombuffer(bytearray(data or size), np.uint8), root)
        return value if data else pickle.loads(buffer.data)

    return steps(pickle.dumps(value) if comm.rank == root else b"")


def scatter_objects(comm: Any, values: Sequence[Any], root: int) -> Steps:
    def steps(parts: list[bytes]) -> Steps:
        sizes = yield from broadcast_object(comm, [len(part) for part in parts], root)
        return pickle.loads((yield from scatter(comm, b"".join(parts), sizes, root)).data)

    return steps([pickle.dumps(value) for value in values])
