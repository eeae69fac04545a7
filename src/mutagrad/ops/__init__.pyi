# Written by tools/stubs.py from the declarations. Do not edit.
# mypy: disable-error-code="override, misc, has-type"
import builtins
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from mutagrad.core import devices, dtypes
from mutagrad.core.tensor import Tensor
from mutagrad.ops.creation import LegacyType, Options
from mutagrad.ops.generator import Generator

BoolTensor: LegacyType
ByteTensor: LegacyType
CharTensor: LegacyType
DoubleTensor: LegacyType
FloatTensor: LegacyType
HalfTensor: LegacyType
IntTensor: LegacyType
LongTensor: LegacyType
ShortTensor: LegacyType

def abs(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The magnitude."""

def abs_(input: Tensor) -> Tensor:
    """`abs`, in place."""

def absolute(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The magnitude."""

def absolute_(input: Tensor) -> Tensor:
    """`abs`, in place."""

def acos(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse cosine."""

def acos_(input: Tensor) -> Tensor:
    """`acos`, in place."""

def add(
    input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, alpha: dtypes.Number = 1, out: Any = None
) -> Tensor:
    """`input + alpha * other`."""

def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: dtypes.Number = 1, out: Any = None) -> Tensor:
    """`input + value * tensor1 / tensor2`."""

def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: dtypes.Number = 1, out: Any = None) -> Tensor:
    """`input + value * tensor1 * tensor2`."""

def addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1, out: Any = None
) -> Tensor:
    """`beta * input + alpha * (mat1 @ mat2)`. With a `beta` of 0, even a NaN in `input` is ignored."""

def all(
    input: Tensor,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """Whether all elements are true, over the given dimensions or all."""

def allclose(
    input: Tensor,
    other: Tensor,
    rtol: builtins.float = ...,
    atol: builtins.float = ...,
    equal_nan: builtins.bool = False,
) -> builtins.bool:
    """Whether `isclose` holds everywhere."""

def amax(
    input: Tensor,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """The largest values over dimensions. Ties share the gradient."""

def amin(
    input: Tensor,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """The smallest values over dimensions. Ties share the gradient."""

def any(
    input: Tensor,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    keepdim: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """Whether any element is true, over the given dimensions or all."""

def arange(
    start: dtypes.Number | None = None,
    end: dtypes.Number | None = None,
    step: dtypes.Number = 1,
    **options: Unpack[Options],
) -> Tensor:
    """The values from `start` up to but not including `end`, `step` apart. One argument is the end."""

def arccos(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse cosine."""

def arccos_(input: Tensor) -> Tensor:
    """`acos`, in place."""

def arcsin(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse sine."""

def arcsin_(input: Tensor) -> Tensor:
    """`asin`, in place."""

def arctan(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse tangent."""

def arctan2(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The angle of the point (`other`, `input`)."""

def arctan_(input: Tensor) -> Tensor:
    """`atan`, in place."""

def argmax(
    input: Tensor, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: Any = None
) -> Tensor:
    """The index of the first largest element, along `dim` or overall."""

def argmin(
    input: Tensor, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: Any = None
) -> Tensor:
    """The index of the first smallest element, along `dim` or overall."""

def as_strided(
    input: Tensor,
    size: Sequence[builtins.int],
    stride: Sequence[builtins.int],
    storage_offset: builtins.int | None = None,
) -> Tensor:
    """A view of the tensor's memory with any sizes and strides, counted in elements."""

def as_tensor(data: Any, dtype: dtypes.dtype | None = None, device: devices.DeviceLike = None) -> Tensor:
    """`data` as a tensor, sharing its memory and history where no conversion is needed."""

def asin(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse sine."""

def asin_(input: Tensor) -> Tensor:
    """`asin`, in place."""

def atan(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse tangent."""

def atan2(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The angle of the point (`other`, `input`)."""

def atan_(input: Tensor) -> Tensor:
    """`atan`, in place."""

def bernoulli(
    input: Tensor, p: builtins.float | None = None, *, generator: Generator | None = None, out: Any = None
) -> Tensor:
    """1 with the probability that each element gives, or with probability `p`, and else 0."""

def bitwise_and(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The and of each pair of bits."""

def bitwise_left_shift(
    input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None
) -> Tensor:
    """The bits moved left."""

def bitwise_not(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Each bit flipped."""

def bitwise_not_(input: Tensor) -> Tensor:
    """`bitwise_not`, in place."""

def bitwise_or(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The or of each pair of bits."""

def bitwise_right_shift(
    input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None
) -> Tensor:
    """The bits moved right."""

def bitwise_xor(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The xor of each pair of bits."""

def bmm(input: Tensor, mat2: Tensor, *, out: Any = None) -> Tensor:
    """The products of two equally long batches of matrices."""

def broadcast_to(input: Tensor, size: Sequence[builtins.int]) -> Tensor:
    """`expand`, with the sizes as one sequence."""

def can_cast(from_: dtypes.dtype, to: dtypes.dtype) -> builtins.bool:
    """Whether a result of dtype `from_` may be stored in a tensor of dtype `to`."""

def cat(tensors: Sequence[Tensor], dim: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The tensors joined along a dimension. One of shape (0,) is skipped, whatever the others' shape."""

def ceil(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Each element rounded up."""

def ceil_(input: Tensor) -> Tensor:
    """`ceil`, in place."""

def chunk(input: Tensor, chunks: builtins.int, dim: builtins.int = 0) -> tuple[Tensor, ...]:
    """Views of at most `chunks` equal pieces of a dimension, the last perhaps smaller."""

def clamp(
    input: Tensor,
    min: Tensor | dtypes.Number | None = None,
    max: Tensor | dtypes.Number | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """Each element brought within the bounds."""

def clamp_(
    input: Tensor, min: Tensor | dtypes.Number | None = None, max: Tensor | dtypes.Number | None = None
) -> Tensor:
    """`clamp`, in place."""

def clamp_max(input: Tensor, max: Tensor | dtypes.Number, *, out: Any = None) -> Tensor:
    """Each element lowered to at most `max`."""

def clamp_max_(input: Tensor, max: Tensor | dtypes.Number) -> Tensor:
    """`clamp_max`, in place."""

def clamp_min(input: Tensor, min: Tensor | dtypes.Number, *, out: Any = None) -> Tensor:
    """Each element raised to at least `min`."""

def clamp_min_(input: Tensor, min: Tensor | dtypes.Number) -> Tensor:
    """`clamp_min`, in place."""

def clip(
    input: Tensor,
    min: Tensor | dtypes.Number | None = None,
    max: Tensor | dtypes.Number | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """Each element brought within the bounds."""

def clip_(
    input: Tensor, min: Tensor | dtypes.Number | None = None, max: Tensor | dtypes.Number | None = None
) -> Tensor:
    """`clamp`, in place."""

def clone(input: Tensor, *, memory_format: devices.memory_format | None = None) -> Tensor:
    """A copy, through which gradients flow."""

def concat(tensors: Sequence[Tensor], dim: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The tensors joined along a dimension. One of shape (0,) is skipped, whatever the others' shape."""

def concatenate(tensors: Sequence[Tensor], dim: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The tensors joined along a dimension. One of shape (0,) is skipped, whatever the others' shape."""

def conj(input: Tensor, *, out: Any = None) -> Tensor:
    """The complex conjugate, as a copy. A real tensor is returned as it is."""

def conj_physical(input: Tensor, *, out: Any = None) -> Tensor:
    """The complex conjugate, as a copy. A real tensor is returned as it is."""

def conj_physical_(input: Tensor) -> Tensor:
    """`conj`, in place."""

def cos(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The cosine."""

def cos_(input: Tensor) -> Tensor:
    """`cos`, in place."""

def cosh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The hyperbolic cosine."""

def cosh_(input: Tensor) -> Tensor:
    """`cosh`, in place."""

def cumsum(input: Tensor, dim: builtins.int, *, dtype: dtypes.dtype | None = None, out: Any = None) -> Tensor:
    """The running sum along a dimension."""

def detach(input: Tensor) -> Tensor:
    """A tensor with the same memory and version counter, and no history."""

def detach_(input: Tensor) -> Tensor:
    """Drop this tensor's history, making it a leaf that does not require grad."""

def diag(input: Tensor, diagonal: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The matrix with a vector on a diagonal, or that diagonal of a matrix."""

def diagonal(input: Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1) -> Tensor:
    """A view of a diagonal of two dimensions, which becomes the last."""

def div(
    input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, rounding_mode: str | None = None, out: Any = None
) -> Tensor:
    """The quotient: exact, or rounded as "floor" or "trunc" says."""

def divide(
    input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, rounding_mode: str | None = None, out: Any = None
) -> Tensor:
    """The quotient: exact, or rounded as "floor" or "trunc" says."""

def dot(input: Tensor, tensor: Tensor, *, out: Any = None) -> Tensor:
    """The inner product of two vectors, with no conjugation."""

def empty(
    *sizes: builtins.int | Sequence[builtins.int],
    size: Sequence[builtins.int] | None = None,
    memory_format: devices.memory_format | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """A tensor of unspecified values."""

def empty_like(
    input: Tensor, *, memory_format: devices.memory_format | None = None, **options: Unpack[Options]
) -> Tensor:
    """A tensor of unspecified values, shaped and laid out like `input`."""

def eq(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is equal to `other`."""

def equal(input: Tensor, other: Tensor) -> builtins.bool:
    """Whether two tensors have the same shape and elements."""

def erf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The error function."""

def erf_(input: Tensor) -> Tensor:
    """`erf`, in place."""

def exp(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """e to the power of each element."""

def exp2(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """2 to the power of each element."""

def exp2_(input: Tensor) -> Tensor:
    """`exp2`, in place."""

def exp_(input: Tensor) -> Tensor:
    """`exp`, in place."""

def expm1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`exp(x) - 1`, accurate near 0."""

def expm1_(input: Tensor) -> Tensor:
    """`expm1`, in place."""

def eye(n: builtins.int, m: builtins.int | None = None, **options: Unpack[Options]) -> Tensor:
    """A matrix with ones on the diagonal and zeros elsewhere."""

def fill_(input: Tensor, value: Tensor | dtypes.Number) -> Tensor:
    """Store one value in every element."""

def fix(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Each element rounded towards 0."""

def fix_(input: Tensor) -> Tensor:
    """`trunc`, in place."""

def flatten(input: Tensor, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> Tensor:
    """The dimensions from `start_dim` to `end_dim` merged into one."""

def flip(
    input: Tensor, *order: builtins.int | Sequence[builtins.int], dims: Sequence[builtins.int] | None = None
) -> Tensor:
    """A copy with the order along the given dimensions reversed."""

def floor(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Each element rounded down."""

def floor_(input: Tensor) -> Tensor:
    """`floor`, in place."""

def floor_divide(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The quotient, rounded down."""

def fmod(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The remainder, with the sign of `input`."""

def frac(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The fractional part, with its sign."""

def frac_(input: Tensor) -> Tensor:
    """`frac`, in place."""

def from_dlpack(ext_tensor: Any, *, device: devices.DeviceLike = None, copy: builtins.bool | None = None) -> Tensor:
    """A tensor that shares the memory of a DLPack capsule or of any object that offers one, unless `copy` is set."""

def from_numpy(ndarray: np.ndarray) -> Tensor:
    """A tensor that shares the array's memory."""

def frombuffer(
    buffer: Any,
    *,
    dtype: dtypes.dtype,
    count: builtins.int = -1,
    offset: builtins.int = 0,
    requires_grad: builtins.bool = False,
) -> Tensor:
    """A one-dimensional tensor that shares the memory of a buffer, such as a bytearray."""

def full(size: Sequence[builtins.int], fill_value: dtypes.Number, **options: Unpack[Options]) -> Tensor:
    """A tensor of one value, which also decides the dtype."""

def full_like(
    input: Tensor,
    fill_value: dtypes.Number,
    *,
    memory_format: devices.memory_format | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """A tensor of one value, shaped and laid out like `input`."""

def gather(
    input: Tensor, dim: builtins.int, index: Tensor, *, sparse_grad: builtins.bool = False, out: Any = None
) -> Tensor:
    """For each position in `index`, the element of `input` at the same position but for `dim`, which it gives."""

def ge(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is at least `other`."""

def ger(input: Tensor, vec2: Tensor, *, out: Any = None) -> Tensor:
    """The outer product of two vectors."""

def greater(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is greater than `other`."""

def greater_equal(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is at least `other`."""

def gt(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is greater than `other`."""

def hypot(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """`sqrt(input**2 + other**2)`."""

def imag(input: Tensor) -> Tensor:
    """A view of the imaginary parts."""

def index_add(
    input: Tensor, dim: builtins.int, index: Tensor, source: Tensor, *, alpha: dtypes.Number = 1, out: Any = None
) -> Tensor:
    """A copy with the slices of `alpha * source` added at `index` along a dimension."""

def index_copy(input: Tensor, dim: builtins.int, index: Tensor, source: Tensor, *, out: Any = None) -> Tensor:
    """A copy with the slices of `source` stored at `index` along a dimension."""

def index_fill(input: Tensor, dim: builtins.int, index: Tensor, value: Tensor | dtypes.Number) -> Tensor:
    """A copy with `value` in the slices at `index` along a dimension."""

def index_put(
    input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: builtins.bool = False
) -> Tensor:
    """A copy with `values` stored at `indices`, or added there. Of repeated stores, the last one counts."""

def index_put_(
    input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: builtins.bool = False
) -> Tensor:
    """`index_put`, in place."""

def index_select(input: Tensor, dim: builtins.int, index: Tensor, *, out: Any = None) -> Tensor:
    """The slices at `index` along a dimension."""

def is_complex(input: Tensor) -> builtins.bool:
    """Whether the dtype is a complex one."""

def is_floating_point(input: Tensor) -> builtins.bool:
    """Whether the dtype is a real floating-point one."""

def is_inference(input: Tensor) -> builtins.bool:
    """Whether the tensor was made under `inference_mode`."""

def is_signed(input: Tensor) -> builtins.bool:
    """Whether the dtype has negative values."""

def is_tensor(obj: Any) -> builtins.bool:
    """Whether `obj` is a tensor."""

def isclose(
    input: Tensor,
    other: Tensor,
    rtol: builtins.float = ...,
    atol: builtins.float = ...,
    equal_nan: builtins.bool = False,
) -> Tensor:
    """Where `abs(input - other) <= atol + rtol * abs(other)`."""

def isfinite(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Where the elements are neither NaN nor infinite."""

def isinf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Where the elements are infinite."""

def isnan(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Where the elements are NaN."""

def le(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is at most `other`."""

def lerp(input: Tensor, end: Tensor, weight: Tensor | dtypes.Number, *, out: Any = None) -> Tensor:
    """`input + weight * (end - input)`."""

def less(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is less than `other`."""

def less_equal(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is at most `other`."""

def linspace(start: dtypes.Number, end: dtypes.Number, steps: builtins.int, **options: Unpack[Options]) -> Tensor:
    """`steps` evenly spaced values from `start` to `end`, both included."""

def log(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The natural logarithm."""

def log10(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The logarithm to base 10."""

def log10_(input: Tensor) -> Tensor:
    """`log10`, in place."""

def log1p(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`log(1 + x)`, accurate near 0."""

def log1p_(input: Tensor) -> Tensor:
    """`log1p`, in place."""

def log2(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The logarithm to base 2."""

def log2_(input: Tensor) -> Tensor:
    """`log2`, in place."""

def log_(input: Tensor) -> Tensor:
    """`log`, in place."""

def log_softmax(input: Tensor, dim: builtins.int, dtype: dtypes.dtype | None = None, *, out: Any = None) -> Tensor:
    """The logarithm of `softmax`, without underflow."""

def logaddexp(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """`log(exp(input) + exp(other))`, without overflow."""

def logical_and(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The logical and."""

def logical_not(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Where the elements are zero."""

def logical_not_(input: Tensor) -> Tensor:
    """`logical_not`, in place."""

def logical_or(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The logical or."""

def logical_xor(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The logical xor."""

def logsumexp(
    input: Tensor, dim: builtins.int | Sequence[builtins.int] | None, keepdim: builtins.bool = False, *, out: Any = None
) -> Tensor:
    """`log(exp(x).sum(dim))`, without overflow."""

def lt(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is less than `other`."""

def masked_fill(input: Tensor, mask: Tensor, value: Tensor | dtypes.Number) -> Tensor:
    """A copy with `value` wherever `mask` is true."""

def masked_select(input: Tensor, mask: Tensor, *, out: Any = None) -> Tensor:
    """The elements where `mask` is true, in one dimension."""

def matmul(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The product of vectors, matrices or broadcast batches of matrices."""

def max(
    input: Tensor,
    dim: builtins.int | Tensor | None = None,
    keepdim: builtins.bool = False,
    *,
    other: Tensor | None = None,
    out: Any = None,
) -> Any:
    """The largest element; along `dim`, values and indices; with a tensor, `maximum`."""

def maximum(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The larger of each pair. A tie shares the gradient."""

def mean(
    input: Tensor,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    keepdim: builtins.bool = False,
    *,
    dtype: dtypes.dtype | None = None,
    out: Any = None,
) -> Tensor:
    """The mean over the given dimensions, or all."""

def min(
    input: Tensor,
    dim: builtins.int | Tensor | None = None,
    keepdim: builtins.bool = False,
    *,
    other: Tensor | None = None,
    out: Any = None,
) -> Any:
    """The smallest element; along `dim`, values and indices; with a tensor, `minimum`."""

def minimum(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The smaller of each pair. A tie shares the gradient."""

def mm(input: Tensor, mat2: Tensor, *, out: Any = None) -> Tensor:
    """The product of two matrices."""

def moveaxis(
    input: Tensor, source: builtins.int | Sequence[builtins.int], destination: builtins.int | Sequence[builtins.int]
) -> Tensor:
    """A view with the dimensions `source` at the places `destination`."""

def movedim(
    input: Tensor, source: builtins.int | Sequence[builtins.int], destination: builtins.int | Sequence[builtins.int]
) -> Tensor:
    """A view with the dimensions `source` at the places `destination`."""

def mul(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The product of each pair of elements."""

def multinomial(
    input: Tensor,
    num_samples: builtins.int,
    replacement: builtins.bool = False,
    *,
    generator: Generator | None = None,
    out: Any = None,
) -> Tensor:
    """Indices into each row of `input`, drawn with probabilities in proportion to its elements."""

def multiply(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The product of each pair of elements."""

def mv(input: Tensor, vec: Tensor, *, out: Any = None) -> Tensor:
    """The product of a matrix and a vector."""

def narrow(input: Tensor, dim: builtins.int, start: builtins.int, length: builtins.int) -> Tensor:
    """The view of `length` indices of a dimension, from `start`."""

def ne(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is not equal to `other`."""

def neg(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The negative of each element."""

def neg_(input: Tensor) -> Tensor:
    """`neg`, in place."""

def negative(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The negative of each element."""

def negative_(input: Tensor) -> Tensor:
    """`neg`, in place."""

def nelement(input: Tensor) -> builtins.int:
    """The number of elements."""

def nonzero(input: Tensor, *, as_tuple: builtins.bool = False, out: Any = None) -> Any:
    """The indices of the elements that are not zero: a row for each, or with `as_tuple` a tensor for each dimension."""

def norm(
    input: Tensor,
    p: builtins.float | str | None = "fro",
    dim: builtins.int | Sequence[builtins.int] | None = None,
    keepdim: builtins.bool = False,
    dtype: dtypes.dtype | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """The vector p-norm over the given dimensions, or all. "fro" is the 2-norm."""

def normal(
    mean: Tensor | builtins.float,
    std: Tensor | builtins.float = ...,
    size: Sequence[builtins.int] | None = None,
    *,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """Normally distributed values: one for each element of `mean` and `std`, or `size` of them for two numbers."""

def not_equal(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is not equal to `other`."""

def numel(input: Tensor) -> builtins.int:
    """The number of elements."""

def ones(
    *sizes: builtins.int | Sequence[builtins.int],
    size: Sequence[builtins.int] | None = None,
    memory_format: devices.memory_format | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """A tensor of ones."""

def ones_like(
    input: Tensor, *, memory_format: devices.memory_format | None = None, **options: Unpack[Options]
) -> Tensor:
    """A tensor of ones, shaped and laid out like `input`."""

def outer(input: Tensor, vec2: Tensor, *, out: Any = None) -> Tensor:
    """The outer product of two vectors."""

def permute(
    input: Tensor,
    *order: builtins.int | Sequence[builtins.int],
    dims: builtins.int | Sequence[builtins.int] | None = None,
) -> Tensor:
    """A view with the dimensions in the given order."""

def positive(input: Tensor) -> Tensor:
    """The tensor itself."""

def pow(input: Tensor | dtypes.Number, exponent: Tensor | dtypes.Number, *, out: Any = None) -> Tensor:
    """Each element to the power of `exponent`."""

def prod(
    input: Tensor,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    dtype: dtypes.dtype | None = None,
    out: Any = None,
) -> Tensor:
    """The product over one dimension, or all."""

def promote_types(type1: dtypes.dtype, type2: dtypes.dtype) -> dtypes.dtype:
    """The smallest dtype that is of no lower category or size than either."""

def rand(
    *sizes: builtins.int | Sequence[builtins.int],
    size: Sequence[builtins.int] | None = None,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """A tensor of values that are uniform on [0, 1)."""

def rand_like(
    input: Tensor,
    *,
    generator: Generator | None = None,
    memory_format: devices.memory_format | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """A tensor of values that are uniform on [0, 1), shaped and laid out like `input`."""

def randint(
    low: builtins.int | None = None,
    high: builtins.int | Sequence[builtins.int] | None = None,
    size: Sequence[builtins.int] | None = None,
    *,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """A tensor of integers from [low, high). `randint(high, size)` starts at 0."""

def randint_like(
    input: Tensor,
    low: builtins.int | None = None,
    high: builtins.int | None = None,
    *,
    generator: Generator | None = None,
    memory_format: devices.memory_format | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """A tensor of integers from [low, high), shaped and laid out like `input`. One bound alone is `high`."""

def randn(
    *sizes: builtins.int | Sequence[builtins.int],
    size: Sequence[builtins.int] | None = None,
    generator: Generator | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """A tensor of standard normal values."""

def randn_like(
    input: Tensor,
    *,
    generator: Generator | None = None,
    memory_format: devices.memory_format | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """A tensor of standard normal values, shaped and laid out like `input`."""

def randperm(n: builtins.int, *, generator: Generator | None = None, **options: Unpack[Options]) -> Tensor:
    """The integers from 0 to `n - 1`, in random order."""

def ravel(input: Tensor) -> Tensor:
    """All the elements in one contiguous dimension."""

def real(input: Tensor) -> Tensor:
    """A view of the real parts. A real tensor is returned as it is."""

def reciprocal(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """One over each element."""

def reciprocal_(input: Tensor) -> Tensor:
    """`reciprocal`, in place."""

def relu(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`max(x, 0)`."""

def relu_(input: Tensor) -> Tensor:
    """`relu`, in place."""

def remainder(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The remainder, with the sign of `other`."""

def reshape(
    input: Tensor,
    *sizes: builtins.int | Sequence[builtins.int],
    shape: builtins.int | Sequence[builtins.int] | None = None,
) -> Tensor:
    """The same elements in another shape: a view where the strides allow one, and else a copy."""

def resize_as_(input: Tensor, the_template: Tensor) -> Tensor:
    """`resize_`, to the shape of another tensor."""

def resolve_conj(input: Tensor) -> Tensor:
    """The tensor itself: conjugation is never left pending."""

def resolve_neg(input: Tensor) -> Tensor:
    """The tensor itself: conjugation is never left pending."""

def result_type(tensor1: Tensor | dtypes.Number, tensor2: Tensor | dtypes.Number) -> dtypes.dtype:
    """The dtype that arithmetic on these two gives."""

def round(input: Tensor, *, decimals: builtins.int = 0, out: Any = None) -> Tensor:
    """Each element rounded to the nearest, and halves to even."""

def round_(input: Tensor, *, decimals: builtins.int = 0) -> Tensor:
    """`round`, in place."""

def rsqrt(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`1 / sqrt(x)`."""

def rsqrt_(input: Tensor) -> Tensor:
    """`rsqrt`, in place."""

def scatter(
    input: Tensor,
    dim: builtins.int,
    index: Tensor,
    src: Tensor | dtypes.Number | None = None,
    *,
    value: dtypes.Number | None = None,
    reduce: str | None = None,
    out: Any = None,
) -> Tensor:
    """A copy with `src` stored where `gather` would read. Of repeated stores, the last one counts."""

def scatter_add(input: Tensor, dim: builtins.int, index: Tensor, src: Tensor, *, out: Any = None) -> Tensor:
    """A copy with `src` added where `gather` would read."""

def select(input: Tensor, dim: builtins.int, index: builtins.int) -> Tensor:
    """The view at one index of a dimension, without that dimension."""

def set_printoptions(
    precision: builtins.int | None = None,
    threshold: builtins.float | None = None,
    edgeitems: builtins.int | None = None,
    linewidth: builtins.int | None = None,
    profile: str | None = None,
    sci_mode: builtins.bool | None = None,
) -> None:
    """Set how tensors print. Above `threshold` elements, only `edgeitems` at each end of a dimension are shown.

    `profile` is "default", "short" or "full". Unless `sci_mode` is given, the values decide the notation.
    """

def sgn(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Each element over its magnitude, and 0 for 0."""

def sgn_(input: Tensor) -> Tensor:
    """`sgn`, in place."""

def sigmoid(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`1 / (1 + exp(-x))`."""

def sigmoid_(input: Tensor) -> Tensor:
    """`sigmoid`, in place."""

def sign(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """-1, 0 or 1."""

def sign_(input: Tensor) -> Tensor:
    """`sign`, in place."""

def sin(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The sine."""

def sin_(input: Tensor) -> Tensor:
    """`sin`, in place."""

def sinh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The hyperbolic sine."""

def sinh_(input: Tensor) -> Tensor:
    """`sinh`, in place."""

def softmax(input: Tensor, dim: builtins.int, dtype: dtypes.dtype | None = None, *, out: Any = None) -> Tensor:
    """`exp(x) / exp(x).sum(dim)`, without overflow."""

def split(
    tensor: Tensor, split_size_or_sections: builtins.int | Sequence[builtins.int], dim: builtins.int = 0
) -> tuple[Tensor, ...]:
    """Views of consecutive pieces of a dimension: of one size, the last perhaps smaller, or of the given sizes."""

def sqrt(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The square root."""

def sqrt_(input: Tensor) -> Tensor:
    """`sqrt`, in place."""

def square(input: Tensor, *, out: Any = None) -> Tensor:
    """Each element squared."""

def square_(input: Tensor) -> Tensor:
    """`square`, in place."""

def squeeze(
    input: Tensor,
    *dims: builtins.int | Sequence[builtins.int],
    dim: builtins.int | Sequence[builtins.int] | None = None,
) -> Tensor:
    """A view without the dimensions of size 1: all of them, or those among `dim`."""

def stack(tensors: Sequence[Tensor], dim: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The tensors, all of one shape, joined along a new dimension."""

def std(
    input: Tensor,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    unbiased: builtins.bool | None = None,
    keepdim: builtins.bool = False,
    *,
    correction: builtins.float | None = None,
    out: Any = None,
) -> Tensor:
    """The square root of `var`."""

def sub(
    input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, alpha: dtypes.Number = 1, out: Any = None
) -> Tensor:
    """`input - alpha * other`."""

def subtract(
    input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, alpha: dtypes.Number = 1, out: Any = None
) -> Tensor:
    """`input - alpha * other`."""

def sum(
    input: Tensor,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    keepdim: builtins.bool = False,
    *,
    dtype: dtypes.dtype | None = None,
    out: Any = None,
) -> Tensor:
    """The sum over the given dimensions, or all. Integers add up as int64."""

def swapaxes(input: Tensor, dim0: builtins.int, dim1: builtins.int) -> Tensor:
    """A view with two dimensions swapped."""

def swapdims(input: Tensor, dim0: builtins.int, dim1: builtins.int) -> Tensor:
    """A view with two dimensions swapped."""

def t(input: Tensor) -> Tensor:
    """The transpose of a matrix."""

def tan(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The tangent."""

def tan_(input: Tensor) -> Tensor:
    """`tan`, in place."""

def tanh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The hyperbolic tangent."""

def tanh_(input: Tensor) -> Tensor:
    """`tanh`, in place."""

def tensor(data: Any, **options: Unpack[Options]) -> Tensor:
    """A copy of `data`: numbers in nested sequences, an array or a tensor. It has no history."""

def to_dlpack(tensor: Tensor) -> Any:
    """A DLPack capsule that shares the tensor's memory."""

def transpose(input: Tensor, dim0: builtins.int, dim1: builtins.int) -> Tensor:
    """A view with two dimensions swapped."""

def tril(input: Tensor, diagonal: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The matrices with zeros above the given diagonal."""

def triu(input: Tensor, diagonal: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The matrices with zeros below the given diagonal."""

def true_divide(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The quotient, in floating point."""

def trunc(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Each element rounded towards 0."""

def trunc_(input: Tensor) -> Tensor:
    """`trunc`, in place."""

def unbind(input: Tensor, dim: builtins.int = 0) -> tuple[Tensor, ...]:
    """The views at each index of a dimension."""

def unflatten(input: Tensor, dim: builtins.int, sizes: Sequence[builtins.int]) -> Tensor:
    """One dimension split into several."""

def unsqueeze(input: Tensor, dim: builtins.int) -> Tensor:
    """A view with a new dimension of size 1."""

def var(
    input: Tensor,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    unbiased: builtins.bool | None = None,
    keepdim: builtins.bool = False,
    *,
    correction: builtins.float | None = None,
    out: Any = None,
) -> Tensor:
    """The variance. The count is lowered by `correction`, which is 1 unless `unbiased` is false."""

def where(
    condition: Tensor,
    input: Tensor | dtypes.Number | None = None,
    other: Tensor | dtypes.Number | None = None,
    *,
    out: Any = None,
) -> Any:
    """`input` where `condition` holds, and `other` elsewhere. Alone, `condition` gives its true indices."""

def zero_(input: Tensor) -> Tensor:
    """Store 0 in every element."""

def zeros(
    *sizes: builtins.int | Sequence[builtins.int],
    size: Sequence[builtins.int] | None = None,
    memory_format: devices.memory_format | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """A tensor of zeros."""

def zeros_like(
    input: Tensor, *, memory_format: devices.memory_format | None = None, **options: Unpack[Options]
) -> Tensor:
    """A tensor of zeros, shaped and laid out like `input`."""
