"""What a captured step is made of: blocks of memory, views of them, and nodes that read and write the views."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np

from ..core import geometry
from ..core.dtypes import Array
from ..core.lines import Line
from ..core.shapes import Shape

extent = lru_cache(maxsize=4096)(geometry.extent)


class Block:
    """A stretch of memory. Between `functional` and `in_place`, it is written only once, and so stands for a value."""

    __slots__ = ("constant", "size")

    def __init__(self, size: int, constant: Array = None) -> None:
        self.size, self.constant = size, constant


NOWHERE = Block(0)  # for a view that is kept for its form, and should not hold a constant alive


class Ref(NamedTuple):
    """A view of a block. The offset and the strides count bytes."""

    block: Block
    offset: int
    shape: Shape
    strides: Shape
    dtype: np.dtype

    @classmethod
    def new(cls, shape: Shape, dtype: np.dtype, strides: Shape | None = None) -> Ref:
        """All of a new block."""
        strides = geometry.dense_strides(shape, dtype.itemsize) if strides is None else strides
        return cls(Block(extent(shape, strides, dtype.itemsize)), 0, shape, strides, dtype)

    @classmethod
    def of(cls, array: Array) -> Ref:
        """A constant. Nothing may change the array afterwards."""
        return cls(Block(geometry.span(array), array), 0, array.shape, array.strides, array.dtype)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def end(self) -> int:
        return self.offset + extent(self.shape, self.strides, self.dtype.itemsize)

    def at(self, block: Block, shift: int = 0) -> Ref:
        """The same view of another block."""
        return Ref(block, self.offset + shift, self.shape, self.strides, self.dtype)

    def shaped(self, shape: Shape, strides: Shape) -> Ref:
        return Ref(self.block, self.offset, shape, strides, self.dtype)

    def broadcast(self, shape: Shape) -> Ref:
        return self if shape == self.shape else self.shaped(shape, _stretched(self.shape, self.strides, len(shape)))

    def dense(self, dtype: np.dtype | None = None) -> Ref:
        """A new block of this shape, with no gaps, and the dimensions in the same order."""
        dtype = dtype or self.dtype
        return Ref.new(self.shape, dtype, _dense_strides(self.shape, self.strides, dtype.itemsize))

    def fills_block(self) -> bool:
        return self.size * self.dtype.itemsize == self.block.size and self.lies_like(self.dense())

    def lies_like(self, other: Ref) -> bool:
        """Whether it has the dtype and the layout of another view of the same shape."""
        if self.dtype != other.dtype or self.strides == other.strides:
            return self.dtype == other.dtype
        return all(a == b or size == 1 for a, b, size in zip(self.strides, other.strides, self.shape))

    def may_meet(self, other: Ref) -> bool:
        """For two views of one block. False only if they share no element."""
        if self.end <= other.offset or other.end <= self.offset:
            return False
        # Columns of a matrix lie among each other, but at different places within a row.
        period, reach = _period(self.shape, self.strides, self.dtype.itemsize)
        theirs, their_reach = _period(other.shape, other.strides, other.dtype.itemsize)
        return not (period == theirs > 0 and reach <= (other.offset - self.offset) % period <= period - their_reach)


@lru_cache(maxsize=4096)
def _stretched(shape: Shape, strides: Shape, ndim: int) -> Shape:
    return (0,) * (ndim - len(shape)) + tuple([step * (size != 1) for size, step in zip(shape, strides)])


@lru_cache(maxsize=4096)
def _dense_strides(shape: Shape, strides: Shape, itemsize: int) -> Shape:
    repeats = any(size > 1 and not step for size, step in zip(shape, strides))
    return geometry.dense_strides(shape, itemsize, None if repeats else memory_order(strides))


@lru_cache(maxsize=4096)
def _period(shape: Shape, strides: Shape, itemsize: int) -> tuple[int, int]:
    """The longest stride, and how far the other dimensions reach."""
    period, size = max([(step, size) for step, size in zip(strides, shape) if size > 1], default=(0, 1))
    return period, extent(shape, strides, itemsize) - period * (size - 1)


def memory_order(strides: Shape) -> list[int]:
    """The dimensions, outermost first."""
    return sorted(range(len(strides)), key=lambda dim: -strides[dim])


class Kind(Enum):
    """With what `Node.work` holds for each."""

    MAP = "elementwise, on operands of one shape: a Formula, or None to copy or convert"
    SUM = "None. The result has the operand's shape, with a stride of 0 along what is summed"
    CALL = "an Invocation, in Python"
    LAUNCH = "a Recipe of native kernels"
    CHECK = "None. A replay stops unless the two operands are alike"


MAP, SUM, CALL, LAUNCH, CHECK = Kind


class Invocation(NamedTuple):
    """A call of an array function. In `arguments`, or in a tuple among them, an `Operand` stands for an input."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    returns: tuple[bool, ...]  # for each result, whether it is an array and not None
    edits: bool = False  # it returns nothing, and changes the output, which counts as a last input
    early: bool = False  # it may run before the calls that came before it

    def __call__(self, inputs: Sequence[Array]) -> list[Array | None]:
        return listed(self.function(*[_filled(each, inputs) for each in self.arguments]))


def listed(results: Any) -> list[Array | None]:
    return list(results) if isinstance(results, tuple | list) else [] if results is None else [results]


class Operand(int):
    """A position among a node's inputs."""


def _filled(argument: Any, inputs: Sequence[Array]) -> Any:
    if type(argument) is Operand:
        return inputs[argument]
    return tuple([_filled(each, inputs) for each in argument]) if type(argument) is tuple else argument


@dataclass(slots=True, eq=False)
class Node:
    kind: Kind
    name: str
    work: Any
    inputs: Sequence[Ref]
    outputs: Sequence[Ref]
    line: Line | None = None
    into: Block | None = None  # it writes a part of its output's block, and the rest is as in this one

    @property
    def can_fail(self) -> bool:
        """Whether a replay may have to stop here."""
        kind = self.kind
        return kind is CALL or kind is CHECK or (kind is LAUNCH and any(step.kind for step in self.work.steps))

    def blocks_read(self) -> Iterator[Block]:
        for ref in self.inputs:
            yield ref.block
        if self.into is not None:
            yield self.into


def copy(source: Ref, target: Ref, line: Line | None = None, into: Block | None = None) -> Node:
    return Node(MAP, "copy", None, (source.broadcast(target.shape),), (target,), line, into)


def whole(block: Block) -> Ref:
    """All of a block, in the widest elements that fit."""
    dtype = np.dtype(np.uint8 if block.size % 4 else np.int32)
    return Ref(block, 0, (block.size // dtype.itemsize,), (dtype.itemsize,), dtype)


@dataclass
class Graph:
    nodes: list[Node]
    inputs: list[Block]  # memory that the caller provides, and that the step may write to
    results: list[Block]  # memory that the caller allocates and keeps
    ends: dict[Block, Block] = field(default_factory=dict)  # what each input that is written has to hold at the end

    def copy(self) -> Graph:
        nodes = [Node(n.kind, n.name, n.work, n.inputs, n.outputs, n.line, n.into) for n in self.nodes]
        return Graph(nodes, self.inputs[:], self.results[:], dict(self.ends))

    def kept(self) -> set[Block]:
        """The values that outlast the step."""
        return {*self.results, *self.ends.values()}

    def rename(self, names: dict[Block, Block]) -> None:
        """Use each of these blocks in place of its key."""
        for node in self.nodes if names else ():
            node.inputs = [ref.at(names[ref.block]) if ref.block in names else ref for ref in node.inputs]
            node.outputs = [ref.at(names[ref.block]) if ref.block in names else ref for ref in node.outputs]
            node.into = names.get(node.into, node.into)  # type: ignore[arg-type]
        self.results = [names.get(block, block) for block in self.results]
        self.ends = {block: names.get(end, end) for block, end in self.ends.items()}
