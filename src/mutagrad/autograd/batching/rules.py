"""How an op is called once for a whole batch. With no rule, or where its rule gives None, it runs for each element."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...core.gradients import NotViewable
from ...core.pointwise import Pointwise, as_operand
from ...core.shapes import Shape
from ...core.tensor import Tensor
from ...core.writes import InPlace
from ...core.xp import TENSORS


class Call(NamedTuple):
    op: Any
    args: tuple[Any, ...]
    batched: tuple[Any, ...]  # a flag for each argument. For a tuple of tensors, a tuple of flags or False
    size: int  # of the batch
    shape: Shape  # of one element's result
    written: bool  # the result's memory is written at some time, so a view has to stay a view

    @property
    def whole(self) -> Shape:
        return (self.size, *self.shape)

    def named(self) -> dict[str, Any]:
        """The options."""
        return dict(zip(self.op.options, self.args[len(self.args) - len(self.op.options) :]))

    def operands(self, count: int = 0) -> list[Any]:
        """All of them or the first few, with every tensor batched."""
        given = zip(self.args[: count or len(self.args) - len(self.op.options)], self.batched)
        return [arg if flag or arg is None else spread(arg, self.size) for arg, flag in given]


def spread(tensor: Tensor, count: int) -> Tensor:
    return TENSORS.expand(tensor, (count, *tensor._array.shape))


def _with_rank(tensor: Tensor, ndim: int) -> Tensor:
    """A batched tensor whose elements have `ndim` dimensions, as broadcasting would give them."""
    shape = tensor._array.shape
    return tensor if len(shape) > ndim else TENSORS.view(tensor, (shape[0], *[1] * (ndim + 1 - len(shape)), *shape[1:]))


def _rows(tensor: Tensor) -> Tensor:
    """A row for each element."""
    return tensor.reshape(len(tensor), tensor.shape[1:].numel())


def _broadcast(call: Call) -> Any:
    op, ndim = call.op.op if type(call.op) is InPlace else call.op, len(call.shape)
    args = [_with_rank(arg, ndim) if flag else arg for arg, flag in zip(call.args, call.batched)]
    if isinstance(op, Pointwise) and any(flag and arg.ndim == 1 for arg, flag in zip(call.args, call.batched)):
        # An operand with no dimensions counts for less in promotion.
        arrays = list(map(as_operand, call.args[: op.arity]))
        single = [array[0, ...] if flag else array for array, flag in zip(arrays, call.batched)]
        if op.result_dtype(single) != op.result_dtype(arrays):
            return None
    return call.op(*args)


def _shifted(dim: Any) -> Any:
    return tuple(map(_shifted, dim)) if type(dim) is tuple else dim + (dim >= 0)


def _along_dims(call: Call) -> Any:
    """For an op that takes any leading dimensions, and names the others that it works along."""
    operands, options = call.operands(), call.named()
    if operands[0].ndim != operands[-1].ndim:  # it would broadcast one's batch against something else
        return None
    if not call.batched[0] and call.args[0].numel() > 16 * math.prod(call.shape):
        return None  # a large shared operand, of which backward would make a gradient for each element
    for name in options.keys() & {"dim", "dims", "dim0", "dim1", "dim2", "dimension"}:
        if options[name] is None or (operands[0].ndim == 1 and options[name] != ()):
            return None
        options[name] = _shifted(options[name])
    return call.op(*operands, *options.values())


def _along_one_or_all(call: Call) -> Any:
    """For a reduction that takes one dimension or all, but not some."""
    tensor, dims, keepdim = call.args
    if type(dims) is int or (dims is not None and len(dims) == 1):
        return _along_dims(call)
    return call.op(_rows(tensor), 1 if dims is None else (1,), keepdim).reshape(call.whole)


def _reshaped(call: Call) -> Tensor:
    try:
        return TENSORS.view(call.args[0], call.whole)
    except NotViewable:
        if call.written:
            raise
        return TENSORS.reshaped_copy(call.args[0], call.whole)


def _sum_to_size(call: Call) -> Tensor:
    tensor, ndim = call.args[0], len(call.shape)
    return TENSORS.sum_to_size(tensor, (call.size, *[1] * (tensor.ndim - 1 - ndim), *call.shape)).reshape(call.whole)


def _joined(call: Call) -> Tensor | None:
    (tensors, dim), flags = call.args, call.batched[0]
    if any(tensor.shape[flag:] == (0,) for tensor, flag in zip(tensors, flags)):  # which `cat` skips
        return None
    return call.op(tuple([t if flag else spread(t, call.size) for t, flag in zip(tensors, flags)]), dim + 1)


def _by_rows(matrices: Tensor, function: Callable[[Tensor], Tensor]) -> Tensor:
    """A function that treats each row alike, as a product with a shared matrix does, of all the batch's rows."""
    result = function(matrices.movedim(0, -3).flatten(-3, -2))
    return result.unflatten(-2, (len(matrices), matrices.shape[-2])).movedim(-3, 0)


def _matmul(call: Call, at: int = 0) -> Tensor:
    """Of the operands from `at` on. Where only one is batched, it is one large product."""
    (a, b), (left, right) = call.args[at : at + 2], call.batched[at : at + 2]
    a = a.unsqueeze(-2) if a.ndim - left == 1 else a
    b = b.unsqueeze(-1) if b.ndim - right == 1 else b
    if left == right:
        return (a @ b).reshape(call.whole) if left else a @ b
    product = _by_rows(a, lambda rows: rows @ b) if left else _by_rows(b.mT, lambda rows: rows @ a.mT).mT
    return product.contiguous().view(call.whole)


def _addmm(call: Call) -> Tensor:
    bias, a, *others = call.args
    if call.batched[:3] == (False, True, False) and bias.ndim < 2:
        return TENSORS.unsafe_view(call.op(bias, a.flatten(0, 1), *others), call.whole)
    return _matmul(call, 1) + (_with_rank(bias, 2) if call.batched[0] else bias)


def _solved(call: Call) -> Any:
    """A shared matrix is factored once, for the columns of the whole batch."""
    a, b, *options = call.args
    if call.batched[0] or a.ndim != 2 or b.ndim != 3:
        return _along_dims(call)
    results = call.op(a, b.transpose(0, 1).flatten(1), *options)
    x, *status = results if call.op.extras else (results,)
    return x.unflatten(1, (call.size, b.shape[2])).transpose(0, 1), *[spread(each, call.size) for each in status]


def _loss(call: Call) -> Tensor | None:
    """For a loss that has a term for each number of its input."""
    *args, reduction = call.args
    if args[0].element_size() < 4:  # its terms would be rounded before they are added up
        return None
    ndim, given = args[0].ndim - call.batched[0], zip(args[2:], call.batched[2:])
    terms = call.op(*call.operands(2), *[_with_rank(arg, ndim) if flag else arg for arg, flag in given], "none")
    return terms if reduction == "none" else getattr(_rows(terms), reduction)(1)


def _nll(call: Call) -> Tensor | None:
    """The loss of some scores, or with a `shape`, their gradient from that of the loss."""
    (first, target), options = call.operands(2), call.named()
    if call.args[2] is not None or first.element_size() < 4:
        return None
    ignored, reduction, count = options["ignore_index"], options["reduction"], call.size
    folded = target if target.ndim == 1 else target.flatten(0, 1)
    counted = _rows(target != ignored).sum(1)
    divisor = counted.clamp(min=1) if reduction == "mean" else 1  # the mean of nothing has zeros for a gradient
    if "shape" not in options:
        terms = call.op(first.reshape(len(folded), *first.shape[min(target.ndim, 2) :]), folded, None, ignored, "none")
        if reduction == "none":
            return terms.view(call.whole)
        total = _rows(terms.view(target.shape)).sum(1) / divisor
        return total.where(counted > 0, math.nan) if reduction == "mean" else total
    g = first if reduction == "none" else (first / divisor).view(count, *[1] * (target.ndim - 1)).expand_as(target)
    shape = (len(folded), *call.shape[target.ndim > 1 :])
    return call.op(g.reshape(folded.shape), folded, None, shape, ignored, "none").reshape(call.whole)


def _attention(call: Call) -> Tensor | None:
    """Its own batch takes in ours. Keys that all the elements share are not copied for each."""
    mask = call.args[3]
    return _folded(call, 3) if all(call.batched[:3]) and (mask is None or mask.shape[:-3].numel() == 1) else None


def _conv_weight_grad(call: Call) -> Tensor:
    """Each element is a group of channels."""
    (shape, geometry), count = call.args[2:], call.size
    g, input = [tensor.transpose(0, 1).flatten(1, 2) for tensor in call.operands()]
    geometry = geometry._replace(groups=count * geometry.groups)
    return call.op(g, input, (count * shape[0], *shape[1:]), geometry).reshape(call.whole)


def _folded(call: Call, operands: int = 1) -> Any:
    """For an op with a batch of its own, which takes in ours. Only its first operands have one."""
    if any(call.batched[operands:]):
        return None
    count, options = call.size, call.named()
    if "shape" in options:
        options["shape"] = (count * options["shape"][0], *options["shape"][1:])
    if (grouping := options.get("grouping")) is not None:
        shape = (count * grouping.shape[0], *grouping.shape[1:])
        options["grouping"] = grouping._replace(shape=shape, units=count * grouping.units)
    folded = [tensor.flatten(0, 1) for tensor in call.operands(operands)]
    results = call.op(*folded, *call.args[operands : call.op.arity], *options.values())
    return tuple([each.unflatten(0, (count, -1)) for each in (results if call.op.extras else (results,))])


def _adjacent(indices: tuple[Tensor | None, ...]) -> bool:
    """Indices that stand apart put their dimensions first, and so before the batch's."""
    places = [dim for dim, index in enumerate(indices) if index is not None]
    return bool(places) and places[-1] - places[0] < len(places)


def _are_positions(indices: tuple[Tensor | None, ...]) -> bool:
    return all(index is None or index._array.dtype.kind == "i" for index in indices)


def _batch_indices(call: Call) -> tuple[Tensor | None, ...] | None:
    """Indices that pick from the first argument what each element's would, with the batch first."""
    indices, (in_tensor, flags) = call.args[1], call.batched[:2]
    if not flags:
        return (None, *indices) if _adjacent(indices) else None
    if not _are_positions(indices) or (indices[0] is None and _adjacent(indices)):
        return None
    rank = max([index.ndim - flag for index, flag in zip(indices, flags) if index is not None])
    own = [_with_rank(index, rank) if flag else index for index, flag in zip(indices, flags)]
    return (TENSORS.constant(np.arange(call.size).reshape(-1, *[1] * rank)), *own) if in_tensor else tuple(own)


def _index(call: Call) -> Tensor | None:
    return (indices := _batch_indices(call)) and call.op(call.args[0], indices)  # type: ignore[return-value]


def _index_write(call: Call) -> Tensor | None:
    (target, given, values, *options), indices = call.args, _batch_indices(call)
    if indices is None or not _are_positions(given):
        return None
    ranks = [index.ndim for index in indices if index is not None]
    values = _with_rank(values, len(call.shape) - len(ranks) + max(ranks)) if call.batched[2] else values
    return call.op(target, indices, values, *options)


def _index_select(call: Call) -> Tensor | None:
    tensor, index, dim = call.args
    return None if call.batched[1] or tensor.ndim == 1 else call.op(tensor, index, dim + 1)


def _embedding(call: Call) -> Tensor | None:
    return None if call.batched[0] or call.named()["scale_grad_by_freq"] else call.op(*call.args)


_ALONG_DIMS = """
    select slice transpose diagonal unfold separate_windows real imag view_as_real view_as_complex cast
    sum sum_all mean mean_all all any logsumexp amax amin max min vector_norm var std
    cumsum cumprod logcumsumexp cummax cummin sort argsort topk kthvalue median diff softmax log_softmax glu flip roll
    repeat_each tril triu gather fft fft_from_real fft_to_real border_pad_backward linalg_det linalg_inv_ex
    linalg_cholesky_ex diag_embed nansum reflection_pad1d reflection_pad2d reflection_pad3d
    replication_pad1d replication_pad2d replication_pad3d circular_pad1d circular_pad2d circular_pad3d
""".split()  # noqa: SIM905
_FOLDED = """
    conv conv_input_grad conv_transpose max_pool2d_with_indices max_pool3d_with_indices avg_pool2d avg_pool3d
    avg_pool_grad adaptive_avg_pool2d adaptive_avg_pool3d adaptive_avg_pool_grad adaptive_max_pool2d adaptive_max_pool3d
    native_layer_norm native_group_norm fused_rms_norm
""".split()  # noqa: SIM905
_RULES: dict[str, Callable[[Call], Any]] = {
    **dict.fromkeys(_ALONG_DIMS, _along_dims),
    **dict.fromkeys(["prod", "argmax", "argmin", "max_all", "min_all"], _along_one_or_all),
    **dict.fromkeys(_FOLDED, _folded),
    **dict.fromkeys(["copy_", "fill_", "fill_with_tensor_", "zero_"], _broadcast),
    **dict.fromkeys(["view", "alias", "squeeze", "squeeze_all", "unsqueeze"], _reshaped),
    **dict.fromkeys(["unsafe_view", "reshaped_copy"], lambda call: TENSORS.reshaped_copy(call.args[0], call.whole)),
    **dict.fromkeys(["mm", "bmm", "mv", "dot"], _matmul),
    **dict.fromkeys(["index_put_", "index_accumulate_"], _index_write),
    **dict.fromkeys(["linalg_solve_ex", "linalg_solve_triangular"], _solved),
    **dict.fromkeys(["mse_loss", "huber_loss", "smooth_l1_loss"], _loss),
    **dict.fromkeys(["binary_cross_entropy", "binary_cross_entropy_with_logits"], _loss),
    **dict.fromkeys(["nll_loss", "nll_loss2d", "nll_loss_grad"], _nll),
    **dict.fromkeys(["cat", "stack"], _joined),
    "first_element": lambda call: TENSORS.select(call.args[0], 1, 0),
    "t": lambda call: TENSORS.permute(call.args[0], (0, *range(len(call.shape), 0, -1))),
    "permute": lambda call: call.op(call.args[0], (0, *_shifted(call.args[1]))),
    "expand": lambda call: call.op(_with_rank(call.args[0], len(call.shape)), call.whole),
    "repeat": lambda call: call.op(_with_rank(call.args[0], len(call.shape)), (1, *call.args[1])),
    "constant_pad_nd": lambda call: call.op(call.args[0], ((0, 0), *call.args[1]), call.args[2]),
    "outer": lambda call: call.args[0].unsqueeze(-1) * call.args[1].unsqueeze(-2),
    "relayout": lambda call: call.args[0].clone().contiguous(),
    "max_pool": lambda call: _folded(call) if len(call.shape) > call.args[1] else None,
    "max_pool_grad": lambda call: _folded(call, 2),
    "trace": lambda call: call.args[0].diagonal(0, 1, 2).sum(1),
    "conv_bias_grad": lambda call: call.args[0].sum((1, *range(3, call.args[0].ndim))),
    "conv_weight_grad": _conv_weight_grad,
    "attention": _attention,
    "sum_to_size": _sum_to_size,
    "addmm": _addmm,
    "index": _index,
    "index_select": _index_select,
    "embedding": _embedding,
}


def may_differ_in_shape(op: Any) -> bool:
    """Whether the shape of its result could follow from values, as that of `nonzero` or of an index by a mask does."""
    return op is not None and rule_for(op) in (None, _index)


def rule_for(op: Any) -> Callable[[Call], Any] | None:
    if isinstance(op.op if type(op) is InPlace else op, Pointwise):
        return _broadcast
    return _RULES.get(getattr(op, "name", ""))
