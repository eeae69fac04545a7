"""Copies and conversions: of dtype, layout and device."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..backends.copies import copied
from ..core import devices, dtypes, geometry
from ..core.devices import DeviceLike, check_device, dimension_order
from ..core.devices import memory_format as Format
from ..core.dtypes import Array
from ..core.lines import warn
from ..core.op import Op
from ..core.pointwise import Pointwise, as_operand
from ..core.registry import attach, attribute, function, function_and_method, method, named
from ..core.tensor import Tensor, check_tensor
from .declare import same
from .overwrite import DISCARDS_IMAGINARY

TYPE_NAMES = {f"torch.{dtype.title}Tensor": dtype for dtype in dtypes.BY_NAME.values()}
_ROW_MAJOR = Format.contiguous_format  # an enum's member is slow to look up


def _laid_out(array: Array, form: Format) -> Array:
    if form is _ROW_MAJOR:
        return copied(array, "C")
    order = dimension_order(form, array.ndim)
    return copied(array.transpose(order), "C").transpose(np.argsort(order))


_clone = Pointwise("clone", geometry.dense_copy, a=same, exact=True, moves=True).call
_relayout = Op("relayout", _laid_out, a=same, options=["memory_format"], node="CloneBackward0", moves=True)
_cast = Op("cast", dtypes.cast, a=same, options=["dtype"], node="ToCopyBackward0", moves=True)
Op(
    "reshaped_copy", lambda a, shape: copied(a, "C").reshape(shape),
    a=lambda xp, g, a_shape: g.reshape(a_shape), options=["shape"], node="UnsafeViewBackward0", moves=True,
)  # fmt: skip


@function_and_method()
def clone(input: Tensor, *, memory_format: Format | None = None) -> Tensor:
    """A copy, through which gradients flow."""
    return (
        _clone(input)
        if memory_format is None or memory_format is Format.preserve_format
        else _relayout.call(input, memory_format)
    )


@method()
def is_contiguous(input: Tensor, memory_format: Format = Format.contiguous_format) -> bool:
    """Whether the elements lie in memory without gaps, in the given order."""
    array = input._array
    if memory_format is _ROW_MAJOR or memory_format is Format.preserve_format:
        return array.flags.c_contiguous
    if not isinstance(memory_format, Format):
        raise TypeError(f"argument 'memory_format' must be torch.memory_format, not {type(memory_format).__name__}")
    rank = 4 if memory_format is Format.channels_last else 5
    return array.ndim == rank and array.transpose(dimension_order(memory_format, rank)).flags.c_contiguous


@method()
def contiguous(input: Tensor, memory_format: Format = Format.contiguous_format) -> Tensor:
    """The tensor itself if it is contiguous, and else a copy that is."""
    return input if is_contiguous(input, memory_format) else _relayout.call(input, memory_format)


def parse_to(args: tuple[Any, ...], device: DeviceLike, dtype: Any) -> tuple[Any, tuple[bool, ...]]:
    """Read the arguments of `to`, check the device, and give the dtype and the flags that follow it."""
    flags = tuple([arg for arg in args if type(arg) is bool])
    for arg in args[: len(args) - len(flags)]:
        if isinstance(arg, (Tensor, dtypes.dtype, type)) and dtype is None:
            dtype = arg.dtype if isinstance(arg, Tensor) else arg
        elif isinstance(arg, (str, int, devices.device)) and device is None:
            device = arg
        elif arg is not None:
            raise TypeError(f"to() takes one device and one dtype, or else a tensor, and cannot also use {arg!r}")
    check_device(device)
    return dtype and dtypes.from_numpy(dtypes.to_numpy(dtype)), flags


@method()
def to(
    input: Tensor,
    *args: Any,
    device: DeviceLike = None,
    dtype: dtypes.dtype | None = None,
    non_blocking: bool = False,
    copy: bool = False,
    memory_format: Format | None = None,
) -> Tensor:
    """The tensor with another dtype, device or layout, given directly or by another tensor.

    With nothing to change it is the tensor itself, unless `copy` is set.
    """
    if len(args) == 1 and device is dtype is memory_format is None and not copy:
        if devices.is_cpu(args[0]) or args[0] is input.dtype:
            return input
        if isinstance(args[0], dtypes.dtype) and input._array.dtype.kind != "c":
            return _cast.call(input, args[0].numpy)
    dtype, flags = parse_to(args, device, dtype)
    result = input
    if dtype is not None and dtype is not input.dtype:
        if input.dtype.is_complex and dtype.numpy.kind not in "cb":
            warn(DISCARDS_IMAGINARY)
        result = _cast.call(input, dtype.numpy)
    if memory_format is not None and memory_format is not Format.preserve_format:
        result = contiguous(result, memory_format)
    return _cast.call(input, input._array.dtype) if result is input and (copy or flags[1:] == (True,)) else result


def _converter(name: str, dtype: dtypes.dtype) -> None:
    def convert(input: Tensor, *, memory_format: Format | None = None) -> Tensor:
        if memory_format is None and (given := input._array.dtype).kind != "c":
            return input if given == dtype.numpy else _cast.call(input, dtype.numpy)
        return to(input, dtype, memory_format=memory_format)

    attach(name, named(convert, name, f"The tensor as {dtype.name}."))


for _name, _dtype in {
    "bool": dtypes.bool_, "byte": dtypes.uint8, "char": dtypes.int8, "short": dtypes.int16, "int": dtypes.int32,
    "long": dtypes.int64, "half": dtypes.float16, "float": dtypes.float32, "double": dtypes.float64,
    "cfloat": dtypes.complex64, "cdouble": dtypes.complex128, "bfloat16": dtypes.bfloat16,
}.items():  # fmt: skip
    _converter(_name, _dtype)


def _type(input: Tensor, dtype: Any = None, non_blocking: bool = False) -> Any:
    """Without an argument, a name such as "torch.FloatTensor". Otherwise the tensor converted to that type."""
    if dtype is None:
        return f"torch.{input.dtype.title}Tensor"
    if isinstance(dtype, str) and dtype not in TYPE_NAMES:
        raise ValueError(f"invalid type: '{dtype}'")
    if dtype is Tensor:
        return to(input, dtypes.get_default_dtype())
    return to(input, dtype=TYPE_NAMES[dtype] if isinstance(dtype, str) else getattr(dtype, "dtype", dtype))


attach("type", named(_type, "type", _type.__doc__ or ""))


@method()
def type_as(input: Tensor, other: Tensor) -> Tensor:
    """The tensor with the dtype of `other`."""
    check_tensor(other, "type_as", "other")
    return to(input, other)


@method()
def cpu(input: Tensor, memory_format: Format | None = None) -> Tensor:
    """The tensor in the CPU's memory."""
    return input if memory_format is None else to(input, memory_format=memory_format)


@method()
def cuda(input: Tensor, device: DeviceLike = None, non_blocking: bool = False) -> Tensor:
    """The tensor on a GPU, which is an error: mutagrad runs on the CPU."""
    return to(input, "cuda" if device is None else device)


def _device_test(kind: str) -> None:
    def test(input: Tensor) -> bool:
        return input.device.type == kind

    attribute(named(test, f"is_{kind}", f"Whether the tensor's device is of the type {kind!r}."))


for _kind in devices.TYPES:
    _device_test(_kind)


@function_and_method()
def get_device(input: Tensor) -> int:
    """The index of the tensor's device, which is -1 for the CPU."""
    return -1


@method()
def pin_memory(input: Tensor, device: DeviceLike = None) -> Tensor:
    """The tensor itself: pinning only speeds up copies to a GPU."""
    return input


@method()
def is_pinned(input: Tensor, device: DeviceLike = None) -> bool:
    """False: memory is never pinned."""
    return False


@attribute
def is_sparse(input: Tensor) -> bool:
    """Whether the tensor stores only its nonzero elements."""
    return input.layout is not devices.layout.strided


@function_and_method()
def is_floating_point(input: Tensor) -> bool:
    """Whether the dtype is a real floating-point one."""
    return input.dtype.is_floating_point


@function_and_method()
def is_complex(input: Tensor) -> bool:
    """Whether the dtype is a complex one."""
    return input._array.dtype.kind == "c"


@function_and_method("nelement")
def numel(input: Tensor) -> int:
    """The number of elements."""
    return input._array.size


@method()
def element_size(input: Tensor) -> int:
    """The bytes that one element takes."""
    return input._array.itemsize


@attribute
def itemsize(input: Tensor) -> int:
    """The bytes that one element takes."""
    return input._array.itemsize


@function_and_method()
def is_signed(input: Tensor) -> bool:
    """Whether the dtype has negative values."""
    return input.dtype.is_signed


@attribute
def nbytes(input: Tensor) -> int:
    """The bytes that all the elements would take, laid out densely."""
    return input._array.nbytes


@function()
def is_tensor(obj: Any) -> bool:
    """Whether `obj` is a tensor."""
    return isinstance(obj, Tensor)


@function()
def promote_types(type1: dtypes.dtype, type2: dtypes.dtype) -> dtypes.dtype:
    """The smallest dtype that is of no lower category or size than either."""
    return dtypes.from_numpy(dtypes.promote(dtypes.to_numpy(type1), dtypes.to_numpy(type2)))


@function()
def result_type(tensor1: Tensor | dtypes.Number, tensor2: Tensor | dtypes.Number) -> dtypes.dtype:
    """The dtype that arithmetic on these two gives."""
    operands = [as_operand(tensor1), as_operand(tensor2)]
    if operands[0] is None or operands[1] is None:
        raise TypeError("result_type() takes tensors or numbers")
    return dtypes.from_numpy(dtypes.common(operands))


@function()
def can_cast(from_: dtypes.dtype, to: dtypes.dtype) -> bool:
    """Whether a result of dtype `from_` may be stored in a tensor of dtype `to`."""
    return dtypes.CATEGORY[dtypes.to_numpy(from_).kind] <= dtypes.CATEGORY[dtypes.to_numpy(to).kind]
