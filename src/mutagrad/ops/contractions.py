"""`einsum` and its special cases, lowered to matrix products."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from ..backends.fusion import LARGE
from ..core.registry import function, function_and_method
from ..core.shapes import Shape, integers, wrap_dim
from ..core.tensor import Tensor, check_tensor
from .arguments import check_tensors
from .products import matmul
from .subscripts import Equation, Labels, from_sublist, parse

Step = tuple[Callable[..., Tensor], tuple[Any, ...]]  # a method of Tensor, and its arguments


def _after(steps: Sequence[Step], tensor: Tensor) -> Tensor:
    for call, arguments in steps:
        tensor = call(tensor, *arguments)
    return tensor


def _reduction(labels: Labels, shape: Shape, sizes: dict[int, int], needed: set[int]) -> tuple[list[Step], Labels]:
    """The steps that rid one operand of repeated, broadcast and unneeded labels, and the labels that remain."""
    steps: list[Step] = []
    own = dict(zip(labels, shape))
    for label in own:
        while labels.count(label) > 1:
            dims = [dim for dim, item in enumerate(labels) if item == label][:2]
            steps.append((Tensor.diagonal, (0, *dims)))
            labels = (*[item for dim, item in enumerate(labels) if dim not in dims], label)
    gone = tuple(dim for dim, label in enumerate(labels) if label not in needed or own[label] != sizes[label])
    if gone:
        steps.append((Tensor.squeeze if all(own[labels[dim]] == 1 for dim in gone) else Tensor.sum, (gone,)))
    return steps, tuple(label for dim, label in enumerate(labels) if dim not in gone)


def _arrangement(labels: Labels, groups: Sequence[Labels], sizes: dict[int, int]) -> list[Step]:
    """The steps that give an operand one dimension for each group of labels."""
    order = tuple(label for group in groups for label in group)
    steps: list[Step] = [] if order == labels else [(Tensor.permute, (tuple(map(labels.index, order)),))]
    if any(len(group) != 1 for group in groups):
        steps.append((Tensor.reshape, (tuple(math.prod(sizes[label] for label in group) for group in groups),)))
    return steps


def _row_by_row(a: Tensor, b: Tensor) -> Tensor:
    """The dot products along the last dimension."""
    if a.dtype is not b.dtype or a.dtype.itemsize < 4:  # `matmul` refuses these, or computes them more precisely
        return matmul(a.unsqueeze(-2), b.unsqueeze(-1)).view(a.shape[:-1])
    return (a * b).sum(-1, dtype=a.dtype)


class _Pair:
    """The contraction of two operands, which keeps the labels that are still needed."""

    def __init__(self, a: Labels, b: Labels, needed: set[int], sizes: dict[int, int]) -> None:
        batch = tuple(label for label in a if label in b and label in needed)
        summed = tuple(label for label in a if label in b and label not in needed)
        rows, columns = (tuple(label for label in own if label not in other) for own, other in ((a, b), (b, a)))
        stacked = [(label,) for label in batch]  # not merged, which could need a copy
        self.labels = batch + rows + columns
        self.multiply: Callable[..., Tensor] = matmul if summed else Tensor.mul
        left, right = [rows, summed], [summed, columns]
        if summed and batch and not rows + columns:
            self.multiply, left, right = _row_by_row, [summed], [summed]
        self.left, self.right = _arrangement(a, stacked + left, sizes), _arrangement(b, stacked + right, sizes)
        shape = tuple(sizes[label] for label in self.labels)
        has_shape = len(rows) == len(columns) == 1 or self.multiply is _row_by_row
        self.last: list[Step] = [] if has_shape else [(Tensor.view, (shape,))]

    def __call__(self, a: Tensor, b: Tensor) -> Tensor:
        return _after(self.last, self.multiply(_after(self.left, a), _after(self.right, b)))


class _Plan:
    """All the steps of one equation, for operands of given shapes."""

    def __init__(self, equation: Equation, shapes: Sequence[Shape]) -> None:
        inputs, output, sizes, path = equation
        self.reductions: list[list[Step]] = []
        self.pairs: list[tuple[int, int, _Pair]] = []
        terms: dict[int, Labels] = {}  # the values still to be contracted, by number; products follow the operands
        whole = [[label for label, size in zip(*term) if size == sizes[label]] for term in zip(inputs, shapes)]
        for n, (labels, shape) in enumerate(zip(inputs, shapes)):
            steps, terms[n] = _reduction(labels, shape, sizes, set(output).union(*whole[:n], *whole[n + 1 :]))
            self.reductions.append(steps)
        for positions in path:
            left, *others = [list(terms)[position] for position in sorted(positions)]
            terms[left] = terms.pop(left)
            for right in others:
                a, b = terms.pop(left), terms.pop(right)
                pair = _Pair(a, b, set(output).union(*terms.values()), sizes)
                self.pairs.append((left, right, pair))
                left = len(inputs) + len(self.pairs) - 1
                terms[left] = pair.labels
        (labels,) = terms.values()
        untouched = not (self.pairs or self.reductions[0])  # even then the result is a new view
        self.order = tuple(map(labels.index, output)) if labels != output or untouched else None

    def __call__(self, operands: Sequence[Tensor]) -> Tensor:
        values = dict(enumerate(map(_after, self.reductions, operands)))
        for number, (left, right, pair) in enumerate(self.pairs, len(operands)):
            values[number] = pair(values.pop(left), values.pop(right))
        (result,) = values.values()
        return result if self.order is None else result.permute(self.order)


@functools.lru_cache(maxsize=1024)
def _plan(equation: str, shapes: tuple[Shape, ...]) -> _Plan:
    return _Plan(parse(equation, shapes), shapes)


@function()
def einsum(*args: Any) -> Tensor:
    """Sums of products in Einstein's notation: `einsum("ij,jk->ik", a, b)`, or `einsum(a, [0, 1], b, [1, 2])`."""
    if len(args) < 2:
        raise ValueError(
            "einsum(): must specify the equation string and at least one operand, "
            "or at least one operand and its subscripts list"
        )
    equation, operands = args[0], args[1:]
    if isinstance(equation, Tensor):
        equation, operands = ",".join(map(from_sublist, args[1::2])), args[:-1:2]
        if len(args) % 2:
            equation += f"->{from_sublist(args[-1])}"
    elif not isinstance(equation, str):
        raise TypeError(f"einsum(): argument 'equation' must be str, not {type(equation).__name__}")
    elif len(operands) == 1 and isinstance(operands[0], list | tuple):
        operands = tuple(operands[0])
    for operand in operands:
        check_tensor(operand, "einsum", "operands")
    return _plan(equation, tuple([operand._array.shape for operand in operands]))(operands)


@functools.lru_cache(maxsize=1024)
def _contraction(dims: int | tuple[Shape, Shape], a: Shape, b: Shape) -> _Plan:
    if isinstance(dims, int):
        if not 0 <= dims <= min(len(a), len(b)):
            raise RuntimeError(f"tensordot expects dims >= 0 and dims <= ndim_a, ndim_b, but got dims={dims}")
        dims = tuple(range(-dims, 0)), tuple(range(dims))
    first, second = (tuple(wrap_dim(d, len(shape)) for d in own) for own, shape in zip(dims, (a, b)))
    if len(first) != len(second):
        raise RuntimeError("both dimension lists should have same length")
    for own, shape in (first, a), (second, b):
        if len(set(own)) < len(own) or len(own) > len(shape):
            raise RuntimeError(f"tensordot: a dim appears multiple times in the list of dims {list(own)}")
    for i, j in zip(first, second):
        if a[i] != b[j] and 1 not in (a[i], b[j]):
            raise RuntimeError(
                f"contracted dimensions need to match, but first has size {a[i]} in dim {i} "
                f"and second has size {b[j]} in dim {j}"
            )
    left, right = range(len(a)), [first[second.index(dim)] if dim in second else len(a) + dim for dim in range(len(b))]
    output = [label for label in (*left, *right) if label not in first]
    return _plan("{},{}->{}".format(*map(from_sublist, (left, right, output))), (a, b))


@function(out=True)
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    """Contract the last `dims` dimensions of `a` with the first of `b`, or two lists of dimensions pairwise."""
    check_tensors("tensordot", a=a, b=b)
    if a.dtype is not b.dtype:
        raise RuntimeError("both inputs should have same dtype")
    if isinstance(dims, Tensor):
        dims = dims.item() if dims.numel() == 1 else dims.tolist()
    if not isinstance(dims, int):
        dims = tuple([integers((own,), "dims") for own in dims])
    return _contraction(dims, a._array.shape, b._array.shape)((a, b)).to(a.dtype)


@function_and_method(out=True)
def inner(input: Tensor, other: Tensor) -> Tensor:
    """The sums of products over the last dimensions, for every pair of rows."""
    check_tensor(other, "inner", "other")
    a, b = input._array.shape, other._array.shape
    if not a or not b:
        return input * other
    if a[-1] != b[-1]:
        raise RuntimeError(
            f"inner() the last dimension must match on both input tensors but got shapes {list(a)} and {list(b)}"
        )
    return tensordot(input, other, (-1, -1))


@function_and_method(out=True)
def kron(input: Tensor, other: Tensor) -> Tensor:
    """The Kronecker product."""
    check_tensor(other, "kron", "other")
    ndim = max(input.ndim, other.ndim)
    left, right = ((1,) * (ndim - tensor.ndim) + tensor._array.shape for tensor in (input, other))
    blocks = input.reshape([n for size in left for n in (size, 1)])
    within = other.reshape([n for size in right for n in (1, size)])
    shape = [m * n for m, n in zip(left, right)]
    if math.prod(shape) >= LARGE and right[-1] < 64 and not (input.requires_grad or other.requires_grad):
        # Short rows are slow to multiply, so each factor is first spread over the whole width.
        blocks, within = (x.expand(*x.shape[:-2], left[-1], right[-1]).flatten(-2) for x in (blocks, within))
    return (blocks * within).reshape(shape)
