"""PyTorch's dtypes and promotion rules. Inside the package a dtype is NumPy's; users see `dtype`.

NumPy gives bfloat16 the kind "V". To take it for a float, test `kind not in "biu"`, or use `kind_of`.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from ..backends.copies import converted

Array = Any  # a NumPy array, or anything that behaves like one
Number = bool | int | float | complex


class dtype:
    """The type of a tensor's elements."""

    def __init__(self, name: str, title: str) -> None:
        self.name = name
        self.title = title  # as in error messages and the legacy types: "Float", FloatTensor
        self.numpy = np.dtype(name)
        self.itemsize = self.numpy.itemsize
        self.is_floating_point = self.numpy.kind == "f"
        self.is_complex = self.numpy.kind == "c"
        self.is_signed = self.numpy.kind in "ifc"
        BY_NUMPY[self.numpy] = BY_NAME[name] = self

    def __repr__(self) -> str:
        return f"torch.{self.name}"

    def to_real(self) -> dtype:
        """The dtype of a complex number's parts. Any other dtype is its own."""
        return BY_NUMPY[np.finfo(self.numpy).dtype] if self.is_complex else self

    def to_complex(self) -> dtype:
        """The complex dtype that holds this one's values."""
        return BY_NUMPY[complex_of(self.numpy)]

    def __reduce__(self) -> str:
        return self.name  # a top-level name of the package


class _BrainFloat(dtype):
    """bfloat16. The library that teaches it to NumPy is imported on first use."""

    def __init__(self) -> None:
        self.name, self.title, self.itemsize = "bfloat16", "BFloat16", 2
        self.is_floating_point, self.is_complex, self.is_signed = True, False, True
        self.in_use = False  # until then no op needs to look out for it
        BY_NAME[self.name] = self

    @cached_property
    def numpy(self) -> np.dtype:  # type: ignore[override]
        import ml_dtypes

        kind = np.dtype(ml_dtypes.bfloat16)
        BY_NUMPY[kind], self.in_use = self, True
        return kind


BY_NUMPY: dict[np.dtype, dtype] = {}
BY_NAME: dict[str, dtype] = {}

bool_ = dtype("bool", "Bool")
uint8 = dtype("uint8", "Byte")
uint16 = dtype("uint16", "UInt16")
uint32 = dtype("uint32", "UInt32")
uint64 = dtype("uint64", "UInt64")
int8 = dtype("int8", "Char")
int16 = dtype("int16", "Short")
int32 = dtype("int32", "Int")
int64 = dtype("int64", "Long")
float16 = dtype("float16", "Half")
bfloat16 = _BrainFloat()
float32 = dtype("float32", "Float")
float64 = dtype("float64", "Double")
complex64 = dtype("complex64", "ComplexFloat")
complex128 = dtype("complex128", "ComplexDouble")

BOOL, INT64 = bool_.numpy, int64.numpy
FLOAT16, FLOAT32, FLOAT64 = float16.numpy, float32.numpy, float64.numpy
CATEGORY = {"b": 0, "u": 1, "i": 1, "f": 2, "V": 2, "c": 3}

_default = float32


def get_default_dtype() -> dtype:
    """The dtype of tensors made from Python floats."""
    return _default


def set_default_dtype(d: dtype) -> None:
    """Set the dtype of tensors made from Python floats."""
    global _default
    if not isinstance(d, dtype) or not d.is_floating_point:
        raise TypeError("only floating-point types are supported as the default type")
    _default = d


def from_numpy(kind: np.dtype) -> dtype:
    try:
        return BY_NUMPY[kind]
    except KeyError:
        if kind.name == bfloat16.name and kind == bfloat16.numpy:
            return bfloat16
        supported = ", ".join(BY_NAME)
        raise TypeError(
            f"can't convert np.ndarray of type {kind}. The only supported types are: {supported}."
        ) from None


def to_numpy(given: Any, default: np.dtype | None = None) -> np.dtype:
    """What a user's `dtype=` argument means. None stands for `default`, or else the default dtype."""
    if isinstance(given, dtype):
        return given.numpy
    if given is None:
        return _default.numpy if default is None else default
    if isinstance(given, type) and given in (bool, int, float, complex):
        return np.dtype(given)
    raise TypeError(f"argument 'dtype' must be torch.dtype, not {given!r}")


def title(kind: np.dtype) -> str:
    return BY_NUMPY[kind].title


def kind_of(kind: np.dtype) -> str:
    """NumPy's letter for a dtype's category, and "f" for bfloat16 too."""
    return "f" if kind.kind == "V" else kind.kind


def is_half(kind: np.dtype) -> bool:
    """Whether it is float16 or bfloat16, which only store numbers: arithmetic on them is done in float32."""
    return kind.itemsize == 2 and kind.kind not in "iu"


def float_limits(kind: np.dtype) -> np.finfo:
    if kind.kind != "V":
        return np.finfo(kind)
    import ml_dtypes

    return ml_dtypes.finfo(kind)


def of_number(number: Number) -> np.dtype:
    if isinstance(number, bool):
        return BOOL
    if isinstance(number, int):
        return INT64
    return _default.numpy if isinstance(number, float) else complex_of(_default.numpy)


def complex_of(kind: np.dtype) -> np.dtype:
    return np.promote_types(kind, np.complex64)


def floating(kind: np.dtype) -> np.dtype:
    """The dtype in which an op such as `sin` computes."""
    return _default.numpy if kind.kind in "biu" else kind


def promote(a: np.dtype, b: np.dtype) -> np.dtype:
    """As NumPy, except that an integer never widens a float."""
    if (a.kind in "biu") != (b.kind in "biu"):
        return b if a.kind in "biu" else a
    result = np.promote_types(a, b)
    if result.kind == "f" and a.kind in "iu":  # NumPy's answer for uint64 with a signed integer
        raise RuntimeError(f"Promotion is not supported between {title(a)} and {title(b)}: no integer holds both")
    return result


def common(operands: Iterable[Array | Number]) -> np.dtype:
    """The highest category wins; within it arrays set the width, then 0-d arrays, then numbers."""
    tiers: list[Any] = [None, None, None]
    for operand in operands:
        if isinstance(operand, Number):
            tier, kind = 2, of_number(operand)
        else:
            tier, kind = int(not operand.ndim), operand.dtype
        so_far = tiers[tier]
        tiers[tier] = kind if so_far is None or so_far is kind else promote(so_far, kind)
    result: Any = None
    for kind in tiers:
        if result is None:
            result = kind
        elif kind is not None and CATEGORY[kind.kind] > CATEGORY[result.kind]:
            result = complex_of(result) if kind_of(result) == "f" else kind
    return result


def check_castable(source: np.dtype, target: np.dtype) -> None:
    """Refuse to store a result in a tensor of a lower category."""
    if CATEGORY[source.kind] > CATEGORY[target.kind]:
        raise RuntimeError(f"result type {title(source)} can't be cast to the desired output type {title(target)}")


def cast(array: Array, kind: np.dtype) -> Array:
    """A converted copy. A complex number keeps its real part, without NumPy's warning."""
    if array.dtype.kind == "c" and kind.kind not in "cb":
        array = array.real
    return converted(array, kind, "C" if 0 in array.strides else "K")


def scalar(number: Number, kind: np.dtype) -> Array:
    """A number as a 0-d array to fill a tensor with, refused if it does not fit."""
    if isinstance(number, complex) and kind.kind not in "cb":
        fits, number = number.imag == 0, number.real
    elif kind.kind in "iu":
        limits = np.iinfo(kind)
        # Small negative integers wrap around in unsigned types, as they do in PyTorch.
        low = -limits.max if kind.kind == "u" and isinstance(number, int) else limits.min
        fits = low <= number.real <= limits.max
    else:
        fits = kind_of(kind) != "f" or not float(float_limits(kind).max) < abs(number) < np.inf
    if not fits:
        raise RuntimeError(f"value cannot be converted to type {kind} without overflow")
    return np.asarray(number).astype(kind)


class _Limits:
    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        fields = [f"{name}={value:g}" for name, value in vars(self).items() if name not in ("bits", "dtype")]
        return f"{type(self).__name__}({', '.join(fields)}, dtype={vars(self)['dtype']})"


class finfo(_Limits):
    """The limits of a floating-point dtype."""

    def __init__(self, type: dtype | None = None) -> None:
        kind = to_numpy(type)
        if kind.kind in "biu":
            raise TypeError("finfo() requires a floating point input type. Use iinfo for integers")
        limits = float_limits(kind)
        self.bits, self.dtype = limits.bits, BY_NUMPY[limits.dtype].name
        self.resolution = 10.0**-limits.precision
        self.min, self.max, self.eps = float(limits.min), float(limits.max), float(limits.eps)
        self.smallest_normal = self.tiny = float(limits.smallest_normal)


class iinfo(_Limits):
    """The limits of an integer dtype."""

    def __init__(self, type: dtype) -> None:
        kind = to_numpy(type)
        if kind.kind not in "iu":
            raise TypeError("iinfo() requires an integer input type. Use finfo for floating point")
        limits = np.iinfo(kind)
        self.bits, self.dtype, self.min, self.max = limits.bits, BY_NUMPY[kind].name, limits.min, limits.max


def number_as(number: Number, dtype: np.dtype) -> Array:
    """A number as the operand of an op that computes in `dtype`."""
    if dtype.kind not in "biu":
        return np.asarray(number, dtype)
    if not -(2**63) <= number < 2**64:  # type: ignore[operator]
        raise OverflowError("int too big to convert")
    return np.asarray(number).astype(dtype)  # an integer wraps around
