"""`pickle`, `copy.copy` and `copy.deepcopy` of tensors.

A tensor reduces to its storage and its place there. `pickle` and `deepcopy` visit each storage once, so tensors
that shared memory still do afterwards. Users keep their pickles: the names and the arguments of the two
`_rebuild` functions are a file format, and must not change.
"""

from __future__ import annotations

import copy
import copyreg
from typing import Any

import numpy as np

from ..core import devices, dtypes, geometry
from ..core.capture import refuse
from ..core.dtypes import Array
from ..core.history import grad_fn_of, requires_grad, set_requires_grad
from ..core.leaves import meta_of, set_grad
from ..core.registry import method
from ..core.shapes import Shape, Size
from ..core.storage import Counter, Storage
from ..core.tensor import Tensor, storage_of, wrap
from .generator import Generator

Layout = tuple[str, Shape, Shape]  # the dtype's name, the shape, and the strides in bytes


def _layout(array: Array) -> Layout:
    return dtypes.BY_NUMPY[array.dtype].name, array.shape, array.strides


def bytes_of(storage: Storage) -> Array:
    block = storage.block
    return geometry.restride(block, (geometry.span(block) // block.itemsize,), (block.itemsize,)).view(np.uint8)


def _view(memory: Array, offset: int, layout: Layout) -> Array:
    """NumPy refuses a layout that reaches outside `memory`."""
    name, shape, strides = layout
    if name not in dtypes.BY_NAME:
        raise TypeError(f"a pickled tensor has the unknown dtype {name!r}")
    if min((offset, *strides)) < 0 or geometry.extent(shape, strides, 1) > memory.size:
        raise ValueError("a pickled tensor lies outside its storage")
    return np.ndarray(shape, dtypes.BY_NAME[name].numpy, memory, offset, strides)


def _rebuild_storage(data: bytes, layout: Layout) -> Storage:
    return Storage(_view(np.frombuffer(data, np.uint8).copy(), 0, layout))


def _rebuild_tensor(
    storage: Storage, offset: int, layout: Layout, requires_grad: bool, subclass: type[Tensor] | None
) -> Tensor:
    tensor = wrap(_view(bytes_of(storage), offset, layout), subclass or Tensor)
    tensor._storage, tensor._counter = storage, Counter()
    set_requires_grad(tensor, requires_grad)
    return tensor


# Pickles name these by their place in the top-level package, so that files may move.
for _named in (
    _rebuild_storage, _rebuild_tensor, Generator, Size, dtypes.dtype, type(dtypes.bfloat16), devices.device,
    devices.layout, devices.memory_format,
):  # fmt: skip
    _named.__module__ = "mutagrad"

# Always bytes: an out-of-band buffer would let the receiver write to the tensor unseen.
copyreg.pickle(Storage, lambda storage: (_rebuild_storage, (bytes_of(storage).tobytes(), _layout(storage.block))))


def _recipe(tensor: Tensor) -> tuple[Any, ...]:
    """The arguments of `_rebuild_tensor`."""
    refuse("it pickles or copies a tensor's storage")
    array, storage = tensor._array, storage_of(tensor)
    offset = geometry.address(array) - geometry.address(storage.block) if array.size else 0
    return storage, offset, _layout(array), requires_grad(tensor), None if type(tensor) is Tensor else type(tensor)


@method()
def __getstate__(input: Tensor) -> Any:
    """The attributes that the user or a subclass added."""
    state: Any = object.__getstate__(input)
    attributes, slots = state
    slots = {name: value for name, value in slots.items() if name not in Tensor.__slots__}
    return (attributes, slots) if slots else attributes


@method()
def __setstate__(input: Tensor, state: Any) -> None:
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    vars(input).update(attributes or {})
    for name, value in slots.items():
        setattr(input, name, value)


@method()
def __reduce__(input: Tensor) -> str | tuple[Any, ...]:
    return _rebuild_tensor, _recipe(input), input.__getstate__()


@method()
def __deepcopy__(input: Tensor, memo: dict[int, Any]) -> Tensor:
    if grad_fn_of(input) is not None:
        raise RuntimeError(
            "Only Tensors created explicitly by the user (graph leaves) support the deepcopy protocol. "
            "Copy tensor.detach() for the values alone, or use tensor.clone() to keep the history."
        )
    storage, *rest = _recipe(input)
    result = memo[id(input)] = _rebuild_tensor(copy.deepcopy(storage, memo), *rest)
    if input._meta is not None:
        meta_of(result).grad_dtype = input._meta.grad_dtype
        set_grad(result, copy.deepcopy(input._meta.grad, memo))
    if (state := input.__getstate__()) is not None:
        result.__setstate__(copy.deepcopy(state, memo))
    return result
