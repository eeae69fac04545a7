"""Walks through several arrays of one shape at once, whatever their strides."""

from collections.abc import Sequence
from typing import NamedTuple

from ..geometry import Shape
from .builder import Code
from .records import Table, Word
from .values import Pointer, Value

Dimension = tuple[int, Shape]  # its size, and each array's step along it


def merged(shape: Shape, steps: Sequence[Sequence[int]]) -> list[Dimension]:
    """As few dimensions as visit the same elements, and at least one. The first array's innermost comes first."""
    dims: list[Dimension] = []
    for size, along in sorted(zip(shape, zip(*steps)), key=lambda dim: abs(dim[1][0])):
        if dims and along == tuple(step * dims[-1][0] for step in dims[-1][1]):
            dims[-1] = dims[-1][0] * size, dims[-1][1]
        elif size > 1:
            dims.append((size, along))
    return dims or [(1, (0,) * len(steps))]


class Walk(NamedTuple):
    arrays: Word
    ndim: Word
    sizes: Table
    steps: Table  # by dimension, and then by array


def walk(dims: Sequence[Dimension], arrays: int) -> Walk:
    sizes, steps = zip(*dims or [(1, (0,) * arrays)])
    return Walk(arrays, len(sizes), sizes, steps)


def offsets(code: Code, walk: Walk, position: Value, found: Pointer) -> None:
    """Emit code that stores how far each array's element at a position of the walk is from its first."""
    with code.loop(0, walk.arrays) as array:
        found[array] = 0
    rest = code.variable(position)
    with code.loop(0, walk.ndim) as dim:
        rest.value, index = divmod(rest.value, walk.sizes[dim])
        with code.loop(0, walk.arrays) as array:
            found[array] += index * walk.steps[dim * walk.arrays + array]
