"""Tensors as PyTorch pickles them: a call to a `rebuild` function, on a storage that lies outside the pickle.

The arguments of these functions come from the file, so each is checked.
"""

from __future__ import annotations

import math
from collections import OrderedDict
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from .. import ops
from ..core import devices, dtypes, geometry
from ..core.dtypes import Array
from ..core.storage import Storage
from ..core.tensor import Tensor, on_storage, storage_of, wrap
from ..nn.parameter import Parameter
from ..ops import pickling
from .streams import BadFile, corrupt


class StorageType(NamedTuple):
    """Such as `torch.FloatStorage`. Newer dtypes have none, and use plain bytes."""

    dtype: dtypes.dtype
    typed: bool = True


UNTYPED = StorageType(dtypes.uint8, typed=False)
_UNTYPED_DTYPES = ("uint16", "uint32", "uint64")
STORAGE_TYPES = {kind: StorageType(kind) for kind in dtypes.BY_NAME.values() if kind.name not in _UNTYPED_DTYPES}


class Reference(NamedTuple):
    """How a pickle refers to a storage."""

    type: StorageType
    key: str
    location: str
    count: int  # type: ignore[assignment]
    start: int  # in elements: old files can refer to a part of a storage

    @property
    def nbytes(self) -> int:
        return self.count * self.type.dtype.itemsize


def _expect(value: Any, kind: Any, what: str) -> Any:
    if not isinstance(value, kind):
        raise corrupt(f"{what} has the type {type(value).__name__}")
    return value


def _naturals(values: Any, what: str) -> tuple[int, ...]:
    if len(_expect(values, tuple | list, what)) > 64 or not all(type(n) is int and 0 <= n < 2**63 for n in values):
        raise corrupt(f"{what} is negative, too large, or not an integer")
    return tuple(values)


def text(value: Any) -> str:
    """A name, which Python 2 wrote as bytes."""
    return value.decode() if isinstance(value, bytes) else _expect(value, str, "a name")


def parse_reference(pid: Any) -> Reference:
    if type(pid) is not tuple or len(pid) not in (5, 6) or text(pid[0]) != "storage":
        raise corrupt("it refers to something outside the pickle that is not a storage")
    _, kind, key, location, count, *part = pid
    start = part[0][1] if part and part[0] is not None else 0
    count, start = _naturals((count, start), "a storage's size")
    return Reference(_expect(kind, StorageType, "a storage's type"), text(key), text(location), count, start)


class Block:
    """The memory of a storage that was read from a file."""

    def __init__(self, memory: Array) -> None:
        self.memory = memory
        self.storage: Storage | None = None
        self.variants: dict[Any, Block] = {}

    def tensor(self, dtype: dtypes.dtype, offset: int, shape: Any, stride: Any) -> Tensor:
        shape, stride = _naturals(shape, "a tensor's size"), _naturals(stride, "a tensor's stride")
        if len(shape) != len(stride):
            raise corrupt(f"a tensor has the sizes {list(shape)} but the strides {list(stride)}")
        strides = tuple(step * dtype.itemsize for step in stride)
        needed = geometry.extent(shape, strides, dtype.itemsize)
        start = offset * dtype.itemsize if needed else 0
        if start + needed > self.memory.size:
            raise corrupt(
                f"a tensor with sizes {list(shape)}, strides {list(stride)} and offset {offset} is out of bounds "
                f"for its storage of {self.memory.size} bytes"
            )
        if max((math.prod(filter(None, shape)) * dtype.itemsize, *strides)) >= 2**63:
            raise corrupt(f"the sizes {list(shape)} or the strides {list(stride)} of a tensor overflow")
        array = np.ndarray(shape, dtype.numpy, self.memory, start, strides)
        if self.storage is None:
            # A storage tells writes apart by the dimensions of its block, so give it the tensor's own.
            whole = needed == array.nbytes == self.memory.size > 0 and geometry.is_dense(array)
            self.storage = Storage(array if whole else self.memory)
        return on_storage(array, self.storage)

    def resolved(self, dtype: dtypes.dtype, conj: bool, neg: bool) -> Block:
        """A copy with the signs applied that PyTorch keeps as flags on a view."""
        if (dtype, conj, neg) not in self.variants:
            values = np.frombuffer(self.memory, dtype.numpy, self.memory.size // dtype.itemsize)
            values = np.conjugate(values) if conj else values
            self.variants[dtype, conj, neg] = Block((-values if neg else values).view(np.uint8))
        return self.variants[dtype, conj, neg]


class LoadedStorage:
    """A block with the dtype that the file gives it. A function given as `map_location` receives these."""

    device = devices.CPU

    def __init__(self, block: Block, reference: Reference) -> None:
        self.block, self.dtype, self.start = block, reference.type.dtype, reference.start

    def cpu(self) -> Self:
        """This storage."""
        return self

    def to(self, device: devices.DeviceLike, non_blocking: bool = False) -> Self:
        """This storage, if `device` is the CPU."""
        devices.check_device(device)
        return self

    def cuda(self, device: devices.DeviceLike = None) -> Self:
        """An error: mutagrad runs on the CPU."""
        return self.to("cuda")


def rebuild_tensor_v3(
    storage: Any, offset: Any, size: Any, stride: Any, requires_grad: Any, hooks: Any, dtype: Any, flags: Any = None
) -> Tensor:
    block = _expect(storage, LoadedStorage, "a tensor's storage").block
    dtype = storage.dtype if dtype is None else _expect(dtype, dtypes.dtype, "a tensor's dtype")
    if _expect(flags, dict | None, "a tensor's metadata"):
        block = block.resolved(dtype, flags.get("conj") is True, flags.get("neg") is True)
    tensor = block.tensor(dtype, storage.start + _naturals([offset], "a tensor's offset")[0], size, stride)
    return tensor.requires_grad_() if _expect(requires_grad, int, "requires_grad") else tensor


def rebuild_tensor_v2(
    storage: Any, offset: Any, size: Any, stride: Any, requires_grad: Any, hooks: Any, flags: Any = None
) -> Tensor:
    return rebuild_tensor_v3(storage, offset, size, stride, requires_grad, hooks, None, flags)


def rebuild_tensor(storage: Any, offset: Any, size: Any, stride: Any) -> Tensor:
    return rebuild_tensor_v2(storage, offset, size, stride, False, None)


def _with_state(tensor: Tensor, state: Any) -> Tensor:
    """Add the attributes that the user or a subclass gave it. The file may not set those of Tensor itself."""
    if state is not None:
        if type(tensor).__setstate__ is Tensor.__setstate__:
            for attributes in state if type(state) is tuple else [state]:
                for name in _expect(attributes, dict | None, "a tensor's state") or ():
                    if hasattr(type(getattr(Tensor, text(name), None)), "__set__"):
                        raise corrupt(f"it tries to set a tensor's attribute {name}")
        tensor.__setstate__(state)
    return tensor


def rebuild_parameter(data: Any, requires_grad: Any, hooks: Any = None) -> Tensor:
    if _expect(data, Tensor, "a parameter's data").is_sparse:
        raise BadFile("the file holds a sparse Parameter, which mutagrad lacks")
    return Parameter(data, bool(_expect(requires_grad, int, "requires_grad")))


def rebuild_parameter_with_state(data: Any, requires_grad: Any, hooks: Any, state: Any) -> Tensor:
    return _with_state(rebuild_parameter(data, requires_grad), state)


def rebuild_from_type(rebuild: Any, cls: Any, args: Any, state: Any) -> Tensor:
    if not any(rebuild is known for known in (rebuild_tensor_v2, rebuild_tensor_v3, rebuild_sparse)):
        raise corrupt("a tensor with attributes is built by something that does not build tensors")
    if not issubclass(_expect(cls, type, "a tensor's class"), Tensor):
        raise corrupt(f"a tensor has the class {cls.__name__}")
    tensor = rebuild(*_expect(args, tuple, "a tensor's description"))
    return _with_state(tensor if cls is Tensor else Tensor._make_subclass(cls, tensor, tensor.requires_grad), state)


def get_layout(name: Any) -> devices.layout:
    for layout in devices.layout:
        if str(layout) == text(name):
            return layout
    raise BadFile(f"the file uses the layout {name[:40]}, which mutagrad lacks")


def rebuild_sparse(layout: Any, parts: Any) -> Tensor:
    if _expect(layout, devices.layout, "a layout").name != "sparse_coo":
        raise BadFile(f"the file holds a sparse tensor with the layout {layout}, which mutagrad lacks")
    indices, values, size, *coalesced = _expect(parts, tuple, "a sparse tensor's description")
    return ops.sparse_coo_tensor(
        _expect(indices, Tensor, "a sparse tensor's indices"),
        _expect(values, Tensor, "a sparse tensor's values").detach(),
        _naturals(size, "a sparse tensor's size"),
        requires_grad=values.requires_grad,
        check_invariants=True,
        is_coalesced=any(flag is True for flag in coalesced),
    )


class Outgoing:
    """A storage on its way to a file, as the first tensor to use it types it."""

    def __init__(self, key: str, storage: Storage, dtype: dtypes.dtype) -> None:
        self.key, self.storage, self.memory = key, storage, pickling.bytes_of(storage)
        self.type = UNTYPED if self.memory.size % dtype.itemsize else STORAGE_TYPES.get(dtype, UNTYPED)
        self.count = self.memory.size // self.type.dtype.itemsize


Recipe = tuple[Callable[..., Any], tuple[Any, ...]]


def _data_recipe(tensor: Tensor, requires_grad: bool, storages: dict[int, Outgoing]) -> Recipe:
    storage, dtype = storage_of(tensor), tensor.dtype
    if tensor.numel() and (tensor.data_ptr() - geometry.address(storage.block)) % dtype.itemsize:
        return _data_recipe(wrap(tensor._array.copy()), requires_grad, storages)  # offsets count whole elements
    if id(storage) not in storages:
        storages[id(storage)] = Outgoing(str(len(storages)), storage, dtype)
    outgoing = storages[id(storage)]
    args: tuple[Any, ...]
    args = outgoing, tensor.storage_offset(), tuple(tensor.shape), tensor.stride(), requires_grad, OrderedDict()
    return (rebuild_tensor_v2, args) if outgoing.type == StorageType(dtype) else (rebuild_tensor_v3, (*args, dtype))


def recipe(tensor: Tensor, storages: dict[int, Outgoing]) -> Recipe:
    """The call that rebuilds a tensor. Its storage joins `storages`."""
    if tensor.is_sparse:
        sparse: Any = tensor
        values = sparse._values().detach().requires_grad_(tensor.requires_grad)
        parts = tensor.layout, (sparse._indices(), values, tensor.shape, sparse.is_coalesced())
        if vars(tensor):
            return rebuild_from_type, (rebuild_sparse, Tensor, parts, vars(tensor))
        return rebuild_sparse, parts
    state = tensor.__getstate__()
    if isinstance(tensor, Parameter):
        args: tuple[Any, ...] = tensor.detach(), tensor.requires_grad, OrderedDict()
        return (rebuild_parameter_with_state, (*args, state)) if state else (rebuild_parameter, args)
    rebuild, data = _data_recipe(tensor, tensor.requires_grad, storages)
    if type(tensor) is Tensor and not state:
        return rebuild, data
    return rebuild_from_type, (rebuild, type(tensor), data, state)
