"""An elementwise formula on operands of any layouts that broadcast: its loop, called for each row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ..geometry import Shape, stretched
from ..settings import fitted
from . import copies, elementwise, jit, known, launch
from .builder import ELEMENTS, Code
from .elementwise import BLOCK, Formula, Kind
from .records import Word, unpack
from .values import WORD, Value
from .walks import Walk, merged, offsets, walk

_NUMBERS = {float: Kind.FLOAT, int: Kind.INT}


class _Rows(NamedTuple):
    columns: Word  # first, as the loop reads its size from here
    kernel: Word
    blocks: Word  # in a row
    walk: Walk  # in bytes


@jit.function
def _rows(code: Code, packed: Value, operands: Value, first: Value, last: Value, scratch: Value) -> None:
    """An item is a block of a row."""
    _, kernel, blocks, rows = unpack(_Rows, packed.pointer())
    places, left = code.stack(WORD, launch.MAX_OPERANDS), code.variable(0)
    with code.loop(first // blocks, launch.ceil_div(last, blocks)) as row:
        with code.when(left.value == 0):  # divisions cost more than a short row, so most rows just step
            offsets(code, rows, row, places)
            with code.loop(0, rows.arrays) as array:
                places[array] += operands.pointer()[array]
            left.value = rows.sizes[0] - row % rows.sizes[0]
        code.call(kernel, packed, places, (first - row * blocks).at_least(0), (last - row * blocks).at_most(blocks), 0)
        with code.loop(0, rows.arrays) as array:
            places[array] += rows.steps[array]
        left.value -= 1


@dataclass
class Plan:
    launch: Callable
    shape: Shape
    dtype: np.dtype
    strides: Shape
    numbers: Sequence[int]  # the operands that are not arrays
    copied: Sequence[tuple[int, Shape]]  # those that the loop cannot read where they lie, and their new strides
    flat: bool  # `elementwise.compile_loop` takes such operands too
    work: known.Work
    uses: int = 0

    @cached_property
    def checked(self) -> tuple[Callable, Callable]:
        """`run` behind native checks of its operands, and those checks alone. Not for a plan that copies any."""
        return known.checked(self.work, self.dtype, self.shape, self.strides)

    def run(self, operands: Sequence[Any], out: np.ndarray | None = None) -> np.ndarray:
        arrays = list(operands)
        self.uses += 1
        for index in self.numbers:
            arrays[index] = np.array(arrays[index], float if type(arrays[index]) is int else None)
        for index, strides in self.copied:
            source = np.broadcast_to(arrays[index], self.shape)
            arrays[index] = np.ndarray(self.shape, source.dtype, strides=strides)
            if source.itemsize > 1 and source.flags.aligned:
                copies.copy_into(arrays[index], source)
            else:
                np.copyto(arrays[index], source)
        if out is None:
            out = np.ndarray(self.shape, self.dtype, strides=self.strides)
        self.launch(*arrays, out)
        return out


class _Form(NamedTuple):
    dtype: np.dtype
    shape: Shape
    strides: Shape


@lru_cache(maxsize=256)
def _inner_dims(shape: Shape, ranks: tuple[Shape, ...]) -> list[list[int]]:
    arrays = [as_strided(np.empty(1, bool), shape, strides) for strides in ranks]
    steps = np.nditer([*arrays, None], op_dtypes=[None] * len(arrays) + [np.dtype(bool)]).operands[-1].strides
    return [[dim for dim, other in enumerate(steps) if other < step] for step in steps]


def _dense_steps(shape: Shape, strides: Sequence[Shape]) -> Shape:
    """The strides, in elements, that NumPy would give the result of a ufunc. Only the order of its operands' counts."""
    sizes = [[0, *map(abs, each)] for each in strides]
    ranks = tuple([tuple(map(sorted(each).index, each[1:])) for each in sizes])
    inner = _inner_dims(tuple([min(size, 2) for size in shape]), ranks)
    return tuple([prod(map(shape.__getitem__, dims)) for dims in inner])


@fitted
def plan(formula: Formula, forms: tuple, in_place: bool, least: tuple[int, int], halves: bool = False) -> Plan | None:
    """How to run a formula on operands, each given as its type or as an array's dtype, shape and strides.

    None if it cannot be done, or if there are fewer elements than the `least` for an approximate or an exact formula.
    Flat operands of an exact formula are left to `elementwise`, unless the result overwrites the first.
    With `halves`, the arrays and the result are in half precision. Their loop is not put off, as casts need loops too.
    """
    arrays = {index: _Form(*form) for index, form in enumerate(forms) if type(form) is tuple}
    if in_place and any(step < 0 for array in arrays.values() for step in array.strides):
        return None
    dtypes, half = {array.dtype for array in arrays.values()} - {np.dtype(bool)}, None
    if halves:
        half = elementwise.half_among(dtypes)
        if half is None or any(array.shape and array.dtype.char not in "eE?" for array in arrays.values()):
            return None
        dtypes = dtypes - {half} | {np.dtype(np.float32)}
    if len(dtypes) != 1 or (dtype := dtypes.pop()) not in ELEMENTS or len(forms) >= launch.MAX_OPERANDS:
        return None
    shapes = {array.shape for array in arrays.values()}
    try:
        shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    except ValueError:
        return None
    if prod(shape) < min(least) or (in_place and arrays[0].shape != shape):
        return None
    strides = [(0,) * len(shape)] * len(forms)
    for index, array in arrays.items():
        strides[index] = stretched(array.shape, array.strides, shape) or ()
    dense = _dense_steps(shape, strides[:1] if in_place else strides)
    inner = min((dim for dim, size in enumerate(shape) if size > 1), key=dense.__getitem__)
    kinds: list[Any] = [_NUMBERS.get(form, Kind.SCALAR if form is dtype.type else None) for form in forms]
    copied, flat = [], True
    in_c_order = [prod(shape[dim + 1 :]) if size > 1 else 0 for dim, size in enumerate(shape)]
    for index, array in arrays.items():
        itemsize = array.dtype.itemsize
        if array.shape and array.shape != shape:
            flat = False
        elif any(strides[index]):
            flat &= strides[index] == tuple([step * itemsize for step in in_c_order])
        one = Kind.SCALAR if array.dtype == dtype else Kind.BROADCAST
        kinds[index] = Kind.MASK if array.dtype == bool else Kind.DENSE if strides[index][inner] else one
        flat &= kinds[index] != Kind.BROADCAST
        if kinds[index] != one and strides[index][inner] != itemsize:
            strides[index] = tuple(step * itemsize for step in dense)
            copied.append((index, strides[index]))
    found = None not in kinds and elementwise.traits(formula, dtype, tuple(kinds))
    if not found or found.result is None or prod(shape) < least[found.exact]:
        return None
    if flat and found.exact and not (in_place or halves):
        return None
    if in_place and (found.result != arrays[0].dtype or arrays[0].strides[inner] != found.result.itemsize):
        return None
    made = half if half is not None and found.result == dtype else found.result
    result = arrays[0].strides if in_place else tuple(step * made.itemsize for step in dense)
    (columns, _), *outer = merged(shape, [dense, *strides, result])
    rows = walk([(size, steps[1:]) for size, steps in outer], len(forms) + 1)
    sizes = _Rows(columns, elementwise.kernel(formula, dtype, kinds, half=half), launch.ceil_div(columns, BLOCK), rows)
    work = known.Work(forms, in_place, _rows(), sizes, prod(rows.sizes) * sizes.blocks, prod(shape) * found.cycles)
    run = launch.plan(work.kernel, sizes, work.items, work.cycles)
    numbers = [index for index in range(len(forms)) if index not in arrays]
    return Plan(run, shape, made, result, numbers, copied, flat, work)
