"""Sparse tensors in coordinate (COO) form: a pair of dense tensors, so gradients reach the values as usual."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from ..core import devices, dtypes
from ..core.capture import values_of
from ..core.dtypes import Array
from ..core.op import Op
from ..core.shapes import Dims, Size, wrap_dim, wrap_dims
from ..core.tensor import Tensor, check_tensor, wrap
from .joining import cat
from .printing import sparse_repr


def _multiply(values: Array, dense: Array, rows: Array, columns: Array, height: int) -> Array:
    from scipy.sparse import coo_array

    wide = values.astype(np.float32) if values.dtype.kind not in "biuc" and values.itemsize < 4 else values
    matrix = coo_array((wide, (rows, columns)), shape=(height, len(dense)))
    return np.asarray(matrix @ dense.astype(wide.dtype, copy=False), dense.dtype, "C").reshape(height, dense.shape[1])


_product = Op(
    "sparse_mm", _multiply, options=["height"], node="SparseAddmmBackward0",
    values=lambda xp, g, dense, rows, columns: (g[rows] * dense[columns]).sum(-1),
    dense=lambda xp, g, values, rows, columns, dense_shape: xp.sparse_mm(values, g, columns, rows, dense_shape[0]),
    rows=None, columns=None,
)  # fmt: skip


def _refuse(*_: Any) -> NoReturn:
    raise NotImplementedError(
        "This operation is not supported on a sparse tensor. A sparse tensor can be transposed, converted, scaled, "
        "added and summed through its methods, and multiplied by a dense matrix. For the rest, call to_dense() first."
    )


class SparseTensor(Tensor):
    """Column n of the indices is the place of value n. Values at the same place add up."""

    __slots__ = ("_coalesced", "_entries", "_places", "_size")
    _places: Tensor
    _entries: Tensor
    _size: Size
    _coalesced: bool  # known to be sorted, with no place twice

    # Everything written for dense tensors reads one of these, so none of it can mistake this for a dense tensor.
    _array = _counter = _meta = _node = _saved = _storage = _view = property(_refuse, _refuse)

    def __new__(cls, indices: Tensor, values: Tensor, size: Sequence[int], coalesced: bool) -> SparseTensor:
        self = object.__new__(cls)
        self._places, self._entries, self._size, self._coalesced = indices, values, Size(size), coalesced
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        values = self._entries.detach().requires_grad_(self.requires_grad)
        return SparseTensor, (self._places, values, self._size, self._coalesced), vars(self) or None

    def __deepcopy__(self, memo: dict[int, Any]) -> SparseTensor:
        return self.detach().clone().requires_grad_(self.requires_grad)

    def __repr__(self) -> str:
        return sparse_repr(self._places, self._entries, self._size)

    def _holding(self, values: Tensor) -> SparseTensor:
        return self if values is self._entries else SparseTensor(self._places, values, self._size, self._coalesced)

    shape = property(lambda self: self._size)
    ndim = property(lambda self: len(self._size))
    dtype = property(lambda self: self._entries.dtype)
    layout = property(lambda self: devices.layout.sparse_coo)
    requires_grad = property(lambda self: self._entries.requires_grad, lambda self, flag: self.requires_grad_(flag))
    grad_fn = property(lambda self: self._entries.grad_fn)
    is_leaf = property(lambda self: self._entries.is_leaf)
    data = property(lambda self: self.detach())
    T = property(lambda self: self.t())
    mT = property(lambda self: self.transpose(-2, -1))

    @property
    def grad(self) -> Tensor | None:
        """The gradient at the places that hold values."""
        if not self.is_leaf or (grad := self._entries.grad) is None:
            return None
        first = wrap(np.unique(values_of(self._positions()), return_index=True)[1])
        return SparseTensor(self._places[:, first], grad[first], self._size, True)

    @grad.setter
    def grad(self, value: Tensor | None) -> None:
        self._entries.grad = None if value is None else _refuse()

    def requires_grad_(self, requires_grad: bool = True) -> SparseTensor:
        if requires_grad != self.requires_grad:  # the values may be shared with the user's tensor
            self._entries = (self._entries.detach() if requires_grad else self._entries).requires_grad_(requires_grad)
        return self

    def __len__(self) -> int:
        return self.size(0)

    def size(self, dim: int | None = None) -> Any:
        return self._size if dim is None else self._size[wrap_dim(dim, self.ndim)]

    def dim(self) -> int:
        return len(self._size)

    ndimension = dim

    def numel(self) -> int:
        return self._size.numel()

    def is_floating_point(self) -> bool:
        return self.dtype.is_floating_point

    def is_complex(self) -> bool:
        return self.dtype.is_complex

    def sparse_dim(self) -> int:
        return len(self._places)

    def _nnz(self) -> int:
        return len(self._entries)

    def _indices(self) -> Tensor:
        return self._places.detach()

    def _values(self) -> Tensor:
        return self._entries.detach()

    def is_coalesced(self) -> bool:
        return self._coalesced

    def _checked(self, part: str) -> SparseTensor:
        if not self._coalesced:
            raise RuntimeError(f"Cannot get {part} on an uncoalesced tensor, please call .coalesce() first")
        return self

    def indices(self) -> Tensor:
        return self._checked("indices")._indices()

    def values(self) -> Tensor:
        return self._checked("values")._entries[...]

    def _positions(self) -> Tensor:
        """The place of each value, counted through the flattened sparse dimensions."""
        steps = [math.prod(self._size[dim + 1 : self.sparse_dim()]) for dim in range(self.sparse_dim())]
        return wrap(np.array(steps, np.int64) @ values_of(self._places))

    def _added_up(self, positions: Tensor, count: int) -> Tensor:
        return self._entries.new_zeros(count, *self._entries.shape[1:]).index_add(0, positions, self._entries)

    def coalesce(self) -> SparseTensor:
        if self._coalesced:
            return self
        _, first, groups = np.unique(values_of(self._positions()), return_index=True, return_inverse=True)
        return SparseTensor(self._places[:, wrap(first)], self._added_up(wrap(groups), len(first)), self._size, True)

    def to_dense(self, dtype: dtypes.dtype | None = None) -> Tensor:
        count = self._size[: self.sparse_dim()].numel()
        return self._added_up(self._positions(), count).view(self._size).to(dtype=dtype)

    def to_sparse(self, sparse_dim: int | None = None, *, layout: devices.layout | None = None) -> Tensor:
        return self if sparse_dim in (None, self.sparse_dim()) and layout in (None, self.layout) else _refuse()

    def to(self, *args: Any, **keywords: Any) -> SparseTensor:
        return self._holding(self._entries.to(*args, **keywords))

    def type(self, dtype: Any = None, non_blocking: bool = False) -> Any:
        return f"torch.sparse.{self.dtype.title}Tensor" if dtype is None else self._holding(self._entries.type(dtype))

    def type_as(self, other: Tensor) -> SparseTensor:
        return self.to(other.dtype)

    def detach(self) -> SparseTensor:
        return self._holding(self._entries.detach())

    def clone(self) -> SparseTensor:  # type: ignore[override]
        return SparseTensor(self._places.clone(), self._entries.clone(), self._size, self._coalesced)

    def copy_(self, other: Any, non_blocking: bool = False) -> SparseTensor:
        if not isinstance(other, SparseTensor) or self.requires_grad:
            _refuse()
        source = other.to(self.dtype).clone()
        self._places, self._entries = source._places, source._entries
        self._size, self._coalesced = source._size, source._coalesced
        return self

    def transpose(self, dim0: int, dim1: int) -> SparseTensor:
        order, a, b = list(range(self.ndim)), wrap_dim(dim0, self.ndim), wrap_dim(dim1, self.ndim)
        if max(a, b) >= self.sparse_dim():
            _refuse()
        order[a], order[b] = b, a
        size = [self._size[dim] for dim in order]
        return SparseTensor(self._places[order[: self.sparse_dim()]], self._entries[...], size, False)

    def t(self) -> SparseTensor:
        if self.ndim > 2:
            raise RuntimeError(f"t() expects a tensor with <= 2 dimensions, but self is {self.ndim}D")
        return self.transpose(0, -1)

    def mul(self, other: Any) -> SparseTensor:
        return self._holding(self._entries * _factor(other))

    def div(self, other: Any) -> SparseTensor:  # type: ignore[override]
        return self._holding(self._entries / _factor(other))

    def neg(self) -> SparseTensor:
        return self._holding(-self._entries)

    def add(self, other: Any, *, alpha: Any = 1) -> Tensor:
        if not isinstance(other, SparseTensor):
            _refuse()
        if (self._size, self.sparse_dim()) != (other._size, other.sparse_dim()):
            raise RuntimeError(f"add: expected sizes of 'self' and 'other' to match, but {self._size} != {other._size}")
        values = cat([self._entries, other._entries * alpha])
        return SparseTensor(cat([self._places, other._places], 1), values, self._size, False).coalesce()

    def __radd__(self, other: Any) -> Tensor:
        return other + self.to_dense() if isinstance(other, Tensor) else _refuse()

    def sum(self, dim: Dims = None, *, dtype: dtypes.dtype | None = None) -> Tensor:  # type: ignore[override]
        gone, count = wrap_dims(dim, self.ndim), self.sparse_dim()
        kept = [d for d in range(count) if d not in gone]
        within = [d - count + 1 for d in gone if d >= count]
        if not kept:
            return self._entries.sum([0, *within], dtype=dtype)
        values = self._entries[..., None].sum([*within, -1], dtype=dtype)
        size = [size for d, size in enumerate(self._size) if d not in gone]
        return SparseTensor(self._places[kept], values, size, False).coalesce()

    def __matmul__(self, other: Tensor) -> Tensor:
        check_tensor(other, "matmul", "other")
        if self.ndim != 2 or self.sparse_dim() != 2 or not other._array.ndim:
            _refuse()
        dense = other.movedim(-2, 0) if other.ndim > 2 else other  # a batch becomes more columns
        (height, width), columns = self._size, dense.shape[1:].numel()
        if width != len(dense):
            shapes = f"{height}x{width} and {len(dense)}x{columns}"
            raise RuntimeError(f"mat1 and mat2 shapes cannot be multiplied ({shapes})")
        if self.dtype is not other.dtype:
            raise RuntimeError(f"expected scalar type {other.dtype.title} but found {self.dtype.title}")
        if other.ndim == 2:
            return _product(self._entries, dense, *self._places, height)
        result = _product(self._entries, dense.reshape(width, columns), *self._places, height)
        return result.view(height, *dense.shape[1:]).movedim(0, -2 if other.ndim > 2 else 0).contiguous()

    def __rmatmul__(self, other: Tensor) -> Tensor:
        check_tensor(other, "matmul", "input")
        return self.t() @ other if other.ndim < 2 else (self.t() @ other.mT).mT.contiguous()

    __mul__ = __rmul__ = mul
    __truediv__, __neg__, __add__ = div, neg, add


def _factor(value: Any) -> Any:
    return _refuse() if isinstance(value, Tensor) and value.ndim else value


def _converter(name: str) -> None:
    setattr(SparseTensor, name, lambda self: self._holding(getattr(self._entries, name)()))


for _name in "bool", "byte", "char", "short", "int", "long", "half", "float", "double", "cfloat", "cdouble":
    _converter(_name)
SparseTensor.__module__ = "mutagrad.sparse"  # pickles name it there
