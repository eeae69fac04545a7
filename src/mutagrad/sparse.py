"""Operations on sparse tensors in coordinate form."""

from __future__ import annotations

from typing import Any, ClassVar

from .core import dtypes
from .core.devices import DeviceLike
from .core.dtypes import Number
from .core.shapes import Dims
from .core.tensor import Tensor, check_tensor
from .ops.blas import scaled_sum
from .ops.sparse_creation import sparse_coo_tensor
from .ops.sparse_tensors import SparseTensor

__all__ = ["DoubleTensor", "FloatTensor", "LongTensor", "SparseTensor", "addmm", "mm", "sum"]


def mm(mat1: Tensor, mat2: Tensor) -> Tensor:
    """The product of a sparse matrix and a dense one."""
    check_tensor(mat1, "sparse.mm", "mat1")
    return mat1.mm(mat2)


def addmm(mat: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """`beta * mat + alpha * (mat1 @ mat2)`, where `mat1` is sparse."""
    check_tensor(mat, "sparse.addmm", "mat")
    return scaled_sum(mat, mm(mat1, mat2), beta, alpha)


def sum(input: Tensor, dim: Dims = None, dtype: dtypes.dtype | None = None) -> Tensor:
    """The sum over the given dimensions, or all. It is sparse if a sparse dimension remains."""
    if not isinstance(input, SparseTensor):
        raise NotImplementedError("sparse.sum(): the input must be a sparse tensor")
    return input.sum(dim, dtype=dtype)


class _Legacy(type):
    """The old constructors, which take indices, values and a size, or sizes alone."""

    dtype: dtypes.dtype

    def __call__(cls, *args: Any, device: DeviceLike = None) -> Tensor:
        if not args or isinstance(args[0], int):
            args = (args or (0,),)
        elif len(args) > 1 and isinstance(args[1], Tensor):
            return sparse_coo_tensor(*args, device=device)  # PyTorch keeps the values' dtype
        return sparse_coo_tensor(*args, dtype=cls.dtype, device=device)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, SparseTensor) and instance.dtype is cls.dtype


class FloatTensor(metaclass=_Legacy):
    """A sparse tensor of float32."""

    dtype: ClassVar = dtypes.float32


class DoubleTensor(metaclass=_Legacy):
    """A sparse tensor of float64."""

    dtype: ClassVar = dtypes.float64


class LongTensor(metaclass=_Legacy):
    """A sparse tensor of int64."""

    dtype: ClassVar = dtypes.int64
