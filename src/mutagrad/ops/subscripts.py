"""Reading an `einsum` equation, and choosing the order of its contractions."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.shapes import Shape

LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
# One for each dimension: a letter's place in LETTERS, or a place in the ellipsis counted back from -1.
Labels = tuple[int, ...]


class Equation(NamedTuple):
    inputs: tuple[Labels, ...]
    output: Labels
    sizes: dict[int, int]  # by label, after broadcasting
    path: list[Shape]  # the positions to contract at each step; the result joins the end of the list


def from_sublist(sublist: Sequence[Any]) -> str:
    """The subscripts that a list of numbers and `...` stands for."""
    if any(item is not ... and not 0 <= operator.index(item) < len(LETTERS) for item in sublist):
        raise ValueError("einsum(): subscript in subscript list is not within the valid range [0, 52)")
    return "".join("..." if item is ... else LETTERS[item] for item in sublist)


def _split(term: str, owner: str) -> tuple[Labels, bool, Labels]:
    """The labels before the ellipsis, whether there is one, and the labels after it."""
    before, dots, after = term.partition("...")
    if "." in before + after:
        raise RuntimeError(f"einsum(): found '.' for {owner} that is not part of its one ellipsis")
    if not set(before + after) <= set(LETTERS):
        raise RuntimeError(f"einsum(): invalid subscript given for {owner}, subscripts must be in [a-zA-Z]")
    return tuple(map(LETTERS.index, before)), bool(dots), tuple(map(LETTERS.index, after))


def _input_labels(term: str, ndim: int, position: int) -> Labels:
    before, dots, after = _split(term, f"operand {position}")
    named = len(before + after)
    if named > ndim or (named < ndim and not dots):
        raise RuntimeError(
            f"einsum(): the number of subscripts in the equation ({named}) "
            f"{'is more than' if dots else 'does not match'} the number of dimensions ({ndim}) for operand {position}"
            + ("" if dots else " and no ellipsis was given")
        )
    return (*before, *range(named - ndim, 0), *after)


def _output_labels(term: str | None, used: list[int]) -> Labels:
    ellipsis = range(min([0, *used]), 0)
    if term is None:
        return (*ellipsis, *sorted(label for label in used if label >= 0 and used.count(label) == 1))
    before, dots, after = _split(term, "the output")
    for label in before + after:
        if label not in used:
            raise RuntimeError(
                f"einsum(): output subscript {LETTERS[label]} does not appear in the equation for any input operand"
            )
        if (before + after).count(label) > 1:
            raise RuntimeError(f"einsum(): output subscript {LETTERS[label]} appears more than once in the output")
    return (*before, *(ellipsis if dots else ()), *after)


def _sizes(inputs: Sequence[Labels], shapes: Sequence[Shape]) -> dict[int, int]:
    sizes: dict[int, int] = {}
    for position, (labels, shape) in enumerate(zip(inputs, shapes)):
        for label, size in zip(labels, shape):
            name = "a dimension covered by ellipsis" if label < 0 else f"subscript {LETTERS[label]}"
            if size != (first := shape[labels.index(label)]):
                raise RuntimeError(
                    f"einsum(): {name} is repeated for operand {position} but the sizes don't match, {size} != {first}"
                )
            if sizes.get(label, 1) == 1:
                sizes[label] = size
            elif size not in (1, sizes[label]):
                raise RuntimeError(
                    f"einsum(): {name} has size {size} for operand {position} which does not broadcast with "
                    f"previously seen size {sizes[label]}"
                )
    return sizes


def _path(inputs: Sequence[Labels], output: Labels, shapes: Sequence[Shape], known: list[int]) -> list[Shape]:
    if len(inputs) < 3 or len(known) > len(LETTERS):
        return [tuple(range(len(inputs)))]
    *terms, result = ("".join(LETTERS[known.index(label)] for label in labels) for labels in (*inputs, output))
    stand_ins = [np.broadcast_to(0.0, shape) for shape in shapes]
    search: Any = ("optimal" if len(inputs) < 6 else "greedy", 1 << 62)  # with no limit on intermediate sizes
    return np.einsum_path(f"{','.join(terms)}->{result}", *stand_ins, optimize=search)[0][1:]


@functools.lru_cache(maxsize=1024)
def parse(equation: str, shapes: tuple[Shape, ...]) -> Equation:
    """The equation as it applies to operands of these shapes."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(shapes):
        which = "more" if len(shapes) > len(terms) else "fewer"
        raise RuntimeError(f"einsum(): {which} operands were provided than specified in the equation")
    inputs = tuple(_input_labels(term, len(shape), n) for n, (term, shape) in enumerate(zip(terms, shapes)))
    sizes = _sizes(inputs, shapes)
    output = _output_labels(right if arrow else None, [label for labels in inputs for label in labels])
    return Equation(inputs, output, sizes, _path(inputs, output, shapes, list(sizes)))
