# Written by tools/stubs.py from the declarations. Do not edit.
# mypy: disable-error-code="override, misc, has-type"
import builtins
from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from mutagrad.core import devices, dtypes
from mutagrad.core.shapes import Size
from mutagrad.core.tensor import Tensor
from mutagrad.ops.creation import LegacyType, Options
from mutagrad.ops.extremes import Results
from mutagrad.ops.generator import Generator

BFloat16Tensor: LegacyType
BoolTensor: LegacyType
ByteTensor: LegacyType
CharTensor: LegacyType
DoubleTensor: LegacyType
FloatTensor: LegacyType
HalfTensor: LegacyType
IntTensor: LegacyType
LongTensor: LegacyType
ShortTensor: LegacyType
UntypedStorage: type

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

def acosh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse of `cosh`."""

def acosh_(input: Tensor) -> Tensor:
    """`acosh`, in place."""

def add(
    input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, alpha: dtypes.Number = 1, out: Any = None
) -> Tensor:
    """`input + alpha * other`."""

def addbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1, out: Any = None
) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2).sum(0)`."""

def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: dtypes.Number = 1, out: Any = None) -> Tensor:
    """`input + value * tensor1 / tensor2`."""

def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: dtypes.Number = 1, out: Any = None) -> Tensor:
    """`input + value * tensor1 * tensor2`."""

def addmm(
    input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1, out: Any = None
) -> Tensor:
    """`beta * input + alpha * (mat1 @ mat2)`. With a `beta` of 0, even a NaN in `input` is ignored."""

def addmv(
    input: Tensor, mat: Tensor, vec: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1, out: Any = None
) -> Tensor:
    """`beta * input + alpha * (mat @ vec)`."""

def addmv_(input: Tensor, mat: Tensor, vec: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1) -> Tensor:
    """`addmv`, in place."""

def addr(
    input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1, out: Any = None
) -> Tensor:
    """`beta * input + alpha * outer(vec1, vec2)`."""

def adjoint(input: Tensor) -> Tensor:
    """The conjugate, with the last two dimensions swapped. Of a real tensor it is a view."""

def alias_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `alias` gives."""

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

def aminmax(
    input: Tensor, *, dim: builtins.int | None = None, keepdim: builtins.bool = False, out: Any = None
) -> Results:
    """`amin` and `amax`, along a dimension or overall."""

def angle(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The angle in radians."""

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

def arccosh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse of `cosh`."""

def arccosh_(input: Tensor) -> Tensor:
    """`acosh`, in place."""

def arcsin(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse sine."""

def arcsin_(input: Tensor) -> Tensor:
    """`asin`, in place."""

def arcsinh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse of `sinh`."""

def arcsinh_(input: Tensor) -> Tensor:
    """`asinh`, in place."""

def arctan(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse tangent."""

def arctan2(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The angle of the point (`other`, `input`)."""

def arctan_(input: Tensor) -> Tensor:
    """`atan`, in place."""

def arctanh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse of `tanh`."""

def arctanh_(input: Tensor) -> Tensor:
    """`atanh`, in place."""

def argmax(
    input: Tensor, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: Any = None
) -> Tensor:
    """The index of the first largest element, along `dim` or overall."""

def argmin(
    input: Tensor, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: Any = None
) -> Tensor:
    """The index of the first smallest element, along `dim` or overall."""

def argsort(
    input: Tensor,
    dim: builtins.int = -1,
    descending: builtins.bool = False,
    *,
    stable: builtins.bool = False,
    out: Any = None,
) -> Tensor:
    """The indices of `sort`."""

def argwhere(input: Tensor) -> Tensor:
    """The indices of the elements that are not zero, a row for each."""

def as_strided(
    input: Tensor,
    size: Sequence[builtins.int],
    stride: Sequence[builtins.int],
    storage_offset: builtins.int | None = None,
) -> Tensor:
    """A view of the tensor's memory with any sizes and strides, counted in elements."""

def as_strided_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `as_strided` gives."""

def as_strided_scatter(
    input: Tensor,
    src: Tensor,
    size: Sequence[builtins.int],
    stride: Sequence[builtins.int],
    storage_offset: builtins.int | None = None,
) -> Tensor:
    """A copy with `src` where `as_strided` would read."""

def as_tensor(data: Any, dtype: dtypes.dtype | None = None, device: devices.DeviceLike = None) -> Tensor:
    """`data` as a tensor, sharing its memory and history where no conversion is needed."""

def asarray(
    obj: Any,
    *,
    dtype: dtypes.dtype | None = None,
    device: devices.DeviceLike = None,
    copy: builtins.bool | None = None,
    requires_grad: builtins.bool | None = None,
) -> Tensor:
    """`obj` as a tensor. `copy` demands or forbids a copy; by default memory is shared where it can be."""

def asin(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse sine."""

def asin_(input: Tensor) -> Tensor:
    """`asin`, in place."""

def asinh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse of `sinh`."""

def asinh_(input: Tensor) -> Tensor:
    """`asinh`, in place."""

def atan(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse tangent."""

def atan2(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The angle of the point (`other`, `input`)."""

def atan_(input: Tensor) -> Tensor:
    """`atan`, in place."""

def atanh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse of `tanh`."""

def atanh_(input: Tensor) -> Tensor:
    """`atanh`, in place."""

def atleast_1d(*tensors: Tensor | Sequence[Tensor]) -> Any:
    """Each tensor, or a view of it with dimensions of size 1 added to reach 1."""

def atleast_2d(*tensors: Tensor | Sequence[Tensor]) -> Any:
    """Each tensor, or a view of it with dimensions of size 1 added to reach 2."""

def atleast_3d(*tensors: Tensor | Sequence[Tensor]) -> Any:
    """Each tensor, or a view of it with dimensions of size 1 added to reach 3."""

def baddbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1, out: Any = None
) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2)`."""

def bartlett_window(window_length: builtins.int, periodic: builtins.bool = True, **options: Unpack[Options]) -> Tensor:
    """A triangle."""

def bernoulli(
    input: Tensor, p: builtins.float | None = None, *, generator: Generator | None = None, out: Any = None
) -> Tensor:
    """1 with the probability that each element gives, or with probability `p`, and else 0."""

def bincount(input: Tensor, weights: Tensor | None = None, minlength: builtins.int = 0) -> Tensor:
    """How often each of 0, 1, 2, ... occurs, or the total of its weights."""

def binomial(count: Tensor, prob: Tensor, generator: Generator | None = None) -> Tensor:
    """The number of successes in `count` trials, each of probability `prob`."""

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

def blackman_window(window_length: builtins.int, periodic: builtins.bool = True, **options: Unpack[Options]) -> Tensor:
    """Blackman's sum of three cosines."""

def block_diag(*tensors: Tensor) -> Tensor:
    """The matrix with the given ones along its diagonal. A vector counts as a row."""

def bmm(input: Tensor, mat2: Tensor, *, out: Any = None) -> Tensor:
    """The products of two equally long batches of matrices."""

def broadcast_shapes(*shapes: builtins.int | Sequence[builtins.int]) -> Size:
    """The shape that these shapes broadcast to."""

def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Views of the tensors, all expanded to their common shape."""

def broadcast_to(input: Tensor, size: Sequence[builtins.int]) -> Tensor:
    """`expand`, with the sizes as one sequence."""

def bucketize(
    input: Tensor | dtypes.Number,
    boundaries: Tensor,
    *,
    out_int32: builtins.bool = False,
    right: builtins.bool = False,
    out: Any = None,
) -> Tensor:
    """For each value, the index of its bucket among sorted boundaries."""

def can_cast(from_: dtypes.dtype, to: dtypes.dtype) -> builtins.bool:
    """Whether a result of dtype `from_` may be stored in a tensor of dtype `to`."""

def cartesian_prod(*tensors: Tensor) -> Tensor:
    """A row for each way to take one element from every vector."""

def cat(tensors: Sequence[Tensor], dim: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The tensors joined along a dimension. One of shape (0,) is skipped, whatever the others' shape."""

def cdist(
    x1: Tensor, x2: Tensor, p: builtins.float = ..., compute_mode: str = "use_mm_for_euclid_dist_if_necessary"
) -> Tensor:
    """The p-norm distance from each row of `x1` to each row of `x2`. A zero distance has a zero gradient."""

def ceil(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Each element rounded up."""

def ceil_(input: Tensor) -> Tensor:
    """`ceil`, in place."""

def cholesky(input: Tensor, upper: builtins.bool = False, *, out: Any = None) -> Tensor:
    """The Cholesky factor of each positive-definite matrix."""

def cholesky_inverse(input: Tensor, upper: builtins.bool = False, *, out: Any = None) -> Tensor:
    """The inverse of a matrix, given its Cholesky factor."""

def cholesky_solve(input: Tensor, input2: Tensor, upper: builtins.bool = False, *, out: Any = None) -> Tensor:
    """The solution of `A @ X = input`, given the Cholesky factor `input2` of A."""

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

def column_stack(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor:
    """The tensors joined along the second dimension, with vectors as columns."""

def combinations(input: Tensor, r: builtins.int = 2, with_replacement: builtins.bool = False) -> Tensor:
    """A row for each way to choose `r` elements of a vector, in their order."""

def complex(real: Tensor, imag: Tensor, *, out: Any = None) -> Tensor:
    """The complex numbers with these parts."""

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

def copysign(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The magnitude of `input` with the sign of `other`."""

def corrcoef(input: Tensor) -> Tensor:
    """The Pearson correlations of the rows."""

def cos(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The cosine."""

def cos_(input: Tensor) -> Tensor:
    """`cos`, in place."""

def cosh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The hyperbolic cosine."""

def cosh_(input: Tensor) -> Tensor:
    """`cosh`, in place."""

def count_nonzero(input: Tensor, dim: builtins.int | Sequence[builtins.int] | None = None) -> Tensor:
    """How many elements are not zero, over the given dimensions or all."""

def cov(
    input: Tensor, *, correction: builtins.int = 1, fweights: Tensor | None = None, aweights: Tensor | None = None
) -> Tensor:
    """The covariances of the rows. Each column is an observation, made `fweights` times and worth `aweights`."""

def cross(input: Tensor, other: Tensor, dim: builtins.int | None = None, *, out: Any = None) -> Tensor:
    """The cross products along `dim`, by default the first dimension of size 3."""

def cummax(input: Tensor, dim: builtins.int, *, out: Any = None) -> Results:
    """The largest value so far along a dimension, and the last index that has it."""

def cummin(input: Tensor, dim: builtins.int, *, out: Any = None) -> Results:
    """The smallest value so far along a dimension, and the last index that has it."""

def cumprod(input: Tensor, dim: builtins.int, *, dtype: dtypes.dtype | None = None, out: Any = None) -> Tensor:
    """The running product along a dimension."""

def cumsum(input: Tensor, dim: builtins.int, *, dtype: dtypes.dtype | None = None, out: Any = None) -> Tensor:
    """The running sum along a dimension."""

def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: dtypes.Number | None = None, dim: builtins.int = -1
) -> Tensor:
    """`trapezoid`, up to each sample after the first."""

def deg2rad(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Degrees as radians."""

def deg2rad_(input: Tensor) -> Tensor:
    """`deg2rad`, in place."""

def det(input: Tensor) -> Tensor:
    """The determinant of each matrix."""

def detach(input: Tensor) -> Tensor:
    """A tensor with the same memory and version counter, and no history."""

def detach_(input: Tensor) -> Tensor:
    """Drop this tensor's history, making it a leaf that does not require grad."""

def detach_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `detach` gives."""

def diag(input: Tensor, diagonal: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The matrix with a vector on a diagonal, or that diagonal of a matrix."""

def diag_embed(input: Tensor, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1) -> Tensor:
    """Matrices, in the dimensions `dim1` and `dim2`, that have the last dimension on a diagonal."""

def diagflat(input: Tensor, offset: builtins.int = 0) -> Tensor:
    """The matrix with all the elements on a diagonal."""

def diagonal(input: Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1) -> Tensor:
    """A view of a diagonal of two dimensions, which becomes the last."""

def diagonal_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `diagonal` gives."""

def diagonal_scatter(
    input: Tensor, src: Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1
) -> Tensor:
    """A copy with `src` where `diagonal` would read."""

def diff(
    input: Tensor,
    n: builtins.int = 1,
    dim: builtins.int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """Each element minus the one before it, `n` times over, after joining `prepend` and `append`."""

def digamma(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The derivative of `lgamma`."""

def digamma_(input: Tensor) -> Tensor:
    """`digamma`, in place."""

def dist(input: Tensor, other: Tensor, p: builtins.float = 2) -> Tensor:
    """The p-norm of the difference."""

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

def dsmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of a sparse matrix and a dense one."""

def dsplit(input: Tensor, indices_or_sections: builtins.int | Sequence[builtins.int]) -> tuple[Tensor, ...]:
    """`tensor_split` along the third dimension. Sections must divide it evenly."""

def dstack(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor:
    """The tensors joined along the third dimension."""

def einsum(*args: Any) -> Tensor:
    """Sums of products in Einstein's notation: `einsum("ij,jk->ik", a, b)`, or `einsum(a, [0, 1], b, [1, 2])`."""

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

def empty_strided(size: Sequence[builtins.int], stride: Sequence[builtins.int], **options: Unpack[Options]) -> Tensor:
    """A tensor of unspecified values, with these strides."""

def eq(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is equal to `other`."""

def equal(input: Tensor, other: Tensor) -> builtins.bool:
    """Whether two tensors have the same shape and elements."""

def erf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The error function."""

def erf_(input: Tensor) -> Tensor:
    """`erf`, in place."""

def erfc(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`1 - erf(x)`."""

def erfc_(input: Tensor) -> Tensor:
    """`erfc`, in place."""

def erfinv(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The inverse of the error function."""

def erfinv_(input: Tensor) -> Tensor:
    """`erfinv`, in place."""

def exp(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """e to the power of each element."""

def exp2(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """2 to the power of each element."""

def exp2_(input: Tensor) -> Tensor:
    """`exp2`, in place."""

def exp_(input: Tensor) -> Tensor:
    """`exp`, in place."""

def expand_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `expand` gives."""

def expm1(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`exp(x) - 1`, accurate near 0."""

def expm1_(input: Tensor) -> Tensor:
    """`expm1`, in place."""

def eye(n: builtins.int, m: builtins.int | None = None, **options: Unpack[Options]) -> Tensor:
    """A matrix with ones on the diagonal and zeros elsewhere."""

def fill(input: Tensor, value: Tensor | dtypes.Number) -> Tensor:
    """A tensor like `input`, with one value in every element."""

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

def fliplr(input: Tensor) -> Tensor:
    """A copy with the second dimension reversed."""

def flipud(input: Tensor) -> Tensor:
    """A copy with the first dimension reversed."""

def float_power(input: Tensor | dtypes.Number, exponent: Tensor | dtypes.Number, *, out: Any = None) -> Tensor:
    """`pow`, in double precision."""

def floor(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Each element rounded down."""

def floor_(input: Tensor) -> Tensor:
    """`floor`, in place."""

def floor_divide(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The quotient, rounded down."""

def fmax(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The larger of each pair, or the one that is not NaN."""

def fmin(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The smaller of each pair, or the one that is not NaN."""

def fmod(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The remainder, with the sign of `input`."""

def frac(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The fractional part, with its sign."""

def frac_(input: Tensor) -> Tensor:
    """`frac`, in place."""

def frexp(input: Tensor, *, out: Any = None) -> tuple[Tensor, ...]:
    """The `mantissa`, of a size in [0.5, 1), and the `exponent` for which `mantissa * 2**exponent` is the input."""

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

def gcd(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The greatest common divisor."""

def gcd_(input: Tensor, other: Tensor | dtypes.Number) -> Tensor:
    """`gcd`, in place."""

def ge(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is at least `other`."""

def geqrf(input: Tensor, *, out: Any = None) -> Results:
    """The QR decomposition as LAPACK stores it: R above the Householder vectors, and their scales."""

def ger(input: Tensor, vec2: Tensor, *, out: Any = None) -> Tensor:
    """The outer product of two vectors."""

def get_default_device() -> devices.device:
    """Where new tensors are made: the CPU."""

def get_device(input: Tensor) -> builtins.int:
    """The index of the tensor's device, which is -1 for the CPU."""

def gradient(
    input: Tensor,
    *,
    spacing: dtypes.Number | Tensor | Sequence[dtypes.Number | Tensor] | None = None,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    edge_order: builtins.int = 1,
) -> tuple[Tensor, ...]:
    """The estimated derivative along each of `dim`. `spacing` gives steps, or the samples' coordinates."""

def greater(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is greater than `other`."""

def greater_equal(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is at least `other`."""

def gt(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is greater than `other`."""

def hamming_window(
    window_length: builtins.int,
    periodic: builtins.bool = True,
    alpha: builtins.float = ...,
    beta: builtins.float = ...,
    **options: Unpack[Options],
) -> Tensor:
    """`alpha - beta * cos(t)` over one period. A `periodic` window is a symmetric one less its last point."""

def hann_window(window_length: builtins.int, periodic: builtins.bool = True, **options: Unpack[Options]) -> Tensor:
    """A raised cosine."""

def heaviside(input: Tensor, values: Tensor, *, out: Any = None) -> Tensor:
    """0 below zero, 1 above it, and `values` at it."""

def histc(
    input: Tensor, bins: builtins.int = 100, min: dtypes.Number = 0, max: dtypes.Number = 0, *, out: Any = None
) -> Tensor:
    """The counts in equal bins from `min` to `max`. If those are equal, the data's own range is used."""

def histogram(
    input: Tensor,
    bins: builtins.int | Tensor = 100,
    *,
    range: Sequence[builtins.float] | None = None,
    weight: Tensor | None = None,
    density: builtins.bool = False,
    out: Any = None,
) -> Results:
    """The counts, weights or density in each bin, and the bins' edges. `bins` is their number, or those edges."""

def hsplit(input: Tensor, indices_or_sections: builtins.int | Sequence[builtins.int]) -> tuple[Tensor, ...]:
    """`tensor_split` along the second dimension, or a vector's only one. Sections must divide it evenly."""

def hstack(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor:
    """Vectors joined end to end, or other tensors along their second dimension."""

def hypot(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """`sqrt(input**2 + other**2)`."""

def i0(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The modified Bessel function of the first kind, of order 0."""

def i0_(input: Tensor) -> Tensor:
    """`i0`, in place."""

def igamma(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The regularised lower incomplete gamma function."""

def igammac(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """`1 - igamma(input, other)`."""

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

def index_reduce(
    input: Tensor,
    dim: builtins.int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    *,
    include_self: builtins.bool = True,
    out: Any = None,
) -> Tensor:
    """A copy with the slices of `source` combined at `index`, by "prod", "mean", "amax" or "amin"."""

def index_select(input: Tensor, dim: builtins.int, index: Tensor, *, out: Any = None) -> Tensor:
    """The slices at `index` along a dimension."""

def inner(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The sums of products over the last dimensions, for every pair of rows."""

def inverse(input: Tensor, *, out: Any = None) -> Tensor:
    """The inverse of each matrix."""

def is_complex(input: Tensor) -> builtins.bool:
    """Whether the dtype is a complex one."""

def is_conj(input: Tensor) -> builtins.bool:
    """False: conjugation and negation are never left pending."""

def is_floating_point(input: Tensor) -> builtins.bool:
    """Whether the dtype is a real floating-point one."""

def is_inference(input: Tensor) -> builtins.bool:
    """Whether the tensor was made under `inference_mode`."""

def is_neg(input: Tensor) -> builtins.bool:
    """False: conjugation and negation are never left pending."""

def is_same_size(input: Tensor, other: Tensor) -> builtins.bool:
    """Whether the shapes are equal."""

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

def isin(
    elements: Tensor | dtypes.Number,
    test_elements: Tensor | dtypes.Number,
    *,
    assume_unique: builtins.bool = False,
    invert: builtins.bool = False,
    out: Any = None,
) -> Tensor:
    """Whether each element is among `test_elements`. The answer is right whether or not they are unique."""

def isinf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Where the elements are infinite."""

def isnan(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Where the elements are NaN."""

def isneginf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Where the elements are negative infinity."""

def isposinf(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Where the elements are positive infinity."""

def isreal(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Where the imaginary part is 0."""

def istft(
    input: Tensor,
    n_fft: builtins.int,
    hop_length: builtins.int | None = None,
    win_length: builtins.int | None = None,
    window: Tensor | None = None,
    center: builtins.bool = True,
    normalized: builtins.bool = False,
    onesided: builtins.bool | None = None,
    length: builtins.int | None = None,
    return_complex: builtins.bool = False,
) -> Tensor:
    """The signal whose `stft` is nearest to the input."""

def kaiser_window(
    window_length: builtins.int, periodic: builtins.bool = True, beta: builtins.float = ..., **options: Unpack[Options]
) -> Tensor:
    """Kaiser's window, which a larger `beta` makes narrower."""

def kron(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The Kronecker product."""

def kthvalue(
    input: Tensor, k: builtins.int, dim: builtins.int = -1, keepdim: builtins.bool = False, *, out: Any = None
) -> Results:
    """The `k`-th smallest value along a dimension, counting from 1, and its index."""

def lcm(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The least common multiple."""

def lcm_(input: Tensor, other: Tensor | dtypes.Number) -> Tensor:
    """`lcm`, in place."""

def ldexp(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """`input * 2**other`."""

def ldexp_(input: Tensor, other: Tensor | dtypes.Number) -> Tensor:
    """`ldexp`, in place."""

def le(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is at most `other`."""

def lerp(input: Tensor, end: Tensor, weight: Tensor | dtypes.Number, *, out: Any = None) -> Tensor:
    """`input + weight * (end - input)`."""

def less(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is less than `other`."""

def less_equal(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is at most `other`."""

def lgamma(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The logarithm of the gamma function's size."""

def lgamma_(input: Tensor) -> Tensor:
    """`lgamma`, in place."""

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

def logaddexp2(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """`log2(2**input + 2**other)`, without overflow."""

def logcumsumexp(input: Tensor, dim: builtins.int, *, out: Any = None) -> Tensor:
    """`log(exp(x).cumsum(dim))`, without overflow."""

def logdet(input: Tensor) -> Tensor:
    """The logarithm of the determinant: NaN where a real one is negative."""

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

def logit(input: Tensor, eps: builtins.float | None = None, *, out: Any = None) -> Tensor:
    """`log(x / (1 - x))`, the inverse of `sigmoid`. With `eps`, `x` is first kept that far from 0 and 1."""

def logit_(input: Tensor, eps: builtins.float | None = None) -> Tensor:
    """`logit`, in place."""

def logspace(
    start: dtypes.Number,
    end: dtypes.Number,
    steps: builtins.int,
    base: builtins.float = ...,
    **options: Unpack[Options],
) -> Tensor:
    """`base` to the power of `steps` evenly spaced exponents from `start` to `end`."""

def logsumexp(
    input: Tensor, dim: builtins.int | Sequence[builtins.int] | None, keepdim: builtins.bool = False, *, out: Any = None
) -> Tensor:
    """`log(exp(x).sum(dim))`, without overflow."""

def lt(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """Where `input` is less than `other`."""

def lu(
    A: Tensor, pivot: builtins.bool = True, get_infos: builtins.bool = False, *, out: Any = None
) -> tuple[Tensor, ...]:
    """The packed LU factors and their pivots, and LAPACK's status if asked."""

def lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor, *, out: Any = None) -> Tensor:
    """The solution of `A @ X = input`, given the results of `linalg.lu_factor(A)`."""

def lu_unpack(
    LU_data: Tensor,
    LU_pivots: Tensor,
    unpack_data: builtins.bool = True,
    unpack_pivots: builtins.bool = True,
    *,
    out: Any = None,
) -> Results:
    """P, L and U from the results of `linalg.lu_factor`. Those not asked for are empty."""

def masked_fill(input: Tensor, mask: Tensor, value: Tensor | dtypes.Number) -> Tensor:
    """A copy with `value` wherever `mask` is true."""

def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """A copy with the first elements of `source` stored, in order, where `mask` is true."""

def masked_select(input: Tensor, mask: Tensor, *, out: Any = None) -> Tensor:
    """The elements where `mask` is true, in one dimension."""

def matmul(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The product of vectors, matrices or broadcast batches of matrices."""

def matrix_exp(input: Tensor) -> Tensor:
    """The matrix exponential."""

def matrix_power(input: Tensor, n: builtins.int, *, out: Any = None) -> Tensor:
    """Each matrix to an integer power."""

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

def median(input: Tensor, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: Any = None) -> Any:
    """The lower middle value; along `dim`, values and indices. Any NaN makes it NaN."""

def meshgrid(*tensors: Tensor | Sequence[Tensor], indexing: str | None = None) -> tuple[Tensor, ...]:
    """Views that give each vector's coordinate at every point of their grid. "xy" swaps the first two dimensions."""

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

def mode(input: Tensor, dim: builtins.int = -1, keepdim: builtins.bool = False, *, out: Any = None) -> Results:
    """The smallest of the commonest values along a dimension, and the last index that has it."""

def moveaxis(
    input: Tensor, source: builtins.int | Sequence[builtins.int], destination: builtins.int | Sequence[builtins.int]
) -> Tensor:
    """A view with the dimensions `source` at the places `destination`."""

def movedim(
    input: Tensor, source: builtins.int | Sequence[builtins.int], destination: builtins.int | Sequence[builtins.int]
) -> Tensor:
    """A view with the dimensions `source` at the places `destination`."""

def msort(input: Tensor, *, out: Any = None) -> Tensor:
    """The values in order along the first dimension."""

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

def mvlgamma(input: Tensor, p: builtins.int, *, out: Any = None) -> Tensor:
    """The logarithm of the multivariate gamma function of dimension `p`."""

def nan_to_num(
    input: Tensor,
    nan: builtins.float | None = ...,
    posinf: builtins.float | None = None,
    neginf: builtins.float | None = None,
    *,
    out: Any = None,
) -> Tensor:
    """A copy with NaN and the infinities replaced: by default with 0 and the dtype's extremes."""

def nan_to_num_(
    input: Tensor,
    nan: builtins.float | None = ...,
    posinf: builtins.float | None = None,
    neginf: builtins.float | None = None,
) -> Tensor:
    """`nan_to_num`, in place."""

def nanmean(
    input: Tensor,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    keepdim: builtins.bool = False,
    *,
    dtype: dtypes.dtype | None = None,
    out: Any = None,
) -> Tensor:
    """`mean` of the elements that are not NaN."""

def nanmedian(
    input: Tensor, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, out: Any = None
) -> Any:
    """`median` of the elements that are not NaN."""

def nanquantile(
    input: Tensor,
    q: builtins.float | Tensor,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    interpolation: str = "linear",
    out: Any = None,
) -> Tensor:
    """`quantile` of the elements that are not NaN."""

def nansum(
    input: Tensor,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    keepdim: builtins.bool = False,
    *,
    dtype: dtypes.dtype | None = None,
    out: Any = None,
) -> Tensor:
    """`sum` of the elements that are not NaN."""

def narrow(input: Tensor, dim: builtins.int, start: builtins.int, length: builtins.int) -> Tensor:
    """The view of `length` indices of a dimension, from `start`."""

def narrow_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `narrow` gives."""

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

def nextafter(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The next number after `input` that the dtype holds, towards `other`."""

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
    """The vector p-norm over the given dimensions, or all. "fro" is the 2-norm, and "nuc" a matrix's nuclear norm."""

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

def orgqr(input: Tensor, input2: Tensor, *, out: Any = None) -> Tensor:
    """The Q that the results of `geqrf` stand for."""

def ormqr(
    input: Tensor,
    input2: Tensor,
    input3: Tensor,
    left: builtins.bool = True,
    transpose: builtins.bool = False,
    *,
    out: Any = None,
) -> Tensor:
    """The product of `input3` with the Q that the results of `geqrf` stand for."""

def outer(input: Tensor, vec2: Tensor, *, out: Any = None) -> Tensor:
    """The outer product of two vectors."""

def pca_lowrank(
    A: Tensor, q: builtins.int | None = None, center: builtins.bool = True, niter: builtins.int = 2
) -> tuple[Tensor, ...]:
    """`svd_lowrank` of a matrix whose columns are centred: V holds the principal directions."""

def permute(
    input: Tensor,
    *order: builtins.int | Sequence[builtins.int],
    dims: builtins.int | Sequence[builtins.int] | None = None,
) -> Tensor:
    """A view with the dimensions in the given order."""

def permute_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `permute` gives."""

def pinverse(input: Tensor, rcond: builtins.float = ...) -> Tensor:
    """The pseudoinverse, with singular values below `rcond` times the largest taken as zero."""

def poisson(input: Tensor, generator: Generator | None = None) -> Tensor:
    """A count from the Poisson distribution for each rate in `input`."""

def polar(abs: Tensor, angle: Tensor, *, out: Any = None) -> Tensor:
    """The complex numbers with these magnitudes and angles."""

def polygamma(n: builtins.int, input: Tensor, *, out: Any = None) -> Tensor:
    """The `n`th derivative of `digamma`."""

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

def put(input: Tensor, index: Tensor, source: Tensor, accumulate: builtins.bool = False) -> Tensor:
    """A copy with `source` stored, or added, where `take` would read. Of repeated stores, the last one counts."""

def qr(input: Tensor, some: builtins.bool = True, *, out: Any = None) -> Results:
    """The QR decomposition: reduced, or else complete."""

def quantile(
    input: Tensor,
    q: builtins.float | Tensor,
    dim: builtins.int | None = None,
    keepdim: builtins.bool = False,
    *,
    interpolation: str = "linear",
    out: Any = None,
) -> Tensor:
    """The values below which the fractions `q` lie. Several `q` add a first dimension."""

def rad2deg(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Radians as degrees."""

def rad2deg_(input: Tensor) -> Tensor:
    """`rad2deg`, in place."""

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

def range(start: builtins.float, end: builtins.float, step: builtins.float = 1, **options: Unpack[Options]) -> Tensor:
    """As `arange`, but with `end` included. Deprecated."""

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

def renorm(input: Tensor, p: builtins.float, dim: builtins.int, maxnorm: builtins.float, *, out: Any = None) -> Tensor:
    """A copy with each slice along `dim` scaled down, where needed, to a p-norm of `maxnorm`."""

def repeat_interleave(
    input: Tensor,
    repeats: builtins.int | Tensor | None = None,
    dim: builtins.int | None = None,
    *,
    output_size: builtins.int | None = None,
) -> Tensor:
    """Each slice along `dim`, or each element, repeated in place. Given only counts, each index so repeated."""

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

def roll(
    input: Tensor,
    shifts: builtins.int | Sequence[builtins.int],
    dims: builtins.int | Sequence[builtins.int] | None = None,
) -> Tensor:
    """A copy with the elements moved along `dims`, or as if flattened. Those that leave one end enter the other."""

def rot90(input: Tensor, k: builtins.int = 1, dims: Sequence[builtins.int] = ...) -> Tensor:
    """A copy turned by `k` right angles, from the first of `dims` towards the second."""

def round(input: Tensor, *, decimals: builtins.int = 0, out: Any = None) -> Tensor:
    """Each element rounded to the nearest, and halves to even."""

def round_(input: Tensor, *, decimals: builtins.int = 0) -> Tensor:
    """`round`, in place."""

def row_stack(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor:
    """The tensors joined along the first dimension, with vectors as rows."""

def rsqrt(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`1 / sqrt(x)`."""

def rsqrt_(input: Tensor) -> Tensor:
    """`rsqrt`, in place."""

def rsub(input: Tensor, other: Tensor | dtypes.Number, *, alpha: dtypes.Number = 1) -> Tensor:
    """`other - alpha * input`."""

def scalar_tensor(s: dtypes.Number, **options: Unpack[Options]) -> Tensor:
    """A tensor with no dimensions, by default of the default dtype."""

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

def scatter_reduce(
    input: Tensor,
    dim: builtins.int,
    index: Tensor,
    src: Tensor,
    reduce: str,
    *,
    include_self: builtins.bool = True,
    out: Any = None,
) -> Tensor:
    """A copy with `src` combined where `gather` would read, by "sum", "prod", "mean", "amax" or "amin"."""

def searchsorted(
    sorted_sequence: Tensor,
    input: Tensor | dtypes.Number,
    *,
    out_int32: builtins.bool = False,
    right: builtins.bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
    out: Any = None,
) -> Tensor:
    """For each value, the index at which it would go into its sorted row: before its equals, or after with `right`."""

def select(input: Tensor, dim: builtins.int, index: builtins.int) -> Tensor:
    """The view at one index of a dimension, without that dimension."""

def select_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `select` gives."""

def select_scatter(input: Tensor, src: Tensor, dim: builtins.int, index: builtins.int) -> Tensor:
    """A copy with `src` where `select` would read."""

def set_default_device(device: devices.DeviceLike) -> None:
    """Refuse any default but the CPU."""

def set_default_tensor_type(t: builtins.type | str) -> None:
    """`set_default_dtype`, given a type such as `DoubleTensor` or its name."""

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

def signbit(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Where the sign is negative, as it is for -0.0."""

def sin(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The sine."""

def sin_(input: Tensor) -> Tensor:
    """`sin`, in place."""

def sinc(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """`sin(pi * x) / (pi * x)`, and 1 at 0."""

def sinc_(input: Tensor) -> Tensor:
    """`sinc`, in place."""

def sinh(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """The hyperbolic sine."""

def sinh_(input: Tensor) -> Tensor:
    """`sinh`, in place."""

def slice_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `slice` gives."""

def slice_scatter(
    input: Tensor,
    src: Tensor,
    dim: builtins.int = 0,
    start: builtins.int | None = None,
    end: builtins.int | None = None,
    step: builtins.int = 1,
    *,
    out: Any = None,
) -> Tensor:
    """A copy with `src` in a slice of a dimension."""

def slogdet(input: Tensor, *, out: Any = None) -> Results:
    """The sign of the determinant, and the logarithm of its magnitude."""

def softmax(input: Tensor, dim: builtins.int, dtype: dtypes.dtype | None = None, *, out: Any = None) -> Tensor:
    """`exp(x) / exp(x).sum(dim)`, without overflow."""

def sort(
    input: Tensor,
    dim: builtins.int = -1,
    descending: builtins.bool = False,
    *,
    stable: builtins.bool | None = False,
    out: Any = None,
) -> Results:
    """The values in order along a dimension, and their indices. The sort is always stable."""

def sparse_coo_tensor(
    indices: Any = None,
    values: Any = None,
    size: Sequence[builtins.int] | None = None,
    *,
    dtype: dtypes.dtype | None = None,
    device: devices.DeviceLike = None,
    pin_memory: builtins.bool = False,
    requires_grad: builtins.bool = False,
    check_invariants: builtins.bool | None = None,
    is_coalesced: builtins.bool | None = None,
) -> Tensor:
    """A sparse tensor with `values[n]` at `indices[:, n]`, or an empty one of `size`. Indices are always checked."""

def split(
    tensor: Tensor, split_size_or_sections: builtins.int | Sequence[builtins.int], dim: builtins.int = 0
) -> tuple[Tensor, ...]:
    """Views of consecutive pieces of a dimension: of one size, the last perhaps smaller, or of the given sizes."""

def split_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `split` gives."""

def split_with_sizes(input: Tensor, split_sizes: Sequence[builtins.int], dim: builtins.int = 0) -> tuple[Tensor, ...]:
    """Views of consecutive pieces of a dimension, of the given sizes."""

def split_with_sizes_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `split_with_sizes` gives."""

def spmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of a sparse matrix and a dense one."""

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

def squeeze_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `squeeze` gives."""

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

def std_mean(
    input: Tensor,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    unbiased: builtins.bool | None = None,
    keepdim: builtins.bool = False,
    *,
    correction: builtins.float | None = None,
) -> tuple[Tensor, Tensor]:
    """`std` and `mean`."""

def stft(
    input: Tensor,
    n_fft: builtins.int,
    hop_length: builtins.int | None = None,
    win_length: builtins.int | None = None,
    window: Tensor | None = None,
    center: builtins.bool = True,
    pad_mode: str = "reflect",
    normalized: builtins.bool = False,
    onesided: builtins.bool | None = None,
    return_complex: builtins.bool | None = None,
    align_to_window: builtins.bool | None = None,
) -> Tensor:
    """The spectra of overlapping frames of a signal, or of a batch of them: (..., frequencies, frames)."""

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

def svd(input: Tensor, some: builtins.bool = True, compute_uv: builtins.bool = True, *, out: Any = None) -> Results:
    """U, S and V such that `input = U @ diag(S) @ V.mH`. Without `compute_uv`, U and V are zeros."""

def svd_lowrank(
    A: Tensor, q: builtins.int | None = 6, niter: builtins.int | None = 2, M: Tensor | None = None
) -> tuple[Tensor, ...]:
    """A randomised estimate of U, S and V for the `q` largest singular values of `A - M`."""

def swapaxes(input: Tensor, dim0: builtins.int, dim1: builtins.int) -> Tensor:
    """A view with two dimensions swapped."""

def swapdims(input: Tensor, dim0: builtins.int, dim1: builtins.int) -> Tensor:
    """A view with two dimensions swapped."""

def t(input: Tensor) -> Tensor:
    """The transpose of a matrix."""

def t_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `t` gives."""

def take(input: Tensor, index: Tensor, *, out: Any = None) -> Tensor:
    """The elements at the positions `index`, as if the tensor were flattened."""

def take_along_dim(input: Tensor, indices: Tensor, dim: builtins.int | None = None, *, out: Any = None) -> Tensor:
    """`gather`, with the other dimensions broadcast. Without `dim`, both tensors are flattened."""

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

def tensor_split(
    input: Tensor,
    indices_or_sections: builtins.int | Sequence[builtins.int] | Tensor | None = None,
    dim: builtins.int = 0,
    *,
    indices: Sequence[builtins.int] | None = None,
    sections: builtins.int | None = None,
) -> tuple[Tensor, ...]:
    """Views of a dimension cut at the given indices, or into that many pieces whose sizes differ by at most 1."""

def tensordot(a: Tensor, b: Tensor, dims: Any = 2, *, out: Any = None) -> Tensor:
    """Contract the last `dims` dimensions of `a` with the first of `b`, or two lists of dimensions pairwise."""

def tile(
    input: Tensor,
    *sizes: builtins.int | Sequence[builtins.int],
    dims: builtins.int | Sequence[builtins.int] | None = None,
) -> Tensor:
    """`repeat`, where too few counts stand for the last dimensions."""

def to_dlpack(tensor: Tensor) -> Any:
    """A DLPack capsule that shares the tensor's memory."""

def topk(
    input: Tensor,
    k: builtins.int,
    dim: builtins.int = -1,
    largest: builtins.bool = True,
    sorted: builtins.bool = True,
    *,
    out: Any = None,
) -> Results:
    """The `k` largest or smallest values along a dimension, and their indices. They always come sorted."""

def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""

def transpose(input: Tensor, dim0: builtins.int, dim1: builtins.int) -> Tensor:
    """A view with two dimensions swapped."""

def transpose_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `transpose` gives."""

def trapezoid(y: Tensor, x: Tensor | None = None, *, dx: dtypes.Number | None = None, dim: builtins.int = -1) -> Tensor:
    """The integral of samples that lie at `x`, or `dx` apart, joined by straight lines."""

def trapz(y: Tensor, x: Tensor | None = None, *, dx: dtypes.Number | None = None, dim: builtins.int = -1) -> Tensor:
    """The integral of samples that lie at `x`, or `dx` apart, joined by straight lines."""

def triangular_solve(
    input: Tensor,
    A: Tensor,
    upper: builtins.bool = True,
    transpose: builtins.bool = False,
    unitriangular: builtins.bool = False,
    *,
    out: Any = None,
) -> Results:
    """The solution of `A @ X = input` for a triangular A, and a copy of A."""

def tril(input: Tensor, diagonal: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The matrices with zeros above the given diagonal."""

def tril_indices(
    row: builtins.int,
    col: builtins.int,
    offset: builtins.int = 0,
    *,
    dtype: dtypes.dtype | None = ...,
    device: devices.device | str | None = None,
    layout: devices.layout | None = None,
) -> Tensor:
    """The rows and columns of a matrix's elements on and below a diagonal."""

def triu(input: Tensor, diagonal: builtins.int = 0, *, out: Any = None) -> Tensor:
    """The matrices with zeros below the given diagonal."""

def triu_indices(
    row: builtins.int,
    col: builtins.int,
    offset: builtins.int = 0,
    *,
    dtype: dtypes.dtype | None = ...,
    device: devices.device | str | None = None,
    layout: devices.layout | None = None,
) -> Tensor:
    """The rows and columns of a matrix's elements on and above a diagonal."""

def true_divide(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """The quotient, in floating point."""

def trunc(input: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Each element rounded towards 0."""

def trunc_(input: Tensor) -> Tensor:
    """`trunc`, in place."""

def unbind(input: Tensor, dim: builtins.int = 0) -> tuple[Tensor, ...]:
    """The views at each index of a dimension."""

def unbind_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `unbind` gives."""

def unflatten(input: Tensor, dim: builtins.int, sizes: Sequence[builtins.int]) -> Tensor:
    """One dimension split into several."""

def unfold_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `unfold` gives."""

def unique(
    input: Tensor,
    sorted: builtins.bool = True,
    return_inverse: builtins.bool = False,
    return_counts: builtins.bool = False,
    dim: builtins.int | None = None,
) -> Any:
    """The distinct elements, or slices along `dim`, always sorted; if asked, where each went and their counts."""

def unique_consecutive(
    input: Tensor,
    return_inverse: builtins.bool = False,
    return_counts: builtins.bool = False,
    dim: builtins.int | None = None,
) -> Any:
    """`unique`, merging only equal neighbours."""

def unravel_index(indices: Tensor, shape: builtins.int | Sequence[builtins.int]) -> tuple[Tensor, ...]:
    """The coordinates, in a tensor of `shape`, of positions in its flattened form."""

def unsqueeze(input: Tensor, dim: builtins.int) -> Tensor:
    """A view with a new dimension of size 1."""

def unsqueeze_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `unsqueeze` gives."""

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

def var_mean(
    input: Tensor,
    dim: builtins.int | Sequence[builtins.int] | None = None,
    unbiased: builtins.bool | None = None,
    keepdim: builtins.bool = False,
    *,
    correction: builtins.float | None = None,
) -> tuple[Tensor, Tensor]:
    """`var` and `mean`."""

def vdot(input: Tensor, other: Tensor, *, out: Any = None) -> Tensor:
    """The inner product of two vectors, with the first conjugated."""

def view_as_complex(input: Tensor) -> Tensor:
    """A view of a last dimension of size 2 as real and imaginary parts."""

def view_as_real(input: Tensor) -> Tensor:
    """A view with one more dimension, which holds each number's real and imaginary part."""

def view_copy(input: Tensor, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """A contiguous copy of the view that `view` gives."""

def vsplit(input: Tensor, indices_or_sections: builtins.int | Sequence[builtins.int]) -> tuple[Tensor, ...]:
    """`tensor_split` along the first dimension. Sections must divide it evenly."""

def vstack(tensors: Sequence[Tensor], *, out: Any = None) -> Tensor:
    """The tensors joined along the first dimension, with vectors as rows."""

def where(
    condition: Tensor,
    input: Tensor | dtypes.Number | None = None,
    other: Tensor | dtypes.Number | None = None,
    *,
    out: Any = None,
) -> Any:
    """`input` where `condition` holds, and `other` elsewhere. Alone, `condition` gives its true indices."""

def xlogy(input: Tensor | dtypes.Number, other: Tensor | dtypes.Number, *, out: Tensor | None = None) -> Tensor:
    """`input * log(other)`, and 0 where `input` is 0."""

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
