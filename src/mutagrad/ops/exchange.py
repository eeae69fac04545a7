"""Tensors to and from Python numbers, NumPy and DLPack.

Writes from outside cannot be seen, so a value saved from memory that others can reach is copied at once.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import dtypes, geometry
from ..core.capture import refuse
from ..core.devices import DeviceLike, check_device
from ..core.dtypes import Array
from ..core.foreign import refuse_pytorchs
from ..core.history import requires_grad
from ..core.lines import warn
from ..core.literals import as_seen
from ..core.registry import function, method
from ..core.state import thread
from ..core.storage import FOR_GOOD, Storage
from ..core.tensor import Tensor, on_storage, storage_of


@function()
def from_numpy(ndarray: np.ndarray) -> Tensor:
    """A tensor that shares the array's memory."""
    if not isinstance(ndarray, np.ndarray):
        refuse_pytorchs(ndarray)
        raise TypeError(f"expected np.ndarray (got {type(ndarray).__name__})")
    if not thread.state.plain:
        refuse("it shares memory with NumPy")
    if (known := dtypes.BY_NUMPY.get(given := ndarray.dtype)) is None and not given.isnative:
        raise ValueError(
            "given numpy array has byte order different from the native byte order. "
            "Convert it with array.astype(array.dtype.newbyteorder('='))."
        )
    dtype = (known or dtypes.from_numpy(given)).numpy
    if ndarray.flags.c_contiguous and ndarray.size and 1 not in (shape := ndarray.shape):  # so the strides are usual
        owns = type(ndarray) is np.ndarray and ndarray.base is None and given is dtype
        array = ndarray.view() if owns else np.ndarray(shape, dtype, ndarray)  # a view of a view would skip theirs
        return on_storage(array, Storage(array, FOR_GOOD))
    if any(step < 0 and size > 1 for step, size in zip(ndarray.strides, ndarray.shape)):
        raise ValueError(
            "At least one stride in the given numpy array is negative, and tensors with negative strides are "
            "not currently supported. (You can probably work around this by making a copy with array.copy().)"
        )
    if any(step % dtype.itemsize for step in ndarray.strides):
        raise ValueError(
            "given numpy array strides not a multiple of the element byte size. Copy the numpy array to "
            "reallocate the memory."
        )
    # A view of our own, so that the caller may reshape theirs. It keeps theirs alive, as PyTorch does.
    array = np.asarray(geometry.Window(ndarray, strides=tuple(map(abs, ndarray.strides)))).view(dtype)
    return on_storage(array, Storage(array, FOR_GOOD))


class _Capsule:
    """NumPy takes a DLPack capsule only from an object that offers it."""

    def __init__(self, capsule: Any) -> None:
        self.capsule = capsule

    def __dlpack__(self, **options: Any) -> Any:
        return self.capsule


@function()
def from_dlpack(ext_tensor: Any, *, device: DeviceLike = None, copy: bool | None = None) -> Tensor:
    """A tensor that shares the memory of a DLPack capsule or of any object that offers one, unless `copy` is set."""
    check_device(device)
    array = np.from_dlpack(ext_tensor if hasattr(ext_tensor, "__dlpack__") else _Capsule(ext_tensor))
    if copy:
        return from_numpy(array.copy(order="K"))
    if type(ext_tensor).__name__ == "PyCapsule" and '"used_dltensor"' in repr(ext_tensor):
        # An unversioned capsule is always writable, but has no flag to tell NumPy so.
        array = np.asarray(geometry.Window(array, data=(geometry.address(array), False)))
    return from_numpy(array)


@function()
def to_dlpack(tensor: Tensor) -> Any:
    """A DLPack capsule that shares the tensor's memory."""
    return tensor.numpy(force=True).__dlpack__()


@function()
def frombuffer(
    buffer: Any, *, dtype: dtypes.dtype, count: int = -1, offset: int = 0, requires_grad: bool = False
) -> Tensor:
    """A one-dimensional tensor that shares the memory of a buffer, such as a bytearray."""
    return from_numpy(np.frombuffer(buffer, dtypes.to_numpy(dtype), count, offset)).requires_grad_(requires_grad)


@method()
def numpy(input: Tensor, *, force: bool = False) -> np.ndarray:
    """An array that shares the tensor's memory. With `force`, also if it requires grad."""
    array, state = input._array, thread.state
    if input._node is not None and not force and state.recording and requires_grad(input):
        raise RuntimeError("Can't call numpy() on Tensor that requires grad. Use tensor.detach().numpy() instead.")
    if array.dtype.kind == "V":
        raise TypeError("Got unsupported ScalarType BFloat16. Use tensor.float().numpy() instead.")
    if not state.plain:
        refuse("it hands a tensor to NumPy")
    return (input._storage or storage_of(input)).export(array)


@method()
def __array__(input: Tensor, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
    return np.array(numpy(input), dtype, copy=copy)


@method()
def __array_wrap__(input: Tensor, array: Array, context: Any = None, return_scalar: bool = False) -> Tensor:
    return from_numpy(array)


@method()
def __dlpack__(input: Tensor, **options: Any) -> Any:
    if requires_grad(input):
        raise BufferError("Can't export tensors that require gradient, use tensor.detach()")
    return numpy(input).__dlpack__(**options)


@method()
def __dlpack_device__(input: Tensor) -> tuple[int, int]:
    return input._array.__dlpack_device__()


@method()
def item(input: Tensor) -> Any:
    """The one element, as a Python number."""
    if input._array.size != 1:
        raise RuntimeError(f"a Tensor with {input._array.size} elements cannot be converted to Scalar")
    number = as_seen(input).item()
    if thread.state.capture is not None:
        thread.state.capture.item(input, number)
    return number


@method()
def tolist(input: Tensor) -> Any:
    """The elements as nested lists of Python numbers."""
    return as_seen(input).tolist()


def _scalar(input: Tensor) -> Any:
    if input._array.size != 1:
        raise ValueError("only one element tensors can be converted to Python scalars")
    return item(input)


def _real(input: Tensor) -> Any:
    value = _scalar(input)
    return dtypes.scalar(value, dtypes.FLOAT64).item() if isinstance(value, complex) else value


@method()
def __bool__(input: Tensor) -> bool:
    if input._array.size != 1:
        amount = "more than one value" if input._array.size else "no values"
        raise RuntimeError(f"Boolean value of Tensor with {amount} is ambiguous")
    return bool(item(input))


@method()
def __float__(input: Tensor) -> float:
    value = float(_real(input))
    if thread.state.recording and requires_grad(input):
        warn(
            "Converting a tensor with requires_grad=True to a scalar may lead to unexpected behavior: no "
            "gradient flows through the number. Consider using tensor.detach() first."
        )
    return value


@method()
def __int__(input: Tensor) -> int:
    return int(_real(input))


@method()
def __complex__(input: Tensor) -> complex:
    return complex(_scalar(input))


@method()
def __index__(input: Tensor) -> int:
    if input._array.size != 1 or input._array.dtype.kind not in "biu":
        raise TypeError("only integer tensors of a single element can be converted to an index")
    return int(item(input))


@method()
def __format__(input: Tensor, format_spec: str) -> str:
    return format(item(input), format_spec) if not input._array.ndim else object.__format__(input, format_spec)


@method()
def __contains__(input: Tensor, element: Any) -> bool:
    if not isinstance(element, Tensor | dtypes.Number | np.number):
        raise RuntimeError(f"Tensor.__contains__ only supports Tensor or scalar, but you passed in a {type(element)}.")
    return bool((input == element).any())
