"""Functions of feature vectors: affine maps, lookups and scaling."""

from __future__ import annotations

import math

from ... import ops
from ...core import dtypes
from ...core.shapes import Dims
from ...core.tensor import Tensor, check_tensor
from ...core.xp import TENSORS
from ...ops import embeddings


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`, over the last dimension of `input`."""
    if not (isinstance(input, Tensor) and isinstance(weight, Tensor)):
        check_tensor(input, "linear")
        check_tensor(weight, "linear", "weight")
    shape, matrix = input._array.shape, weight._array
    if bias is not None and matrix.ndim == 2:
        if len(shape) == 2:  # `addmm(bias, input, weight.t())`, less the checks that are already made
            return TENSORS.addmm(bias, input, TENSORS.t(weight), matrix.strides[1] < matrix.strides[0])
        if shape and getattr(bias, "ndim", 1) == 1:
            rows = input.reshape(math.prod(shape[:-1]), shape[-1])
            return linear(rows, weight, bias).view(*shape[:-1], len(matrix))
    product = input.matmul(weight.t())
    return product if bias is None else product + bias


def check_embedding_options(max_norm: float | None, scale_grad_by_freq: bool, sparse: bool) -> None:
    given = {"max_norm": max_norm is not None, "scale_grad_by_freq": scale_grad_by_freq, "sparse": sparse}
    for name, asked in given.items():
        if asked:
            raise NotImplementedError(f"embedding(): {name} is not supported")


def padding_row(padding_idx: int | None, rows: int) -> int | None:
    """`padding_idx` counted from the front."""
    if padding_idx is not None and not -rows <= padding_idx < rows:
        raise AssertionError("Padding_idx must be within num_embeddings")
    return None if padding_idx is None else padding_idx % rows


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """The rows of `weight` that `input` names. The row `padding_idx` gets no gradient."""
    check_tensor(input, "embedding", "indices")
    check_tensor(weight, "embedding", "weight")
    check_embedding_options(max_norm, scale_grad_by_freq, sparse)
    if weight.ndim != 2:
        raise RuntimeError("'weight' must be 2-D")
    if input.dtype not in (dtypes.int64, dtypes.int32):
        raise RuntimeError(
            "Expected tensor for argument #1 'indices' to have one of the following scalar types: Long, Int; "
            f"but got {input.type()} instead (while checking arguments for embedding)"
        )
    return embeddings.embedding(weight, input, padding_row(padding_idx, len(weight)))


def one_hot(input: Tensor, num_classes: int = -1) -> Tensor:
    """A new last dimension that is 1 at each class and 0 elsewhere. By default it just fits the largest class."""
    check_tensor(input, "one_hot")
    if input.dtype is not dtypes.int64:
        raise RuntimeError("one_hot is only applicable to index tensor of type LongTensor.")
    if not input.numel():
        if num_classes <= 0:
            raise RuntimeError("Can not infer total number of classes from empty tensor.")
    elif input.min() < 0:
        raise RuntimeError("Class values must be non-negative.")
    elif num_classes == -1:
        num_classes = int(input.max()) + 1
    elif input.max() >= num_classes:
        raise RuntimeError("Class values must be smaller than num_classes.")
    return (input.unsqueeze(-1) == ops.arange(num_classes)).long()


def normalize(input: Tensor, p: float = 2.0, dim: Dims = 1, eps: float = 1e-12, out: Tensor | None = None) -> Tensor:
    """`input` over its `p`-norm along `dim`, or over `eps` if that is larger."""
    return ops.div(input, ops.norm(input, p, dim, keepdim=True).clamp_min(eps), out=out)
