# Written by tools/stubs.py from the declarations. Do not edit.
# mypy: disable-error-code="override, misc, has-type"
import builtins
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, Unpack

import numpy as np

from mutagrad.core import devices, dtypes
from mutagrad.core.hooks import RemovableHandle
from mutagrad.core.node import Node
from mutagrad.core.tensor import Tensor
from mutagrad.ops.creation import Options
from mutagrad.ops.extremes import Results
from mutagrad.ops.generator import Generator
from mutagrad.ops.memory import UntypedStorage

class Methods:
    @property
    def H(self) -> Tensor:
        """The conjugate transpose of a matrix."""
    @property
    def T(self) -> Tensor:
        """A view with the dimensions reversed."""
    def __abs__(self) -> Tensor:
        """The magnitude."""
    def __add__(self, b: Any) -> Tensor: ...
    def __and__(self, b: Any) -> Tensor: ...
    def __array__(self, dtype: Any = None, copy: builtins.bool | None = None) -> np.ndarray: ...
    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: builtins.bool = False) -> Tensor: ...
    def __bool__(self) -> builtins.bool: ...
    def __complex__(self) -> builtins.complex: ...
    def __contains__(self, element: Any) -> builtins.bool: ...
    def __deepcopy__(self, memo: dict[builtins.int, Any]) -> Tensor: ...
    def __delitem__(self, key: Any) -> None: ...
    def __div__(self, b: Any) -> Tensor: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[builtins.int, builtins.int]: ...
    def __eq__(self, b: Any) -> Tensor: ...
    def __float__(self) -> builtins.float: ...
    def __floordiv__(self, b: Any) -> Tensor: ...
    def __format__(self, format_spec: str) -> str: ...
    def __ge__(self, b: Any) -> Tensor: ...
    def __getitem__(self, key: Any) -> Tensor: ...
    def __getstate__(self) -> Any:
        """The attributes that the user or a subclass added."""
    def __gt__(self, b: Any) -> Tensor: ...
    def __iadd__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __iand__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __idiv__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __ifloordiv__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __ilshift__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __imod__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __imul__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __index__(self) -> builtins.int: ...
    def __int__(self) -> builtins.int: ...
    def __invert__(self) -> Tensor: ...
    def __ior__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __ipow__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __irshift__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __isub__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __iter__(self) -> Iterator[Tensor]: ...
    def __itruediv__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __ixor__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __le__(self, b: Any) -> Tensor: ...
    def __lshift__(self, b: Any) -> Tensor: ...
    def __lt__(self, b: Any) -> Tensor: ...
    def __matmul__(self, other: Tensor) -> Tensor: ...
    def __mod__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __mul__(self, b: Any) -> Tensor: ...
    def __ne__(self, b: Any) -> Tensor: ...
    def __neg__(self) -> Tensor:
        """The negative of each element."""
    def __new__(cls, *args: Any, size: Sequence[builtins.int] | None = None, device: devices.DeviceLike = None) -> Self:
        """`Tensor(2, 3)` has that shape, and `Tensor([2, 3])` those values, in the default dtype."""
    def __or__(self, b: Any) -> Tensor: ...
    def __pos__(self) -> Tensor:
        """The tensor itself."""
    def __pow__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __radd__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rand__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rdiv__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __reduce__(self) -> str | tuple[Any, ...]: ...
    def __repr__(self) -> str: ...
    def __rfloordiv__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rlshift__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rmatmul__(self, other: Any) -> Tensor: ...
    def __rmod__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rmul__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __ror__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rpow__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rrshift__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rshift__(self, b: Any) -> Tensor: ...
    def __rsub__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rtruediv__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rxor__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __setitem__(self, key: Any, value: Tensor | dtypes.Number) -> None: ...
    def __setstate__(self, state: Any) -> None: ...
    def __sub__(self, b: Any) -> Tensor: ...
    def __truediv__(self, b: Any) -> Tensor: ...
    def __xor__(self, b: Any) -> Tensor: ...
    @property
    def _base(self) -> Tensor | None:
        """The tensor that this one is a view of, or None."""
    def _is_view(self) -> builtins.bool:
        """Whether this tensor is a view of another."""
    @staticmethod
    def _make_subclass(cls: builtins.type[Tensor], data: Tensor, require_grad: builtins.bool = False) -> Any:
        """The memory of `data` with no history, as an instance of `cls`."""
    def _store_result(self, result: Any, function: str) -> Any:
        """What `out=` does with a result, or with each of several."""
    def abs(self) -> Tensor:
        """The magnitude."""
    def abs_(self) -> Tensor:
        """`abs`, in place."""
    def absolute(self) -> Tensor:
        """The magnitude."""
    def absolute_(self) -> Tensor:
        """`abs`, in place."""
    def acos(self) -> Tensor:
        """The inverse cosine."""
    def acos_(self) -> Tensor:
        """`acos`, in place."""
    def acosh(self) -> Tensor:
        """The inverse of `cosh`."""
    def acosh_(self) -> Tensor:
        """`acosh`, in place."""
    def add(self, other: Tensor | dtypes.Number, *, alpha: dtypes.Number = 1) -> Tensor:
        """`input + alpha * other`."""
    def add_(self, other: Tensor | dtypes.Number, *, alpha: dtypes.Number = 1) -> Tensor:
        """`add`, in place."""
    def addbmm(self, batch1: Tensor, batch2: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1) -> Tensor:
        """`beta * input + alpha * bmm(batch1, batch2).sum(0)`."""
    def addbmm_(self, batch1: Tensor, batch2: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1) -> Tensor:
        """`addbmm`, in place."""
    def addcdiv(self, tensor1: Tensor, tensor2: Tensor, *, value: dtypes.Number = 1) -> Tensor:
        """`input + value * tensor1 / tensor2`."""
    def addcdiv_(self, tensor1: Tensor, tensor2: Tensor, *, value: dtypes.Number = 1) -> Tensor:
        """`addcdiv`, in place."""
    def addcmul(self, tensor1: Tensor, tensor2: Tensor, *, value: dtypes.Number = 1) -> Tensor:
        """`input + value * tensor1 * tensor2`."""
    def addcmul_(self, tensor1: Tensor, tensor2: Tensor, *, value: dtypes.Number = 1) -> Tensor:
        """`addcmul`, in place."""
    def addmm(self, mat1: Tensor, mat2: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1) -> Tensor:
        """`beta * input + alpha * (mat1 @ mat2)`. With a `beta` of 0, even a NaN in `input` is ignored."""
    def addmm_(self, mat1: Tensor, mat2: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1) -> Tensor:
        """`addmm`, in place."""
    def addmv(self, mat: Tensor, vec: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1) -> Tensor:
        """`beta * input + alpha * (mat @ vec)`."""
    def addmv_(self, mat: Tensor, vec: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1) -> Tensor:
        """`addmv`, in place."""
    def addr(self, vec1: Tensor, vec2: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1) -> Tensor:
        """`beta * input + alpha * outer(vec1, vec2)`."""
    def addr_(self, vec1: Tensor, vec2: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1) -> Tensor:
        """`addr`, in place."""
    def adjoint(self) -> Tensor:
        """The conjugate, with the last two dimensions swapped. Of a real tensor it is a view."""
    def all(self, dim: builtins.int | Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
        """Whether all elements are true, over the given dimensions or all."""
    def allclose(
        self, other: Tensor, rtol: builtins.float = ..., atol: builtins.float = ..., equal_nan: builtins.bool = False
    ) -> builtins.bool:
        """Whether `isclose` holds everywhere."""
    def amax(self, dim: builtins.int | Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
        """The largest values over dimensions. Ties share the gradient."""
    def amin(self, dim: builtins.int | Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
        """The smallest values over dimensions. Ties share the gradient."""
    def aminmax(self, *, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Results:
        """`amin` and `amax`, along a dimension or overall."""
    def angle(self) -> Tensor:
        """The angle in radians."""
    def any(self, dim: builtins.int | Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
        """Whether any element is true, over the given dimensions or all."""
    def arccos(self) -> Tensor:
        """The inverse cosine."""
    def arccos_(self) -> Tensor:
        """`acos`, in place."""
    def arccosh(self) -> Tensor:
        """The inverse of `cosh`."""
    def arccosh_(self) -> Tensor:
        """`acosh`, in place."""
    def arcsin(self) -> Tensor:
        """The inverse sine."""
    def arcsin_(self) -> Tensor:
        """`asin`, in place."""
    def arcsinh(self) -> Tensor:
        """The inverse of `sinh`."""
    def arcsinh_(self) -> Tensor:
        """`asinh`, in place."""
    def arctan(self) -> Tensor:
        """The inverse tangent."""
    def arctan2(self, other: Tensor | dtypes.Number) -> Tensor:
        """The angle of the point (`other`, `input`)."""
    def arctan2_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`atan2`, in place."""
    def arctan_(self) -> Tensor:
        """`atan`, in place."""
    def arctanh(self) -> Tensor:
        """The inverse of `tanh`."""
    def arctanh_(self) -> Tensor:
        """`atanh`, in place."""
    def argmax(self, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Tensor:
        """The index of the first largest element, along `dim` or overall."""
    def argmin(self, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Tensor:
        """The index of the first smallest element, along `dim` or overall."""
    def argsort(
        self, dim: builtins.int = -1, descending: builtins.bool = False, *, stable: builtins.bool = False
    ) -> Tensor:
        """The indices of `sort`."""
    def argwhere(self) -> Tensor:
        """The indices of the elements that are not zero, a row for each."""
    def as_strided(
        self, size: Sequence[builtins.int], stride: Sequence[builtins.int], storage_offset: builtins.int | None = None
    ) -> Tensor:
        """A view of the tensor's memory with any sizes and strides, counted in elements."""
    def as_strided_scatter(
        self,
        src: Tensor,
        size: Sequence[builtins.int],
        stride: Sequence[builtins.int],
        storage_offset: builtins.int | None = None,
    ) -> Tensor:
        """A copy with `src` where `as_strided` would read."""
    def as_subclass(self, cls: builtins.type[Tensor]) -> Any:
        """The same memory and history, as an instance of `cls`."""
    def asin(self) -> Tensor:
        """The inverse sine."""
    def asin_(self) -> Tensor:
        """`asin`, in place."""
    def asinh(self) -> Tensor:
        """The inverse of `sinh`."""
    def asinh_(self) -> Tensor:
        """`asinh`, in place."""
    def atan(self) -> Tensor:
        """The inverse tangent."""
    def atan2(self, other: Tensor | dtypes.Number) -> Tensor:
        """The angle of the point (`other`, `input`)."""
    def atan2_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`atan2`, in place."""
    def atan_(self) -> Tensor:
        """`atan`, in place."""
    def atanh(self) -> Tensor:
        """The inverse of `tanh`."""
    def atanh_(self) -> Tensor:
        """`atanh`, in place."""
    def backward(
        self,
        gradient: Tensor | None = None,
        retain_graph: builtins.bool | None = None,
        create_graph: builtins.bool = False,
        inputs: Tensor | Sequence[Tensor] | None = None,
    ) -> None:
        """Add this tensor's gradient into the `.grad` of every leaf. See `autograd.backward`."""
    def baddbmm(self, batch1: Tensor, batch2: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1) -> Tensor:
        """`beta * input + alpha * bmm(batch1, batch2)`."""
    def baddbmm_(self, batch1: Tensor, batch2: Tensor, *, beta: dtypes.Number = 1, alpha: dtypes.Number = 1) -> Tensor:
        """`baddbmm`, in place."""
    def bernoulli(self, p: builtins.float | None = None, *, generator: Generator | None = None) -> Tensor:
        """1 with the probability that each element gives, or with probability `p`, and else 0."""
    def bernoulli_(self, p: builtins.float | Tensor = ..., *, generator: Generator | None = None) -> Tensor:
        """Fill with 1 with probability `p`, and else with 0."""
    def bfloat16(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor as bfloat16."""
    def bincount(self, weights: Tensor | None = None, minlength: builtins.int = 0) -> Tensor:
        """How often each of 0, 1, 2, ... occurs, or the total of its weights."""
    def bitwise_and(self, other: Tensor | dtypes.Number) -> Tensor:
        """The and of each pair of bits."""
    def bitwise_and_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`bitwise_and`, in place."""
    def bitwise_left_shift(self, other: Tensor | dtypes.Number) -> Tensor:
        """The bits moved left."""
    def bitwise_left_shift_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`bitwise_left_shift`, in place."""
    def bitwise_not(self) -> Tensor:
        """Each bit flipped."""
    def bitwise_not_(self) -> Tensor:
        """`bitwise_not`, in place."""
    def bitwise_or(self, other: Tensor | dtypes.Number) -> Tensor:
        """The or of each pair of bits."""
    def bitwise_or_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`bitwise_or`, in place."""
    def bitwise_right_shift(self, other: Tensor | dtypes.Number) -> Tensor:
        """The bits moved right."""
    def bitwise_right_shift_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`bitwise_right_shift`, in place."""
    def bitwise_xor(self, other: Tensor | dtypes.Number) -> Tensor:
        """The xor of each pair of bits."""
    def bitwise_xor_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`bitwise_xor`, in place."""
    def bmm(self, mat2: Tensor) -> Tensor:
        """The products of two equally long batches of matrices."""
    def bool(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor as bool."""
    def broadcast_to(self, size: Sequence[builtins.int]) -> Tensor:
        """`expand`, with the sizes as one sequence."""
    def byte(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor as uint8."""
    def cauchy_(
        self, median: builtins.float = 0, sigma: builtins.float = 1, *, generator: Generator | None = None
    ) -> Tensor:
        """Fill with values from the Cauchy distribution."""
    def cdouble(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor as complex128."""
    def ceil(self) -> Tensor:
        """Each element rounded up."""
    def ceil_(self) -> Tensor:
        """`ceil`, in place."""
    def cfloat(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor as complex64."""
    def char(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor as int8."""
    def cholesky(self, upper: builtins.bool = False) -> Tensor:
        """The Cholesky factor of each positive-definite matrix."""
    def cholesky_inverse(self, upper: builtins.bool = False) -> Tensor:
        """The inverse of a matrix, given its Cholesky factor."""
    def cholesky_solve(self, input2: Tensor, upper: builtins.bool = False) -> Tensor:
        """The solution of `A @ X = input`, given the Cholesky factor `input2` of A."""
    def chunk(self, chunks: builtins.int, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Views of at most `chunks` equal pieces of a dimension, the last perhaps smaller."""
    def clamp(self, min: Tensor | dtypes.Number | None = None, max: Tensor | dtypes.Number | None = None) -> Tensor:
        """Each element brought within the bounds."""
    def clamp_(self, min: Tensor | dtypes.Number | None = None, max: Tensor | dtypes.Number | None = None) -> Tensor:
        """`clamp`, in place."""
    def clamp_max(self, max: Tensor | dtypes.Number) -> Tensor:
        """Each element lowered to at most `max`."""
    def clamp_max_(self, max: Tensor | dtypes.Number) -> Tensor:
        """`clamp_max`, in place."""
    def clamp_min(self, min: Tensor | dtypes.Number) -> Tensor:
        """Each element raised to at least `min`."""
    def clamp_min_(self, min: Tensor | dtypes.Number) -> Tensor:
        """`clamp_min`, in place."""
    def clip(self, min: Tensor | dtypes.Number | None = None, max: Tensor | dtypes.Number | None = None) -> Tensor:
        """Each element brought within the bounds."""
    def clip_(self, min: Tensor | dtypes.Number | None = None, max: Tensor | dtypes.Number | None = None) -> Tensor:
        """`clamp`, in place."""
    def clone(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """A copy, through which gradients flow."""
    def conj(self) -> Tensor:
        """The complex conjugate, as a copy. A real tensor is returned as it is."""
    def conj_physical(self) -> Tensor:
        """The complex conjugate, as a copy. A real tensor is returned as it is."""
    def conj_physical_(self) -> Tensor:
        """`conj`, in place."""
    def contiguous(self, memory_format: devices.memory_format = ...) -> Tensor:
        """The tensor itself if it is contiguous, and else a copy that is."""
    def copy_(self, other: Tensor | dtypes.Number, non_blocking: builtins.bool = False) -> Tensor:
        """Store `other`, broadcast to this tensor's shape and converted to its dtype."""
    def copysign(self, other: Tensor | dtypes.Number) -> Tensor:
        """The magnitude of `input` with the sign of `other`."""
    def copysign_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`copysign`, in place."""
    def corrcoef(self) -> Tensor:
        """The Pearson correlations of the rows."""
    def cos(self) -> Tensor:
        """The cosine."""
    def cos_(self) -> Tensor:
        """`cos`, in place."""
    def cosh(self) -> Tensor:
        """The hyperbolic cosine."""
    def cosh_(self) -> Tensor:
        """`cosh`, in place."""
    def count_nonzero(self, dim: builtins.int | Sequence[builtins.int] | None = None) -> Tensor:
        """How many elements are not zero, over the given dimensions or all."""
    def cov(
        self, *, correction: builtins.int = 1, fweights: Tensor | None = None, aweights: Tensor | None = None
    ) -> Tensor:
        """The covariances of the rows. Each column is an observation, made `fweights` times and worth `aweights`."""
    def cpu(self, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor in the CPU's memory."""
    def cross(self, other: Tensor, dim: builtins.int | None = None) -> Tensor:
        """The cross products along `dim`, by default the first dimension of size 3."""
    def cuda(self, device: devices.DeviceLike = None, non_blocking: builtins.bool = False) -> Tensor:
        """The tensor on a GPU, which is an error: mutagrad runs on the CPU."""
    def cummax(self, dim: builtins.int) -> Results:
        """The largest value so far along a dimension, and the last index that has it."""
    def cummin(self, dim: builtins.int) -> Results:
        """The smallest value so far along a dimension, and the last index that has it."""
    def cumprod(self, dim: builtins.int, *, dtype: dtypes.dtype | None = None) -> Tensor:
        """The running product along a dimension."""
    def cumprod_(self, dim: builtins.int, *, dtype: dtypes.dtype | None = None) -> Tensor:
        """`cumprod`, in place."""
    def cumsum(self, dim: builtins.int, *, dtype: dtypes.dtype | None = None) -> Tensor:
        """The running sum along a dimension."""
    def cumsum_(self, dim: builtins.int, *, dtype: dtypes.dtype | None = None) -> Tensor:
        """`cumsum`, in place."""
    @property
    def data(self) -> Tensor:
        """A tensor with the same memory, no history, and a version counter of its own."""
    @data.setter
    def data(self, value: Tensor) -> None: ...
    def deg2rad(self) -> Tensor:
        """Degrees as radians."""
    def deg2rad_(self) -> Tensor:
        """`deg2rad`, in place."""
    def dense_dim(self) -> builtins.int:
        """How many trailing dimensions are dense."""
    def det(self) -> Tensor:
        """The determinant of each matrix."""
    def detach(self) -> Tensor:
        """A tensor with the same memory and version counter, and no history."""
    def detach_(self) -> Tensor:
        """Drop this tensor's history, making it a leaf that does not require grad."""
    def diag(self, diagonal: builtins.int = 0) -> Tensor:
        """The matrix with a vector on a diagonal, or that diagonal of a matrix."""
    def diag_embed(self, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1) -> Tensor:
        """Matrices, in the dimensions `dim1` and `dim2`, that have the last dimension on a diagonal."""
    def diagflat(self, offset: builtins.int = 0) -> Tensor:
        """The matrix with all the elements on a diagonal."""
    def diagonal(self, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1) -> Tensor:
        """A view of a diagonal of two dimensions, which becomes the last."""
    def diagonal_scatter(
        self, src: Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1
    ) -> Tensor:
        """A copy with `src` where `diagonal` would read."""
    def diff(
        self, n: builtins.int = 1, dim: builtins.int = -1, prepend: Tensor | None = None, append: Tensor | None = None
    ) -> Tensor:
        """Each element minus the one before it, `n` times over, after joining `prepend` and `append`."""
    def digamma(self) -> Tensor:
        """The derivative of `lgamma`."""
    def digamma_(self) -> Tensor:
        """`digamma`, in place."""
    def dist(self, other: Tensor, p: builtins.float = 2) -> Tensor:
        """The p-norm of the difference."""
    def div(self, other: Tensor | dtypes.Number, *, rounding_mode: str | None = None) -> Tensor:
        """The quotient: exact, or rounded as "floor" or "trunc" says."""
    def div_(self, other: Tensor | dtypes.Number, *, rounding_mode: str | None = None) -> Tensor:
        """`div`, in place."""
    def divide(self, other: Tensor | dtypes.Number, *, rounding_mode: str | None = None) -> Tensor:
        """The quotient: exact, or rounded as "floor" or "trunc" says."""
    def divide_(self, other: Tensor | dtypes.Number, *, rounding_mode: str | None = None) -> Tensor:
        """`div`, in place."""
    def dot(self, tensor: Tensor) -> Tensor:
        """The inner product of two vectors, with no conjugation."""
    def double(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor as float64."""
    def dsplit(self, indices_or_sections: builtins.int | Sequence[builtins.int]) -> tuple[Tensor, ...]:
        """`tensor_split` along the third dimension. Sections must divide it evenly."""
    def element_size(self) -> builtins.int:
        """The bytes that one element takes."""
    def eq(self, other: Tensor | dtypes.Number) -> Tensor:
        """Where `input` is equal to `other`."""
    def eq_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`eq`, in place."""
    def equal(self, other: Tensor) -> builtins.bool:
        """Whether two tensors have the same shape and elements."""
    def erf(self) -> Tensor:
        """The error function."""
    def erf_(self) -> Tensor:
        """`erf`, in place."""
    def erfc(self) -> Tensor:
        """`1 - erf(x)`."""
    def erfc_(self) -> Tensor:
        """`erfc`, in place."""
    def erfinv(self) -> Tensor:
        """The inverse of the error function."""
    def erfinv_(self) -> Tensor:
        """`erfinv`, in place."""
    def exp(self) -> Tensor:
        """e to the power of each element."""
    def exp2(self) -> Tensor:
        """2 to the power of each element."""
    def exp2_(self) -> Tensor:
        """`exp2`, in place."""
    def exp_(self) -> Tensor:
        """`exp`, in place."""
    def expand(
        self, *sizes: builtins.int | Sequence[builtins.int], size: builtins.int | Sequence[builtins.int] | None = None
    ) -> Tensor:
        """A view that repeats dimensions of size 1, without copying. -1 keeps a dimension as it is."""
    def expand_as(self, other: Tensor) -> Tensor:
        """`expand`, to the shape of `other`."""
    def expm1(self) -> Tensor:
        """`exp(x) - 1`, accurate near 0."""
    def expm1_(self) -> Tensor:
        """`expm1`, in place."""
    def exponential_(self, lambd: builtins.float = 1, *, generator: Generator | None = None) -> Tensor:
        """Fill with exponentially distributed values of rate `lambd`."""
    def fill_(self, value: Tensor | dtypes.Number) -> Tensor:
        """Store one value in every element."""
    def fill_diagonal_(self, fill_value: dtypes.Number, wrap: builtins.bool = False) -> Tensor:
        """Store a number on the main diagonal. With `wrap`, a tall matrix starts it again after skipping a row."""
    def fix(self) -> Tensor:
        """Each element rounded towards 0."""
    def fix_(self) -> Tensor:
        """`trunc`, in place."""
    def flatten(self, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> Tensor:
        """The dimensions from `start_dim` to `end_dim` merged into one."""
    def flip(self, *order: builtins.int | Sequence[builtins.int], dims: Sequence[builtins.int] | None = None) -> Tensor:
        """A copy with the order along the given dimensions reversed."""
    def fliplr(self) -> Tensor:
        """A copy with the second dimension reversed."""
    def flipud(self) -> Tensor:
        """A copy with the first dimension reversed."""
    def float(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor as float32."""
    def float_power(self, exponent: Tensor | dtypes.Number) -> Tensor:
        """`pow`, in double precision."""
    def float_power_(self, exponent: Tensor | dtypes.Number) -> Tensor:
        """`float_power`, in place."""
    def floor(self) -> Tensor:
        """Each element rounded down."""
    def floor_(self) -> Tensor:
        """`floor`, in place."""
    def floor_divide(self, other: Tensor | dtypes.Number) -> Tensor:
        """The quotient, rounded down."""
    def floor_divide_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`floor_divide`, in place."""
    def fmax(self, other: Tensor | dtypes.Number) -> Tensor:
        """The larger of each pair, or the one that is not NaN."""
    def fmin(self, other: Tensor | dtypes.Number) -> Tensor:
        """The smaller of each pair, or the one that is not NaN."""
    def fmod(self, other: Tensor | dtypes.Number) -> Tensor:
        """The remainder, with the sign of `input`."""
    def fmod_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`fmod`, in place."""
    def frac(self) -> Tensor:
        """The fractional part, with its sign."""
    def frac_(self) -> Tensor:
        """`frac`, in place."""
    def frexp(self) -> tuple[Tensor, ...]:
        """The `mantissa`, of a size in [0.5, 1), and the `exponent` for which `mantissa * 2**exponent` is the input."""
    def gather(self, dim: builtins.int, index: Tensor, *, sparse_grad: builtins.bool = False) -> Tensor:
        """For each position in `index`, the element of `input` at the same position but for `dim`, which it gives."""
    def gcd(self, other: Tensor | dtypes.Number) -> Tensor:
        """The greatest common divisor."""
    def gcd_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`gcd`, in place."""
    def ge(self, other: Tensor | dtypes.Number) -> Tensor:
        """Where `input` is at least `other`."""
    def ge_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`ge`, in place."""
    def geometric_(self, p: builtins.float, *, generator: Generator | None = None) -> Tensor:
        """Fill with the number of trials up to and including the first success, whose probability is `p`."""
    def geqrf(self) -> Results:
        """The QR decomposition as LAPACK stores it: R above the Householder vectors, and their scales."""
    def ger(self, vec2: Tensor) -> Tensor:
        """The outer product of two vectors."""
    def get_device(self) -> builtins.int:
        """The index of the tensor's device, which is -1 for the CPU."""
    @property
    def grad(self) -> Tensor | None:
        """The gradient that backward has added up, for a leaf or after `retain_grad()`."""
    @grad.setter
    def grad(self, value: Tensor | None) -> None: ...
    @property
    def grad_dtype(self) -> dtypes.dtype | None:
        """The dtype of `.grad`: at first the tensor's own. None allows any."""
    @grad_dtype.setter
    def grad_dtype(self, value: dtypes.dtype | None) -> None: ...
    @property
    def grad_fn(self) -> Node | None:
        """The node that made this tensor, or None for a leaf."""
    def greater(self, other: Tensor | dtypes.Number) -> Tensor:
        """Where `input` is greater than `other`."""
    def greater_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`gt`, in place."""
    def greater_equal(self, other: Tensor | dtypes.Number) -> Tensor:
        """Where `input` is at least `other`."""
    def greater_equal_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`ge`, in place."""
    def gt(self, other: Tensor | dtypes.Number) -> Tensor:
        """Where `input` is greater than `other`."""
    def gt_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`gt`, in place."""
    def half(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor as float16."""
    def hardshrink(self, lambd: builtins.float = ...) -> Tensor:
        """0 within `lambd` of 0, and `x` elsewhere."""
    def heaviside(self, values: Tensor) -> Tensor:
        """0 below zero, 1 above it, and `values` at it."""
    def heaviside_(self, values: Tensor) -> Tensor:
        """`heaviside`, in place."""
    def histc(self, bins: builtins.int = 100, min: dtypes.Number = 0, max: dtypes.Number = 0) -> Tensor:
        """The counts in equal bins from `min` to `max`. If those are equal, the data's own range is used."""
    def histogram(
        self,
        bins: builtins.int | Tensor = 100,
        *,
        range: Sequence[builtins.float] | None = None,
        weight: Tensor | None = None,
        density: builtins.bool = False,
    ) -> Results:
        """The counts, weights or density in each bin, and the bins' edges. `bins` is their number, or those edges."""
    def hsplit(self, indices_or_sections: builtins.int | Sequence[builtins.int]) -> tuple[Tensor, ...]:
        """`tensor_split` along the second dimension, or a vector's only one. Sections must divide it evenly."""
    def hypot(self, other: Tensor | dtypes.Number) -> Tensor:
        """`sqrt(input**2 + other**2)`."""
    def hypot_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`hypot`, in place."""
    def i0(self) -> Tensor:
        """The modified Bessel function of the first kind, of order 0."""
    def i0_(self) -> Tensor:
        """`i0`, in place."""
    def igamma(self, other: Tensor | dtypes.Number) -> Tensor:
        """The regularised lower incomplete gamma function."""
    def igamma_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`igamma`, in place."""
    def igammac(self, other: Tensor | dtypes.Number) -> Tensor:
        """`1 - igamma(input, other)`."""
    def igammac_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`igammac`, in place."""
    @property
    def imag(self) -> Tensor:
        """A view of the imaginary parts."""
    @imag.setter
    def imag(self, value: Tensor) -> None: ...
    def index_add(self, dim: builtins.int, index: Tensor, source: Tensor, *, alpha: dtypes.Number = 1) -> Tensor:
        """A copy with the slices of `alpha * source` added at `index` along a dimension."""
    def index_add_(self, dim: builtins.int, index: Tensor, source: Tensor, *, alpha: dtypes.Number = 1) -> Tensor:
        """`index_add`, in place."""
    def index_copy(self, dim: builtins.int, index: Tensor, source: Tensor) -> Tensor:
        """A copy with the slices of `source` stored at `index` along a dimension."""
    def index_copy_(self, dim: builtins.int, index: Tensor, source: Tensor) -> Tensor:
        """`index_copy`, in place."""
    def index_fill(self, dim: builtins.int, index: Tensor, value: Tensor | dtypes.Number) -> Tensor:
        """A copy with `value` in the slices at `index` along a dimension."""
    def index_fill_(self, dim: builtins.int, index: Tensor, value: Tensor | dtypes.Number) -> Tensor:
        """`index_fill`, in place."""
    def index_put(self, indices: Sequence[Tensor | None], values: Tensor, accumulate: builtins.bool = False) -> Tensor:
        """A copy with `values` stored at `indices`, or added there. Of repeated stores, the last one counts."""
    def index_put_(self, indices: Sequence[Tensor | None], values: Tensor, accumulate: builtins.bool = False) -> Tensor:
        """`index_put`, in place."""
    def index_reduce(
        self, dim: builtins.int, index: Tensor, source: Tensor, reduce: str, *, include_self: builtins.bool = True
    ) -> Tensor:
        """A copy with the slices of `source` combined at `index`, by "prod", "mean", "amax" or "amin"."""
    def index_reduce_(
        self, dim: builtins.int, index: Tensor, source: Tensor, reduce: str, *, include_self: builtins.bool = True
    ) -> Tensor:
        """`index_reduce`, in place."""
    def index_select(self, dim: builtins.int, index: Tensor) -> Tensor:
        """The slices at `index` along a dimension."""
    def inner(self, other: Tensor) -> Tensor:
        """The sums of products over the last dimensions, for every pair of rows."""
    def int(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor as int32."""
    def inverse(self) -> Tensor:
        """The inverse of each matrix."""
    def is_complex(self) -> builtins.bool:
        """Whether the dtype is a complex one."""
    def is_conj(self) -> builtins.bool:
        """False: conjugation and negation are never left pending."""
    def is_contiguous(self, memory_format: devices.memory_format = ...) -> builtins.bool:
        """Whether the elements lie in memory without gaps, in the given order."""
    @property
    def is_cpu(self) -> builtins.bool:
        """Whether the tensor's device is of the type 'cpu'."""
    @property
    def is_cuda(self) -> builtins.bool:
        """Whether the tensor's device is of the type 'cuda'."""
    def is_floating_point(self) -> builtins.bool:
        """Whether the dtype is a real floating-point one."""
    def is_inference(self) -> builtins.bool:
        """Whether the tensor was made under `inference_mode`."""
    @property
    def is_leaf(self) -> builtins.bool:
        """Whether the tensor has no history."""
    @property
    def is_meta(self) -> builtins.bool:
        """Whether the tensor's device is of the type 'meta'."""
    @property
    def is_mps(self) -> builtins.bool:
        """Whether the tensor's device is of the type 'mps'."""
    def is_neg(self) -> builtins.bool:
        """False: conjugation and negation are never left pending."""
    def is_pinned(self, device: devices.DeviceLike = None) -> builtins.bool:
        """False: memory is never pinned."""
    @property
    def is_quantized(self) -> builtins.bool:
        """Whether it holds quantized values. None does."""
    def is_same_size(self, other: Tensor) -> builtins.bool:
        """Whether the shapes are equal."""
    def is_set_to(self, tensor: Tensor) -> builtins.bool:
        """Whether both show the same memory in the same way."""
    def is_signed(self) -> builtins.bool:
        """Whether the dtype has negative values."""
    @property
    def is_sparse(self) -> builtins.bool:
        """Whether the tensor stores only its nonzero elements."""
    @property
    def is_xpu(self) -> builtins.bool:
        """Whether the tensor's device is of the type 'xpu'."""
    def isclose(
        self, other: Tensor, rtol: builtins.float = ..., atol: builtins.float = ..., equal_nan: builtins.bool = False
    ) -> Tensor:
        """Where `abs(input - other) <= atol + rtol * abs(other)`."""
    def isfinite(self) -> Tensor:
        """Where the elements are neither NaN nor infinite."""
    def isinf(self) -> Tensor:
        """Where the elements are infinite."""
    def isnan(self) -> Tensor:
        """Where the elements are NaN."""
    def isneginf(self) -> Tensor:
        """Where the elements are negative infinity."""
    def isposinf(self) -> Tensor:
        """Where the elements are positive infinity."""
    def isreal(self) -> Tensor:
        """Where the imaginary part is 0."""
    def istft(
        self,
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
    def item(self) -> Any:
        """The one element, as a Python number."""
    @property
    def itemsize(self) -> builtins.int:
        """The bytes that one element takes."""
    def kron(self, other: Tensor) -> Tensor:
        """The Kronecker product."""
    def kthvalue(self, k: builtins.int, dim: builtins.int = -1, keepdim: builtins.bool = False) -> Results:
        """The `k`-th smallest value along a dimension, counting from 1, and its index."""
    def lcm(self, other: Tensor | dtypes.Number) -> Tensor:
        """The least common multiple."""
    def lcm_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`lcm`, in place."""
    def ldexp(self, other: Tensor | dtypes.Number) -> Tensor:
        """`input * 2**other`."""
    def ldexp_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`ldexp`, in place."""
    def le(self, other: Tensor | dtypes.Number) -> Tensor:
        """Where `input` is at most `other`."""
    def le_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`le`, in place."""
    def lerp(self, end: Tensor, weight: Tensor | dtypes.Number) -> Tensor:
        """`input + weight * (end - input)`."""
    def lerp_(self, end: Tensor, weight: Tensor | dtypes.Number) -> Tensor:
        """`lerp`, in place."""
    def less(self, other: Tensor | dtypes.Number) -> Tensor:
        """Where `input` is less than `other`."""
    def less_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`lt`, in place."""
    def less_equal(self, other: Tensor | dtypes.Number) -> Tensor:
        """Where `input` is at most `other`."""
    def less_equal_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`le`, in place."""
    def lgamma(self) -> Tensor:
        """The logarithm of the gamma function's size."""
    def lgamma_(self) -> Tensor:
        """`lgamma`, in place."""
    def log(self) -> Tensor:
        """The natural logarithm."""
    def log10(self) -> Tensor:
        """The logarithm to base 10."""
    def log10_(self) -> Tensor:
        """`log10`, in place."""
    def log1p(self) -> Tensor:
        """`log(1 + x)`, accurate near 0."""
    def log1p_(self) -> Tensor:
        """`log1p`, in place."""
    def log2(self) -> Tensor:
        """The logarithm to base 2."""
    def log2_(self) -> Tensor:
        """`log2`, in place."""
    def log_(self) -> Tensor:
        """`log`, in place."""
    def log_normal_(
        self, mean: builtins.float = 1, std: builtins.float = 2, *, generator: Generator | None = None
    ) -> Tensor:
        """Fill with values whose logarithm is normal, with this mean and deviation."""
    def log_softmax(self, dim: builtins.int, dtype: dtypes.dtype | None = None) -> Tensor:
        """The logarithm of `softmax`, without underflow."""
    def logaddexp(self, other: Tensor | dtypes.Number) -> Tensor:
        """`log(exp(input) + exp(other))`, without overflow."""
    def logaddexp2(self, other: Tensor | dtypes.Number) -> Tensor:
        """`log2(2**input + 2**other)`, without overflow."""
    def logcumsumexp(self, dim: builtins.int) -> Tensor:
        """`log(exp(x).cumsum(dim))`, without overflow."""
    def logdet(self) -> Tensor:
        """The logarithm of the determinant: NaN where a real one is negative."""
    def logical_and(self, other: Tensor | dtypes.Number) -> Tensor:
        """The logical and."""
    def logical_and_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`logical_and`, in place."""
    def logical_not(self) -> Tensor:
        """Where the elements are zero."""
    def logical_not_(self) -> Tensor:
        """`logical_not`, in place."""
    def logical_or(self, other: Tensor | dtypes.Number) -> Tensor:
        """The logical or."""
    def logical_or_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`logical_or`, in place."""
    def logical_xor(self, other: Tensor | dtypes.Number) -> Tensor:
        """The logical xor."""
    def logical_xor_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`logical_xor`, in place."""
    def logit(self, eps: builtins.float | None = None) -> Tensor:
        """`log(x / (1 - x))`, the inverse of `sigmoid`. With `eps`, `x` is first kept that far from 0 and 1."""
    def logit_(self, eps: builtins.float | None = None) -> Tensor:
        """`logit`, in place."""
    def logsumexp(self, dim: builtins.int | Sequence[builtins.int] | None, keepdim: builtins.bool = False) -> Tensor:
        """`log(exp(x).sum(dim))`, without overflow."""
    def long(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor as int64."""
    def lt(self, other: Tensor | dtypes.Number) -> Tensor:
        """Where `input` is less than `other`."""
    def lt_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`lt`, in place."""
    def lu(self, pivot: builtins.bool = True, get_infos: builtins.bool = False) -> tuple[Tensor, ...]:
        """The packed LU factors and their pivots, and LAPACK's status if asked."""
    def lu_solve(self, LU_data: Tensor, LU_pivots: Tensor) -> Tensor:
        """The solution of `A @ X = input`, given the results of `linalg.lu_factor(A)`."""
    @property
    def mH(self) -> Tensor:
        """`adjoint()`."""
    @property
    def mT(self) -> Tensor:
        """A view with the last two dimensions swapped."""
    def masked_fill(self, mask: Tensor, value: Tensor | dtypes.Number) -> Tensor:
        """A copy with `value` wherever `mask` is true."""
    def masked_fill_(self, mask: Tensor, value: Tensor | dtypes.Number) -> Tensor:
        """`masked_fill`, in place."""
    def masked_scatter(self, mask: Tensor, source: Tensor) -> Tensor:
        """A copy with the first elements of `source` stored, in order, where `mask` is true."""
    def masked_scatter_(self, mask: Tensor, source: Tensor) -> Tensor:
        """`masked_scatter`, in place."""
    def masked_select(self, mask: Tensor) -> Tensor:
        """The elements where `mask` is true, in one dimension."""
    def matmul(self, other: Tensor) -> Tensor:
        """The product of vectors, matrices or broadcast batches of matrices."""
    def matrix_exp(self) -> Tensor:
        """The matrix exponential."""
    def matrix_power(self, n: builtins.int) -> Tensor:
        """Each matrix to an integer power."""
    def max(
        self, dim: builtins.int | Tensor | None = None, keepdim: builtins.bool = False, *, other: Tensor | None = None
    ) -> Any:
        """The largest element; along `dim`, values and indices; with a tensor, `maximum`."""
    def maximum(self, other: Tensor | dtypes.Number) -> Tensor:
        """The larger of each pair. A tie shares the gradient."""
    def mean(
        self,
        dim: builtins.int | Sequence[builtins.int] | None = None,
        keepdim: builtins.bool = False,
        *,
        dtype: dtypes.dtype | None = None,
    ) -> Tensor:
        """The mean over the given dimensions, or all."""
    def median(self, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Any:
        """The lower middle value; along `dim`, values and indices. Any NaN makes it NaN."""
    def min(
        self, dim: builtins.int | Tensor | None = None, keepdim: builtins.bool = False, *, other: Tensor | None = None
    ) -> Any:
        """The smallest element; along `dim`, values and indices; with a tensor, `minimum`."""
    def minimum(self, other: Tensor | dtypes.Number) -> Tensor:
        """The smaller of each pair. A tie shares the gradient."""
    def mm(self, mat2: Tensor) -> Tensor:
        """The product of two matrices."""
    def mode(self, dim: builtins.int = -1, keepdim: builtins.bool = False) -> Results:
        """The smallest of the commonest values along a dimension, and the last index that has it."""
    def moveaxis(
        self, source: builtins.int | Sequence[builtins.int], destination: builtins.int | Sequence[builtins.int]
    ) -> Tensor:
        """A view with the dimensions `source` at the places `destination`."""
    def movedim(
        self, source: builtins.int | Sequence[builtins.int], destination: builtins.int | Sequence[builtins.int]
    ) -> Tensor:
        """A view with the dimensions `source` at the places `destination`."""
    def msort(self) -> Tensor:
        """The values in order along the first dimension."""
    def mul(self, other: Tensor | dtypes.Number) -> Tensor:
        """The product of each pair of elements."""
    def mul_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`mul`, in place."""
    def multinomial(
        self, num_samples: builtins.int, replacement: builtins.bool = False, *, generator: Generator | None = None
    ) -> Tensor:
        """Indices into each row of `input`, drawn with probabilities in proportion to its elements."""
    def multiply(self, other: Tensor | dtypes.Number) -> Tensor:
        """The product of each pair of elements."""
    def multiply_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`mul`, in place."""
    def mv(self, vec: Tensor) -> Tensor:
        """The product of a matrix and a vector."""
    def mvlgamma(self, p: builtins.int) -> Tensor:
        """The logarithm of the multivariate gamma function of dimension `p`."""
    def mvlgamma_(self, p: builtins.int) -> Tensor:
        """`mvlgamma`, in place."""
    def nan_to_num(
        self,
        nan: builtins.float | None = ...,
        posinf: builtins.float | None = None,
        neginf: builtins.float | None = None,
    ) -> Tensor:
        """A copy with NaN and the infinities replaced: by default with 0 and the dtype's extremes."""
    def nan_to_num_(
        self,
        nan: builtins.float | None = ...,
        posinf: builtins.float | None = None,
        neginf: builtins.float | None = None,
    ) -> Tensor:
        """`nan_to_num`, in place."""
    def nanmean(
        self,
        dim: builtins.int | Sequence[builtins.int] | None = None,
        keepdim: builtins.bool = False,
        *,
        dtype: dtypes.dtype | None = None,
    ) -> Tensor:
        """`mean` of the elements that are not NaN."""
    def nanmedian(self, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Any:
        """`median` of the elements that are not NaN."""
    def nanquantile(
        self,
        q: builtins.float | Tensor,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        interpolation: str = "linear",
    ) -> Tensor:
        """`quantile` of the elements that are not NaN."""
    def nansum(
        self,
        dim: builtins.int | Sequence[builtins.int] | None = None,
        keepdim: builtins.bool = False,
        *,
        dtype: dtypes.dtype | None = None,
    ) -> Tensor:
        """`sum` of the elements that are not NaN."""
    def narrow(self, dim: builtins.int, start: builtins.int, length: builtins.int) -> Tensor:
        """The view of `length` indices of a dimension, from `start`."""
    def narrow_copy(self, *args: Any, **keywords: Any) -> Any:
        """A contiguous copy of the view that `narrow` gives."""
    @property
    def nbytes(self) -> builtins.int:
        """The bytes that all the elements would take, laid out densely."""
    def ne(self, other: Tensor | dtypes.Number) -> Tensor:
        """Where `input` is not equal to `other`."""
    def ne_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`ne`, in place."""
    def neg(self) -> Tensor:
        """The negative of each element."""
    def neg_(self) -> Tensor:
        """`neg`, in place."""
    def negative(self) -> Tensor:
        """The negative of each element."""
    def negative_(self) -> Tensor:
        """`neg`, in place."""
    def nelement(self) -> builtins.int:
        """The number of elements."""
    def new(self, *args: Any, device: devices.DeviceLike = None) -> Tensor:
        """As `Tensor(...)`, with this one's dtype."""
    def new_empty(
        self,
        *sizes: builtins.int | Sequence[builtins.int],
        size: Sequence[builtins.int] | None = None,
        **options: Unpack[Options],
    ) -> Tensor:
        """A tensor of unspecified values, with this one's dtype."""
    def new_empty_strided(
        self, size: Sequence[builtins.int], stride: Sequence[builtins.int], **options: Unpack[Options]
    ) -> Tensor:
        """`empty_strided`, with this one's dtype."""
    def new_full(self, size: Sequence[builtins.int], fill_value: dtypes.Number, **options: Unpack[Options]) -> Tensor:
        """A tensor of one value, with this one's dtype."""
    def new_ones(
        self,
        *sizes: builtins.int | Sequence[builtins.int],
        size: Sequence[builtins.int] | None = None,
        **options: Unpack[Options],
    ) -> Tensor:
        """A tensor of ones, with this one's dtype."""
    def new_tensor(self, data: Any, **options: Unpack[Options]) -> Tensor:
        """`tensor`, with this one's dtype."""
    def new_zeros(
        self,
        *sizes: builtins.int | Sequence[builtins.int],
        size: Sequence[builtins.int] | None = None,
        **options: Unpack[Options],
    ) -> Tensor:
        """A tensor of zeros, with this one's dtype."""
    def nextafter(self, other: Tensor | dtypes.Number) -> Tensor:
        """The next number after `input` that the dtype holds, towards `other`."""
    def nextafter_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`nextafter`, in place."""
    def nonzero(self, *, as_tuple: builtins.bool = False) -> Any:
        """The indices of the elements that are not zero: a row for each, or with `as_tuple` a tensor for each dimension."""
    def norm(
        self,
        p: builtins.float | str | None = "fro",
        dim: builtins.int | Sequence[builtins.int] | None = None,
        keepdim: builtins.bool = False,
        dtype: dtypes.dtype | None = None,
    ) -> Tensor:
        """The vector p-norm over the given dimensions, or all. "fro" is the 2-norm, and "nuc" a matrix's nuclear norm."""
    def normal_(
        self, mean: builtins.float = 0, std: builtins.float = 1, *, generator: Generator | None = None
    ) -> Tensor:
        """Fill with normally distributed values."""
    def not_equal(self, other: Tensor | dtypes.Number) -> Tensor:
        """Where `input` is not equal to `other`."""
    def not_equal_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`ne`, in place."""
    def numel(self) -> builtins.int:
        """The number of elements."""
    def numpy(self, *, force: builtins.bool = False) -> np.ndarray:
        """An array that shares the tensor's memory. With `force`, also if it requires grad."""
    def orgqr(self, input2: Tensor) -> Tensor:
        """The Q that the results of `geqrf` stand for."""
    def ormqr(
        self, input2: Tensor, input3: Tensor, left: builtins.bool = True, transpose: builtins.bool = False
    ) -> Tensor:
        """The product of `input3` with the Q that the results of `geqrf` stand for."""
    def outer(self, vec2: Tensor) -> Tensor:
        """The outer product of two vectors."""
    @property
    def output_nr(self) -> builtins.int:
        """Which of its node's outputs this tensor is."""
    def permute(
        self, *order: builtins.int | Sequence[builtins.int], dims: builtins.int | Sequence[builtins.int] | None = None
    ) -> Tensor:
        """A view with the dimensions in the given order."""
    def pin_memory(self, device: devices.DeviceLike = None) -> Tensor:
        """The tensor itself: pinning only speeds up copies to a GPU."""
    def pinverse(self, rcond: builtins.float = ...) -> Tensor:
        """The pseudoinverse, with singular values below `rcond` times the largest taken as zero."""
    def polygamma(self, n: builtins.int) -> Tensor:
        """The `n`th derivative of `digamma`."""
    def polygamma_(self, n: builtins.int) -> Tensor:
        """`polygamma`, in place."""
    def positive(self) -> Tensor:
        """The tensor itself."""
    def pow(self, exponent: Tensor | dtypes.Number) -> Tensor:
        """Each element to the power of `exponent`."""
    def pow_(self, exponent: Tensor | dtypes.Number) -> Tensor:
        """`pow`, in place."""
    def prelu(self, weight: Tensor) -> Tensor:
        """`leaky_relu` with a learnt slope: one for all, or one for each channel."""
    def prod(
        self, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, dtype: dtypes.dtype | None = None
    ) -> Tensor:
        """The product over one dimension, or all."""
    def put(self, index: Tensor, source: Tensor, accumulate: builtins.bool = False) -> Tensor:
        """A copy with `source` stored, or added, where `take` would read. Of repeated stores, the last one counts."""
    def put_(self, index: Tensor, source: Tensor, accumulate: builtins.bool = False) -> Tensor:
        """`put`, in place."""
    def qr(self, some: builtins.bool = True) -> Results:
        """The QR decomposition: reduced, or else complete."""
    def quantile(
        self,
        q: builtins.float | Tensor,
        dim: builtins.int | None = None,
        keepdim: builtins.bool = False,
        *,
        interpolation: str = "linear",
    ) -> Tensor:
        """The values below which the fractions `q` lie. Several `q` add a first dimension."""
    def rad2deg(self) -> Tensor:
        """Radians as degrees."""
    def rad2deg_(self) -> Tensor:
        """`rad2deg`, in place."""
    def random_(
        self,
        *bounds: builtins.int | None,
        to: builtins.int | None = None,
        generator: Generator | None = None,
        **start: builtins.int,
    ) -> Tensor:
        """Fill with integers from [from, to). One argument is `to`; without it they go as far as the dtype allows."""
    def ravel(self) -> Tensor:
        """All the elements in one contiguous dimension."""
    @property
    def real(self) -> Tensor:
        """A view of the real parts. A real tensor is returned as it is."""
    @real.setter
    def real(self, value: Tensor) -> None: ...
    def reciprocal(self) -> Tensor:
        """One over each element."""
    def reciprocal_(self) -> Tensor:
        """`reciprocal`, in place."""
    def register_hook(self, hook: Callable[[Tensor], Tensor | None]) -> RemovableHandle:
        """Call `hook(grad)` when this tensor's gradient is complete. It may edit it, or return another."""
    def register_post_accumulate_grad_hook(self, hook: Callable[[Tensor], None]) -> RemovableHandle:
        """Call `hook(leaf)` each time backward has added to this leaf's `.grad`."""
    def relu(self) -> Tensor:
        """`max(x, 0)`."""
    def relu_(self) -> Tensor:
        """`relu`, in place."""
    def remainder(self, other: Tensor | dtypes.Number) -> Tensor:
        """The remainder, with the sign of `other`."""
    def remainder_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`remainder`, in place."""
    def renorm(self, p: builtins.float, dim: builtins.int, maxnorm: builtins.float) -> Tensor:
        """A copy with each slice along `dim` scaled down, where needed, to a p-norm of `maxnorm`."""
    def renorm_(self, p: builtins.float, dim: builtins.int, maxnorm: builtins.float) -> Tensor:
        """`renorm`, in place."""
    def repeat(
        self, *sizes: builtins.int | Sequence[builtins.int], repeats: Sequence[builtins.int] | None = None
    ) -> Tensor:
        """Copies of the tensor, tiled the given number of times along each dimension."""
    def repeat_interleave(
        self,
        repeats: builtins.int | Tensor | None = None,
        dim: builtins.int | None = None,
        *,
        output_size: builtins.int | None = None,
    ) -> Tensor:
        """Each slice along `dim`, or each element, repeated in place. Given only counts, each index so repeated."""
    @property
    def requires_grad(self) -> builtins.bool:
        """Whether gradients are computed for this tensor."""
    @requires_grad.setter
    def requires_grad(self, value: builtins.bool) -> None: ...
    def requires_grad_(self, requires_grad: builtins.bool = True) -> Tensor:
        """Start or stop computing gradients for this leaf."""
    def reshape(
        self, *sizes: builtins.int | Sequence[builtins.int], shape: builtins.int | Sequence[builtins.int] | None = None
    ) -> Tensor:
        """The same elements in another shape: a view where the strides allow one, and else a copy."""
    def reshape_as(self, other: Tensor) -> Tensor:
        """`reshape`, to the shape of `other`."""
    def resize_(self, *sizes: Any, size: Any = None, memory_format: devices.memory_format | None = None) -> Tensor:
        """Take a new shape, keeping the elements in memory order. Any new ones are zero."""
    def resize_as_(self, the_template: Tensor) -> Tensor:
        """`resize_`, to the shape of another tensor."""
    def resolve_conj(self) -> Tensor:
        """The tensor itself: conjugation is never left pending."""
    def resolve_neg(self) -> Tensor:
        """The tensor itself: conjugation is never left pending."""
    def retain_grad(self) -> None:
        """Have backward fill the `.grad` of this non-leaf."""
    @property
    def retains_grad(self) -> builtins.bool:
        """Whether `retain_grad()` was called on this non-leaf."""
    def roll(
        self, shifts: builtins.int | Sequence[builtins.int], dims: builtins.int | Sequence[builtins.int] | None = None
    ) -> Tensor:
        """A copy with the elements moved along `dims`, or as if flattened. Those that leave one end enter the other."""
    def rot90(self, k: builtins.int = 1, dims: Sequence[builtins.int] = ...) -> Tensor:
        """A copy turned by `k` right angles, from the first of `dims` towards the second."""
    def round(self, *, decimals: builtins.int = 0) -> Tensor:
        """Each element rounded to the nearest, and halves to even."""
    def round_(self, *, decimals: builtins.int = 0) -> Tensor:
        """`round`, in place."""
    def rsqrt(self) -> Tensor:
        """`1 / sqrt(x)`."""
    def rsqrt_(self) -> Tensor:
        """`rsqrt`, in place."""
    def scatter(
        self,
        dim: builtins.int,
        index: Tensor,
        src: Tensor | dtypes.Number | None = None,
        *,
        value: dtypes.Number | None = None,
        reduce: str | None = None,
    ) -> Tensor:
        """A copy with `src` stored where `gather` would read. Of repeated stores, the last one counts."""
    def scatter_(
        self,
        dim: builtins.int,
        index: Tensor,
        src: Tensor | dtypes.Number | None = None,
        *,
        value: dtypes.Number | None = None,
        reduce: str | None = None,
    ) -> Tensor:
        """`scatter`, in place."""
    def scatter_add(self, dim: builtins.int, index: Tensor, src: Tensor) -> Tensor:
        """A copy with `src` added where `gather` would read."""
    def scatter_add_(self, dim: builtins.int, index: Tensor, src: Tensor) -> Tensor:
        """`scatter_add`, in place."""
    def scatter_reduce(
        self, dim: builtins.int, index: Tensor, src: Tensor, reduce: str, *, include_self: builtins.bool = True
    ) -> Tensor:
        """A copy with `src` combined where `gather` would read, by "sum", "prod", "mean", "amax" or "amin"."""
    def scatter_reduce_(
        self, dim: builtins.int, index: Tensor, src: Tensor, reduce: str, *, include_self: builtins.bool = True
    ) -> Tensor:
        """`scatter_reduce`, in place."""
    def select(self, dim: builtins.int, index: builtins.int) -> Tensor:
        """The view at one index of a dimension, without that dimension."""
    def select_scatter(self, src: Tensor, dim: builtins.int, index: builtins.int) -> Tensor:
        """A copy with `src` where `select` would read."""
    def set_(
        self,
        source: Tensor | None = None,
        storage_offset: builtins.int = 0,
        size: Sequence[builtins.int] | None = None,
        stride: Sequence[builtins.int] | None = None,
    ) -> Tensor:
        """Show the memory of `source` from now on, as it does or with the given layout. With no source, become empty."""
    def sgn(self) -> Tensor:
        """Each element over its magnitude, and 0 for 0."""
    def sgn_(self) -> Tensor:
        """`sgn`, in place."""
    def short(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor as int16."""
    def sigmoid(self) -> Tensor:
        """`1 / (1 + exp(-x))`."""
    def sigmoid_(self) -> Tensor:
        """`sigmoid`, in place."""
    def sign(self) -> Tensor:
        """-1, 0 or 1."""
    def sign_(self) -> Tensor:
        """`sign`, in place."""
    def signbit(self) -> Tensor:
        """Where the sign is negative, as it is for -0.0."""
    def sin(self) -> Tensor:
        """The sine."""
    def sin_(self) -> Tensor:
        """`sin`, in place."""
    def sinc(self) -> Tensor:
        """`sin(pi * x) / (pi * x)`, and 1 at 0."""
    def sinc_(self) -> Tensor:
        """`sinc`, in place."""
    def sinh(self) -> Tensor:
        """The hyperbolic sine."""
    def sinh_(self) -> Tensor:
        """`sinh`, in place."""
    def slice_scatter(
        self,
        src: Tensor,
        dim: builtins.int = 0,
        start: builtins.int | None = None,
        end: builtins.int | None = None,
        step: builtins.int = 1,
    ) -> Tensor:
        """A copy with `src` in a slice of a dimension."""
    def slogdet(self) -> Results:
        """The sign of the determinant, and the logarithm of its magnitude."""
    def softmax(self, dim: builtins.int, dtype: dtypes.dtype | None = None) -> Tensor:
        """`exp(x) / exp(x).sum(dim)`, without overflow."""
    def sort(
        self, dim: builtins.int = -1, descending: builtins.bool = False, *, stable: builtins.bool | None = False
    ) -> Results:
        """The values in order along a dimension, and their indices. The sort is always stable."""
    def sparse_dim(self) -> builtins.int:
        """How many leading dimensions are sparse."""
    def split(self, split_size: builtins.int | Sequence[builtins.int], dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Views of consecutive pieces of a dimension: of one size, the last perhaps smaller, or of the given sizes."""
    def split_with_sizes(self, split_sizes: Sequence[builtins.int], dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Views of consecutive pieces of a dimension, of the given sizes."""
    def sqrt(self) -> Tensor:
        """The square root."""
    def sqrt_(self) -> Tensor:
        """`sqrt`, in place."""
    def square(self) -> Tensor:
        """Each element squared."""
    def square_(self) -> Tensor:
        """`square`, in place."""
    def squeeze(
        self, *dims: builtins.int | Sequence[builtins.int], dim: builtins.int | Sequence[builtins.int] | None = None
    ) -> Tensor:
        """A view without the dimensions of size 1: all of them, or those among `dim`."""
    def squeeze_(
        self, *dims: builtins.int | Sequence[builtins.int], dim: builtins.int | Sequence[builtins.int] | None = None
    ) -> Tensor:
        """`squeeze`, in place."""
    def std(
        self,
        dim: builtins.int | Sequence[builtins.int] | None = None,
        unbiased: builtins.bool | None = None,
        keepdim: builtins.bool = False,
        *,
        correction: builtins.float | None = None,
    ) -> Tensor:
        """The square root of `var`."""
    def stft(
        self,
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
    def sub(self, other: Tensor | dtypes.Number, *, alpha: dtypes.Number = 1) -> Tensor:
        """`input - alpha * other`."""
    def sub_(self, other: Tensor | dtypes.Number, *, alpha: dtypes.Number = 1) -> Tensor:
        """`sub`, in place."""
    def subtract(self, other: Tensor | dtypes.Number, *, alpha: dtypes.Number = 1) -> Tensor:
        """`input - alpha * other`."""
    def subtract_(self, other: Tensor | dtypes.Number, *, alpha: dtypes.Number = 1) -> Tensor:
        """`sub`, in place."""
    def sum(
        self,
        dim: builtins.int | Sequence[builtins.int] | None = None,
        keepdim: builtins.bool = False,
        *,
        dtype: dtypes.dtype | None = None,
    ) -> Tensor:
        """The sum over the given dimensions, or all. Integers add up as int64."""
    def sum_to_size(self, *size: Any) -> Tensor:
        """The sum over the dimensions that broadcasting from `size` would add."""
    def svd(self, some: builtins.bool = True, compute_uv: builtins.bool = True) -> Results:
        """U, S and V such that `input = U @ diag(S) @ V.mH`. Without `compute_uv`, U and V are zeros."""
    def swapaxes(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """A view with two dimensions swapped."""
    def swapaxes_(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """`transpose`, in place."""
    def swapdims(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """A view with two dimensions swapped."""
    def swapdims_(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """`transpose`, in place."""
    def t(self) -> Tensor:
        """The transpose of a matrix."""
    def t_(self) -> Tensor:
        """`t`, in place."""
    def take(self, index: Tensor) -> Tensor:
        """The elements at the positions `index`, as if the tensor were flattened."""
    def take_along_dim(self, indices: Tensor, dim: builtins.int | None = None) -> Tensor:
        """`gather`, with the other dimensions broadcast. Without `dim`, both tensors are flattened."""
    def tan(self) -> Tensor:
        """The tangent."""
    def tan_(self) -> Tensor:
        """`tan`, in place."""
    def tanh(self) -> Tensor:
        """The hyperbolic tangent."""
    def tanh_(self) -> Tensor:
        """`tanh`, in place."""
    def tensor_split(
        self,
        indices_or_sections: builtins.int | Sequence[builtins.int] | Tensor | None = None,
        dim: builtins.int = 0,
        *,
        indices: Sequence[builtins.int] | None = None,
        sections: builtins.int | None = None,
    ) -> tuple[Tensor, ...]:
        """Views of a dimension cut at the given indices, or into that many pieces whose sizes differ by at most 1."""
    def tile(
        self, *sizes: builtins.int | Sequence[builtins.int], dims: builtins.int | Sequence[builtins.int] | None = None
    ) -> Tensor:
        """`repeat`, where too few counts stand for the last dimensions."""
    def to(
        self,
        *args: Any,
        device: devices.DeviceLike = None,
        dtype: dtypes.dtype | None = None,
        non_blocking: builtins.bool = False,
        copy: builtins.bool = False,
        memory_format: devices.memory_format | None = None,
    ) -> Tensor:
        """The tensor with another dtype, device or layout, given directly or by another tensor.

        With nothing to change it is the tensor itself, unless `copy` is set.
        """
    def to_dense(self, dtype: dtypes.dtype | None = None) -> Tensor:
        """The tensor with every element stored."""
    def to_sparse(self, sparse_dim: builtins.int | None = None, *, layout: devices.layout | None = None) -> Tensor:
        """The nonzero elements as a sparse tensor. Dimensions after the first `sparse_dim` stay dense."""
    def to_sparse_coo(self, sparse_dim: builtins.int | None = None, *, layout: devices.layout | None = None) -> Tensor:
        """The nonzero elements as a sparse tensor. Dimensions after the first `sparse_dim` stay dense."""
    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
    def topk(
        self, k: builtins.int, dim: builtins.int = -1, largest: builtins.bool = True, sorted: builtins.bool = True
    ) -> Results:
        """The `k` largest or smallest values along a dimension, and their indices. They always come sorted."""
    def trace(self) -> Tensor:
        """The sum of a matrix's diagonal."""
    def transpose(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """A view with two dimensions swapped."""
    def transpose_(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """`transpose`, in place."""
    def triangular_solve(
        self,
        A: Tensor,
        upper: builtins.bool = True,
        transpose: builtins.bool = False,
        unitriangular: builtins.bool = False,
    ) -> Results:
        """The solution of `A @ X = input` for a triangular A, and a copy of A."""
    def tril(self, diagonal: builtins.int = 0) -> Tensor:
        """The matrices with zeros above the given diagonal."""
    def tril_(self, diagonal: builtins.int = 0) -> Tensor:
        """`tril`, in place."""
    def triu(self, diagonal: builtins.int = 0) -> Tensor:
        """The matrices with zeros below the given diagonal."""
    def triu_(self, diagonal: builtins.int = 0) -> Tensor:
        """`triu`, in place."""
    def true_divide(self, other: Tensor | dtypes.Number) -> Tensor:
        """The quotient, in floating point."""
    def true_divide_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`true_divide`, in place."""
    def trunc(self) -> Tensor:
        """Each element rounded towards 0."""
    def trunc_(self) -> Tensor:
        """`trunc`, in place."""
    def type(self, dtype: Any = None, non_blocking: builtins.bool = False) -> Any:
        """Without an argument, a name such as "torch.FloatTensor". Otherwise the tensor converted to that type."""
    def type_as(self, other: Tensor) -> Tensor:
        """The tensor with the dtype of `other`."""
    def unbind(self, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """The views at each index of a dimension."""
    def unflatten(self, dim: builtins.int, sizes: Sequence[builtins.int]) -> Tensor:
        """One dimension split into several."""
    def unfold(self, dimension: builtins.int, size: builtins.int, step: builtins.int) -> Tensor:
        """A view of windows of `size`, `step` apart along a dimension. Their elements form a new last dimension."""
    def uniform_(
        self,
        a: builtins.float = 0,
        to: builtins.float = 1,
        *,
        generator: Generator | None = None,
        **start: builtins.float,
    ) -> Tensor:
        """Fill with values that are uniform on [a, to). The start may also be named `from`."""
    def unique(
        self,
        sorted: builtins.bool = True,
        return_inverse: builtins.bool = False,
        return_counts: builtins.bool = False,
        dim: builtins.int | None = None,
    ) -> Any:
        """The distinct elements, or slices along `dim`, always sorted; if asked, where each went and their counts."""
    def unique_consecutive(
        self,
        return_inverse: builtins.bool = False,
        return_counts: builtins.bool = False,
        dim: builtins.int | None = None,
    ) -> Any:
        """`unique`, merging only equal neighbours."""
    def unsqueeze(self, dim: builtins.int) -> Tensor:
        """A view with a new dimension of size 1."""
    def unsqueeze_(self, dim: builtins.int) -> Tensor:
        """`unsqueeze`, in place."""
    def untyped_storage(self) -> UntypedStorage:
        """The block of memory that this tensor views."""
    def var(
        self,
        dim: builtins.int | Sequence[builtins.int] | None = None,
        unbiased: builtins.bool | None = None,
        keepdim: builtins.bool = False,
        *,
        correction: builtins.float | None = None,
    ) -> Tensor:
        """The variance. The count is lowered by `correction`, which is 1 unless `unbiased` is false."""
    def vdot(self, other: Tensor) -> Tensor:
        """The inner product of two vectors, with the first conjugated."""
    def view(
        self, *sizes: Any, size: builtins.int | Sequence[builtins.int] | None = None, dtype: dtypes.dtype | None = None
    ) -> Tensor:
        """The same memory in another shape, where the strides allow that. Given a dtype, the same bytes as that."""
    def view_as(self, other: Tensor) -> Tensor:
        """`view`, in the shape of `other`."""
    def vsplit(self, indices_or_sections: builtins.int | Sequence[builtins.int]) -> tuple[Tensor, ...]:
        """`tensor_split` along the first dimension. Sections must divide it evenly."""
    def where(self, condition: Tensor, other: Tensor | dtypes.Number) -> Tensor:
        """This tensor where `condition` holds, and `other` elsewhere."""
    def xlogy(self, other: Tensor | dtypes.Number) -> Tensor:
        """`input * log(other)`, and 0 where `input` is 0."""
    def xlogy_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`xlogy`, in place."""
    def zero_(self) -> Tensor:
        """Store 0 in every element."""
