"""Functions of feature vectors: affine maps, encoding and scaling."""

from __future__ import annotations

import math
import operator

import numpy as np

from ... import ops
from ...core import dtypes
from ...core.capture import computed
from ...core.shapes import Dims
from ...core.tensor import Tensor, check_tensor
from ...core.xp import TENSORS
from ...ops.products import plain_linear


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`, over the last dimension of `input`."""
    if (result := plain_linear(input, weight, bias)) is not None:
        return result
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


def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input1 @ weight[k] @ input2 + bias[k]` for each output `k`, over the last dimensions."""
    for name, operand in {"input1": input1, "input2": input2, "weight": weight}.items():
        check_tensor(operand, "bilinear", name)
    if input1.shape[:-1] != input2.shape[:-1]:
        raise RuntimeError(f"bilinear(): input batch dimensions do not match: got {input1.shape} and {input2.shape}")
    if weight.shape[1:] != (sizes := (input1.size(-1), input2.size(-1))):
        raise RuntimeError(f"bilinear(): input size does not match weight size: got {sizes} for {weight.shape}")
    if bias is not None and bias.shape != weight.shape[:1]:
        raise RuntimeError(f"bilinear(): bias size does not match weight size: got {bias.shape} for {weight.shape}")
    halfway = linear(input2, weight.flatten(0, 1)).unflatten(-1, weight.shape[:2])
    product = (halfway @ input1.unsqueeze(-1)).squeeze(-1)
    return product if bias is None else product + bias


def one_hot(input: Tensor, num_classes: int = -1) -> Tensor:
    """A new last dimension that is 1 at each class and 0 elsewhere. By default it just fits the largest class."""
    check_tensor(input, "one_hot")
    if input.dtype is not dtypes.int64:
        raise RuntimeError("one_hot is only applicable to index tensor of type LongTensor.")
    return computed(_one_hot, input, operator.index(num_classes))


def _one_hot(labels: np.ndarray, count: int) -> np.ndarray:
    classes = labels.ravel()
    if not classes.size:
        if count <= 0:
            raise RuntimeError("Can not infer total number of classes from empty tensor.")
    elif classes.item(classes.argmin()) < 0:
        raise RuntimeError("Class values must be non-negative.")
    elif count == -1:
        count = classes.item(classes.argmax()) + 1
    elif classes.item(classes.argmax()) >= count:
        raise RuntimeError("Class values must be smaller than num_classes.")
    result = np.zeros((*labels.shape, count), np.int64)
    result.put(np.arange(0, classes.size * count, count) + classes, 1)
    return result


def normalize(input: Tensor, p: float = 2.0, dim: Dims = 1, eps: float = 1e-12, out: Tensor | None = None) -> Tensor:
    """`input` over its `p`-norm along `dim`, or over `eps` if that is larger."""
    return ops.div(input, ops.norm(input, p, dim, keepdim=True).clamp_min(eps), out=out)
