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
from mutagrad.ops.generator import Generator

class Methods:
    @property
    def T(self) -> Tensor:
        """A view with the dimensions reversed."""
    def __abs__(self) -> Tensor:
        """The magnitude."""
    def __add__(self, b: Any) -> Tensor: ...
    def __and__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __array__(self, dtype: Any = None, copy: builtins.bool | None = None) -> np.ndarray: ...
    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: builtins.bool = False) -> Tensor: ...
    def __bool__(self) -> builtins.bool: ...
    def __complex__(self) -> builtins.complex: ...
    def __contains__(self, element: Any) -> builtins.bool: ...
    def __deepcopy__(self, memo: dict[builtins.int, Any]) -> Tensor: ...
    def __delitem__(self, key: Any) -> None: ...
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
    def __lshift__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __lt__(self, b: Any) -> Tensor: ...
    def __matmul__(self, other: Tensor) -> Tensor: ...
    def __mod__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __mul__(self, b: Any) -> Tensor: ...
    def __ne__(self, b: Any) -> Tensor: ...
    def __neg__(self) -> Tensor:
        """The negative of each element."""
    def __new__(cls, *args: Any, size: Sequence[builtins.int] | None = None, device: devices.DeviceLike = None) -> Self:
        """`Tensor(2, 3)` has that shape, and `Tensor([2, 3])` those values, in the default dtype."""
    def __or__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __pos__(self) -> Tensor:
        """The tensor itself."""
    def __pow__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __radd__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rand__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __reduce__(self) -> str | tuple[Any, ...]: ...
    def __repr__(self) -> str: ...
    def __rfloordiv__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rlshift__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rmod__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rmul__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __ror__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rpow__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rrshift__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rshift__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rsub__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rtruediv__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __rxor__(self, other: Tensor | dtypes.Number) -> Tensor: ...
    def __setitem__(self, key: Any, value: Tensor | dtypes.Number) -> None: ...
    def __setstate__(self, state: Any) -> None: ...
    def __sub__(self, b: Any) -> Tensor: ...
    def __truediv__(self, b: Any) -> Tensor: ...
    def __xor__(self, other: Tensor | dtypes.Number) -> Tensor: ...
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
    def add(self, other: Tensor | dtypes.Number, *, alpha: dtypes.Number = 1) -> Tensor:
        """`input + alpha * other`."""
    def add_(self, other: Tensor | dtypes.Number, *, alpha: dtypes.Number = 1) -> Tensor:
        """`add`, in place."""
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
    def any(self, dim: builtins.int | Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
        """Whether any element is true, over the given dimensions or all."""
    def arccos(self) -> Tensor:
        """The inverse cosine."""
    def arccos_(self) -> Tensor:
        """`acos`, in place."""
    def arcsin(self) -> Tensor:
        """The inverse sine."""
    def arcsin_(self) -> Tensor:
        """`asin`, in place."""
    def arctan(self) -> Tensor:
        """The inverse tangent."""
    def arctan2(self, other: Tensor | dtypes.Number) -> Tensor:
        """The angle of the point (`other`, `input`)."""
    def arctan2_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`atan2`, in place."""
    def arctan_(self) -> Tensor:
        """`atan`, in place."""
    def argmax(self, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Tensor:
        """The index of the first largest element, along `dim` or overall."""
    def argmin(self, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Tensor:
        """The index of the first smallest element, along `dim` or overall."""
    def as_strided(
        self, size: Sequence[builtins.int], stride: Sequence[builtins.int], storage_offset: builtins.int | None = None
    ) -> Tensor:
        """A view of the tensor's memory with any sizes and strides, counted in elements."""
    def as_subclass(self, cls: builtins.type[Tensor]) -> Any:
        """The same memory and history, as an instance of `cls`."""
    def asin(self) -> Tensor:
        """The inverse sine."""
    def asin_(self) -> Tensor:
        """`asin`, in place."""
    def atan(self) -> Tensor:
        """The inverse tangent."""
    def atan2(self, other: Tensor | dtypes.Number) -> Tensor:
        """The angle of the point (`other`, `input`)."""
    def atan2_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`atan2`, in place."""
    def atan_(self) -> Tensor:
        """`atan`, in place."""
    def backward(
        self,
        gradient: Tensor | None = None,
        retain_graph: builtins.bool | None = None,
        create_graph: builtins.bool = False,
        inputs: Tensor | Sequence[Tensor] | None = None,
    ) -> None:
        """Add this tensor's gradient into the `.grad` of every leaf. See `autograd.backward`."""
    def bernoulli(self, p: builtins.float | None = None, *, generator: Generator | None = None) -> Tensor:
        """1 with the probability that each element gives, or with probability `p`, and else 0."""
    def bernoulli_(self, p: builtins.float | Tensor = ..., *, generator: Generator | None = None) -> Tensor:
        """Fill with 1 with probability `p`, and else with 0."""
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
    def cos(self) -> Tensor:
        """The cosine."""
    def cos_(self) -> Tensor:
        """`cos`, in place."""
    def cosh(self) -> Tensor:
        """The hyperbolic cosine."""
    def cosh_(self) -> Tensor:
        """`cosh`, in place."""
    def cpu(self, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor in the CPU's memory."""
    def cuda(self, device: devices.DeviceLike = None, non_blocking: builtins.bool = False) -> Tensor:
        """The tensor on a GPU, which is an error: mutagrad runs on the CPU."""
    def cumsum(self, dim: builtins.int, *, dtype: dtypes.dtype | None = None) -> Tensor:
        """The running sum along a dimension."""
    def cumsum_(self, dim: builtins.int, *, dtype: dtypes.dtype | None = None) -> Tensor:
        """`cumsum`, in place."""
    @property
    def data(self) -> Tensor:
        """A tensor with the same memory, no history, and a version counter of its own."""
    @data.setter
    def data(self, value: Tensor) -> None: ...
    def detach(self) -> Tensor:
        """A tensor with the same memory and version counter, and no history."""
    def detach_(self) -> Tensor:
        """Drop this tensor's history, making it a leaf that does not require grad."""
    def diag(self, diagonal: builtins.int = 0) -> Tensor:
        """The matrix with a vector on a diagonal, or that diagonal of a matrix."""
    def diagonal(self, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1) -> Tensor:
        """A view of a diagonal of two dimensions, which becomes the last."""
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
    def fix(self) -> Tensor:
        """Each element rounded towards 0."""
    def fix_(self) -> Tensor:
        """`trunc`, in place."""
    def flatten(self, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> Tensor:
        """The dimensions from `start_dim` to `end_dim` merged into one."""
    def flip(self, *order: builtins.int | Sequence[builtins.int], dims: Sequence[builtins.int] | None = None) -> Tensor:
        """A copy with the order along the given dimensions reversed."""
    def float(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor as float32."""
    def floor(self) -> Tensor:
        """Each element rounded down."""
    def floor_(self) -> Tensor:
        """`floor`, in place."""
    def floor_divide(self, other: Tensor | dtypes.Number) -> Tensor:
        """The quotient, rounded down."""
    def floor_divide_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`floor_divide`, in place."""
    def fmod(self, other: Tensor | dtypes.Number) -> Tensor:
        """The remainder, with the sign of `input`."""
    def fmod_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`fmod`, in place."""
    def frac(self) -> Tensor:
        """The fractional part, with its sign."""
    def frac_(self) -> Tensor:
        """`frac`, in place."""
    def gather(self, dim: builtins.int, index: Tensor, *, sparse_grad: builtins.bool = False) -> Tensor:
        """For each position in `index`, the element of `input` at the same position but for `dim`, which it gives."""
    def ge(self, other: Tensor | dtypes.Number) -> Tensor:
        """Where `input` is at least `other`."""
    def ge_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`ge`, in place."""
    def ger(self, vec2: Tensor) -> Tensor:
        """The outer product of two vectors."""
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
    def hypot(self, other: Tensor | dtypes.Number) -> Tensor:
        """`sqrt(input**2 + other**2)`."""
    def hypot_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`hypot`, in place."""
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
    def index_select(self, dim: builtins.int, index: Tensor) -> Tensor:
        """The slices at `index` along a dimension."""
    def int(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor as int32."""
    def is_complex(self) -> builtins.bool:
        """Whether the dtype is a complex one."""
    def is_contiguous(self, memory_format: devices.memory_format = ...) -> builtins.bool:
        """Whether the elements lie in memory without gaps, in the given order."""
    @property
    def is_cpu(self) -> builtins.bool:
        """Whether the tensor is in the CPU's memory."""
    @property
    def is_cuda(self) -> builtins.bool:
        """Whether the tensor is on a GPU."""
    def is_floating_point(self) -> builtins.bool:
        """Whether the dtype is a real floating-point one."""
    def is_inference(self) -> builtins.bool:
        """Whether the tensor was made under `inference_mode`."""
    @property
    def is_leaf(self) -> builtins.bool:
        """Whether the tensor has no history."""
    def is_signed(self) -> builtins.bool:
        """Whether the dtype has negative values."""
    @property
    def is_sparse(self) -> builtins.bool:
        """Whether the tensor stores only its nonzero elements."""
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
    def item(self) -> Any:
        """The one element, as a Python number."""
    @property
    def itemsize(self) -> builtins.int:
        """The bytes that one element takes."""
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
    def log_softmax(self, dim: builtins.int, dtype: dtypes.dtype | None = None) -> Tensor:
        """The logarithm of `softmax`, without underflow."""
    def logaddexp(self, other: Tensor | dtypes.Number) -> Tensor:
        """`log(exp(input) + exp(other))`, without overflow."""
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
    def logsumexp(self, dim: builtins.int | Sequence[builtins.int] | None, keepdim: builtins.bool = False) -> Tensor:
        """`log(exp(x).sum(dim))`, without overflow."""
    def long(self, *, memory_format: devices.memory_format | None = None) -> Tensor:
        """The tensor as int64."""
    def lt(self, other: Tensor | dtypes.Number) -> Tensor:
        """Where `input` is less than `other`."""
    def lt_(self, other: Tensor | dtypes.Number) -> Tensor:
        """`lt`, in place."""
    @property
    def mT(self) -> Tensor:
        """A view with the last two dimensions swapped."""
    def masked_fill(self, mask: Tensor, value: Tensor | dtypes.Number) -> Tensor:
        """A copy with `value` wherever `mask` is true."""
    def masked_fill_(self, mask: Tensor, value: Tensor | dtypes.Number) -> Tensor:
        """`masked_fill`, in place."""
    def masked_select(self, mask: Tensor) -> Tensor:
        """The elements where `mask` is true, in one dimension."""
    def matmul(self, other: Tensor) -> Tensor:
        """The product of vectors, matrices or broadcast batches of matrices."""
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
    def min(
        self, dim: builtins.int | Tensor | None = None, keepdim: builtins.bool = False, *, other: Tensor | None = None
    ) -> Any:
        """The smallest element; along `dim`, values and indices; with a tensor, `minimum`."""
    def minimum(self, other: Tensor | dtypes.Number) -> Tensor:
        """The smaller of each pair. A tie shares the gradient."""
    def mm(self, mat2: Tensor) -> Tensor:
        """The product of two matrices."""
    def moveaxis(
        self, source: builtins.int | Sequence[builtins.int], destination: builtins.int | Sequence[builtins.int]
    ) -> Tensor:
        """A view with the dimensions `source` at the places `destination`."""
    def movedim(
        self, source: builtins.int | Sequence[builtins.int], destination: builtins.int | Sequence[builtins.int]
    ) -> Tensor:
        """A view with the dimensions `source` at the places `destination`."""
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
    def narrow(self, dim: builtins.int, start: builtins.int, length: builtins.int) -> Tensor:
        """The view of `length` indices of a dimension, from `start`."""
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
    def nonzero(self, *, as_tuple: builtins.bool = False) -> Any:
        """The indices of the elements that are not zero: a row for each, or with `as_tuple` a tensor for each dimension."""
    def norm(
        self,
        p: builtins.float | str | None = "fro",
        dim: builtins.int | Sequence[builtins.int] | None = None,
        keepdim: builtins.bool = False,
        dtype: dtypes.dtype | None = None,
    ) -> Tensor:
        """The vector p-norm over the given dimensions, or all. "fro" is the 2-norm."""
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
    def outer(self, vec2: Tensor) -> Tensor:
        """The outer product of two vectors."""
    @property
    def output_nr(self) -> builtins.int:
        """Which of its node's outputs this tensor is."""
    def permute(
        self, *order: builtins.int | Sequence[builtins.int], dims: builtins.int | Sequence[builtins.int] | None = None
    ) -> Tensor:
        """A view with the dimensions in the given order."""
    def positive(self) -> Tensor:
        """The tensor itself."""
    def pow(self, exponent: Tensor | dtypes.Number) -> Tensor:
        """Each element to the power of `exponent`."""
    def pow_(self, exponent: Tensor | dtypes.Number) -> Tensor:
        """`pow`, in place."""
    def prod(
        self, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, dtype: dtypes.dtype | None = None
    ) -> Tensor:
        """The product over one dimension, or all."""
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
    def repeat(
        self, *sizes: builtins.int | Sequence[builtins.int], repeats: Sequence[builtins.int] | None = None
    ) -> Tensor:
        """Copies of the tensor, tiled the given number of times along each dimension."""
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
    def select(self, dim: builtins.int, index: builtins.int) -> Tensor:
        """The view at one index of a dimension, without that dimension."""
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
    def sin(self) -> Tensor:
        """The sine."""
    def sin_(self) -> Tensor:
        """`sin`, in place."""
    def sinh(self) -> Tensor:
        """The hyperbolic sine."""
    def sinh_(self) -> Tensor:
        """`sinh`, in place."""
    def softmax(self, dim: builtins.int, dtype: dtypes.dtype | None = None) -> Tensor:
        """`exp(x) / exp(x).sum(dim)`, without overflow."""
    def split(self, split_size: builtins.int | Sequence[builtins.int], dim: builtins.int = 0) -> tuple[Tensor, ...]:
        """Views of consecutive pieces of a dimension: of one size, the last perhaps smaller, or of the given sizes."""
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
    def tan(self) -> Tensor:
        """The tangent."""
    def tan_(self) -> Tensor:
        """`tan`, in place."""
    def tanh(self) -> Tensor:
        """The hyperbolic tangent."""
    def tanh_(self) -> Tensor:
        """`tanh`, in place."""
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
    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
    def transpose(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """A view with two dimensions swapped."""
    def transpose_(self, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """`transpose`, in place."""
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
    def unsqueeze(self, dim: builtins.int) -> Tensor:
        """A view with a new dimension of size 1."""
    def unsqueeze_(self, dim: builtins.int) -> Tensor:
        """`unsqueeze`, in place."""
    def var(
        self,
        dim: builtins.int | Sequence[builtins.int] | None = None,
        unbiased: builtins.bool | None = None,
        keepdim: builtins.bool = False,
        *,
        correction: builtins.float | None = None,
    ) -> Tensor:
        """The variance. The count is lowered by `correction`, which is 1 unless `unbiased` is false."""
    def view(
        self, *sizes: Any, size: builtins.int | Sequence[builtins.int] | None = None, dtype: dtypes.dtype | None = None
    ) -> Tensor:
        """The same memory in another shape, where the strides allow that. Given a dtype, the same bytes as that."""
    def view_as(self, other: Tensor) -> Tensor:
        """`view`, in the shape of `other`."""
    def where(self, condition: Tensor, other: Tensor | dtypes.Number) -> Tensor:
        """This tensor where `condition` holds, and `other` elsewhere."""
    def zero_(self) -> Tensor:
        """Store 0 in every element."""
