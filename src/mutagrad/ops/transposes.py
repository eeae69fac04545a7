"""Views with the dimensions in another order."""

from __future__ import annotations

import functools
import operator

from ..core.dtypes import Array
from ..core.registry import attribute, function_and_method, method
from ..core.shapes import Shape, wrap_dim
from ..core.tensor import Tensor
from ..core.views import ViewOp
from ..core.writes import change_shape
from ..core.xp import Namespace, Value
from .arguments import ints_given
from .declare import renamed
from .views import Sizes


def _swap(array: Array, dim0: int, dim1: int) -> Array:
    return array.swapaxes(dim0, dim1) if array.ndim else array[...]


def _permute_back(xp: Namespace, g: Value, shape: Shape, dims: Shape) -> Value:
    return xp.permute(g, _inverse(dims))


@functools.lru_cache(maxsize=256)
def _inverse(dims: Shape) -> Shape:
    return tuple(sorted(range(len(dims)), key=dims.__getitem__))


t_op = ViewOp("t", operator.attrgetter("T"), lambda xp, g, shape: xp.t(g))
transpose_op = ViewOp("transpose", _swap, lambda xp, g, shape, *dims: xp.transpose(g, *dims), options=["dim0", "dim1"])
_permute = ViewOp("permute", lambda array, dims: array.transpose(dims), _permute_back, options=["dims"])
_t_, _transpose_ = renamed(t_op, "TBackward1"), renamed(transpose_op, "TransposeBackward1")


def _check_matrix(input: Tensor) -> Tensor:
    if input._array.ndim > 2:
        raise RuntimeError(f"t() expects a tensor with <= 2 dimensions, but self is {input._array.ndim}D")
    return input


@function_and_method()
def t(input: Tensor) -> Tensor:
    """The transpose of a matrix."""
    return t_op.apply(input if input._array.ndim <= 2 else _check_matrix(input), ())


@method()
def t_(input: Tensor) -> Tensor:
    """`t`, in place."""
    return change_shape(_t_, _check_matrix(input))


@function_and_method("swapaxes", "swapdims")
def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """A view with two dimensions swapped."""
    return transpose_op.apply(input, (wrap_dim(dim0, input._array.ndim), wrap_dim(dim1, input._array.ndim)))


@method("swapaxes_", "swapdims_")
def transpose_(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """`transpose`, in place."""
    return change_shape(_transpose_, input, wrap_dim(dim0, input.ndim), wrap_dim(dim1, input.ndim))


@function_and_method()
def permute(input: Tensor, *order: Sizes, dims: Sizes | None = None) -> Tensor:
    """A view with the dimensions in the given order."""
    return _permute.apply(input, (_order(ints_given(order, dims, "dims"), input._array.ndim),))


@functools.lru_cache(maxsize=256)
def _order(given: Shape, ndim: int) -> Shape:
    if len(given) != ndim:
        raise RuntimeError(
            "permute(): number of dimensions in the tensor input does not match the length of the desired "
            f"ordering of dimensions i.e. input.dim() = {ndim} is not equal to len(dims) = {len(given)}"
        )
    wrapped = tuple([wrap_dim(dim, ndim) for dim in given])
    if len(set(wrapped)) < ndim:
        raise RuntimeError("permute(): duplicate dims are not allowed.")
    return wrapped


@function_and_method("moveaxis")
def movedim(input: Tensor, source: Sizes, destination: Sizes) -> Tensor:
    """A view with the dimensions `source` at the places `destination`."""
    order = _moved(ints_given((source,), None, "dims"), ints_given((destination,), None, "dims"), input._array.ndim)
    return _permute.apply(input, (order,))


@functools.lru_cache(maxsize=256)
def _moved(source: Shape, destination: Shape, ndim: int) -> Shape:
    sources, places = ([wrap_dim(dim, ndim) for dim in dims] for dims in (source, destination))
    if len(sources) != len(places):
        raise RuntimeError(
            f"movedim: Invalid source or destination dims: source ({list(source)} dims) should contain the same "
            f"number of dims as destination ({list(destination)} dims)"
        )
    for name, dims in ("source", sources), ("destination", places):
        if len(set(dims)) < len(dims):
            raise RuntimeError(f"movedim: repeated dim in `{name}` ({dims})")
    moved, rest = dict(zip(places, sources)), (dim for dim in range(ndim) if dim not in sources)
    return tuple([moved[dim] if dim in moved else next(rest) for dim in range(ndim)])


@attribute
def T(input: Tensor) -> Tensor:
    """A view with the dimensions reversed."""
    return _permute.apply(input, (tuple(range(input._array.ndim - 1, -1, -1)),))


@attribute
def mT(input: Tensor) -> Tensor:
    """A view with the last two dimensions swapped."""
    ndim = input._array.ndim
    if ndim == 1:
        raise RuntimeError("tensor.mT is only supported on matrices or batches of matrices. Got 1-D tensor.")
    return transpose_op.apply(input, (ndim - 2, ndim - 1)) if ndim else input


@function_and_method()
def adjoint(input: Tensor) -> Tensor:
    """The conjugate, with the last two dimensions swapped. Of a real tensor it is a view."""
    if input._array.ndim == 1:
        raise RuntimeError("tensor.adjoint() is only supported on matrices or batches of matrices. Got 1-D tensor.")
    return mT(input).conj()


@attribute
def mH(input: Tensor) -> Tensor:
    """`adjoint()`."""
    return adjoint(input)


@attribute
def H(input: Tensor) -> Tensor:
    """The conjugate transpose of a matrix."""
    if input._array.ndim not in (0, 2):
        raise RuntimeError(f"tensor.H is only supported on matrices (2-D tensors). Got {input.ndim}-D tensor.")
    return adjoint(input)
