"""What an array function comes to in launches of kernels, so that `compile` can make those itself.

The function runs twice, on random operands. The arrays that both runs use are its tables, and the rest are its
temporaries. The launches of the first run are then made on the operands of the second, and must give its very bits.
So a function that does any of its work in NumPy is found out. One that branches on a value is not: it must say so,
through `launch.raised`.
"""

import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..geometry import Shape
from . import capi, launch
from .program import Kind, Place, Step, program

Array = np.ndarray
Form = tuple[Shape, Shape, np.dtype]  # a shape, strides and a dtype

_turn = threading.Lock()


class Recipe(NamedTuple):
    """A step's places count through the operands, the temporaries and the tables."""

    steps: list[Step]
    temporaries: list[tuple[int, np.dtype]]  # each with its number of elements
    tables: list[Array]
    results: list[tuple[Place, Form] | None]


class _Run(NamedTuple):
    operands: list[Array]
    launches: list[tuple[Any, ...]]  # the packed launch and its arrays, or None and a flag
    results: list[Array | None]


def _extent(form: Form) -> int:
    shape, strides, dtype = form
    return dtype.itemsize + sum((size - 1) * step for size, step in zip(shape, strides))


def _sample(form: Form, seed: int) -> Array:
    """Zeros and ones, as an index may be, or positive floats, as a variance may be. A recurrence needs them small."""
    shape, strides, dtype = form
    noise = (np.arange(1, 1010) * (seed + 0.618034)) ** 2 % 1
    pattern = ((noise + 0.25) / 16 if dtype.kind == "f" else noise < 0.5).astype(dtype)
    pattern[0] = pattern[0] or 1  # or a copy that NumPy made of a few zeros could pass for a blank temporary
    return np.ndarray(shape, dtype, np.resize(pattern, _extent(form) // dtype.itemsize), 0, strides)


def _observe(function: Callable[..., list], forms: Sequence[Form], seed: int) -> _Run:
    operands, launches, me = [_sample(form, 97 * seed + at) for at, form in enumerate(forms)], [], threading.get_ident()

    def note(*launched: Any) -> None:
        if threading.get_ident() == me:
            launches.append(launched)

    with _turn, launch.observed(note):
        return _Run(operands, launches, function(*operands))


def _root(array: Array) -> Array:
    while isinstance(array.base, Array):
        array = array.base
    return array


def _recipe(first: _Run, second: _Run) -> Recipe:
    used = {id(root := _root(array)): root for _, *arrays in first.launches for array in arrays}
    lasting = {id(_root(array)) for _, *arrays in second.launches for array in arrays}
    for operand in first.operands:
        used.pop(id(_root(operand)), None)
    temporaries, tables = ([root for key, root in used.items() if (key in lasting) == kept] for kept in (False, True))
    everything = [*first.operands, *temporaries, *tables]
    numbers = {id(_root(array)): at for at, array in enumerate(everything)}

    def place(array: Array) -> Place:
        at = numbers[id(_root(array))]
        return at, capi.address(array) - capi.address(everything[at])

    steps, zero = [], (len(everything), 0)
    for packed, *arrays in first.launches:
        if packed is None:
            steps.append(Step(Kind.CHECK, items=arrays[0].nbytes, operands=[place(arrays[0]), zero]))
        else:
            steps.append(Step(Kind.KERNEL, *launch.described(packed), operands=list(map(place, arrays))))
    results = [None if out is None else (place(out), (out.shape, out.strides, out.dtype)) for out in first.results]
    if any(result and not 0 <= result[0][0] - len(first.operands) < len(temporaries) for result in results):
        raise KeyError("a result is not new")
    return Recipe(steps, [(root.size, root.dtype) for root in temporaries], [*tables, np.zeros(1, np.int64)], results)


def _reproduces(recipe: Recipe, run: _Run) -> bool:
    # What no launch writes shows as NaN. An integer may be an index, and only 0 is safe for that.
    blanks = [np.full(size, np.nan if dtype.kind == "f" else 0, dtype) for size, dtype in recipe.temporaries]
    scratch = np.empty(max([step.room for step in recipe.steps], default=0) + 1, np.uint8)
    arrays = [*run.operands, *blanks, *recipe.tables, scratch]
    if program(recipe.steps, [], (len(arrays) - 1, 0))(arrays) is not None:
        return False
    for result, expected in zip(recipe.results, run.results):
        if result is not None:
            (at, offset), (shape, strides, dtype) = result
            if not np.array_equal(np.ndarray(shape, dtype, arrays[at], offset, strides), expected):  # type: ignore[arg-type]
                return False
    return True


def record(function: Callable[..., list], forms: Sequence[Form]) -> Recipe | None:
    """The launches that give the list `function(*operands)`, or None if there is more to it than launches."""
    try:
        first, second = (_observe(function, forms, seed) for seed in range(2))
        recipe = _recipe(first, second)
    except (KeyError, IndexError):  # a result that no launch saw, or the samples are no valid indices
        return None
    return recipe if _reproduces(recipe, second) else None
