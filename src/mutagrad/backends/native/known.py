"""A plan that is used often gets a native entry, which recognises its operands sooner than Python could look it up."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..geometry import Shape
from . import capi, jit, launch
from .builder import Code
from .elementwise import number_data, refuse_unless, threads_within_limit
from .records import Table, Word, after, pack, unpack
from .values import DOUBLE, WORD, Value

_TYPE, _DTYPE, _SPAN, _NDIM, _DIMS = range(5)  # the words that describe an operand


class Work(NamedTuple):
    """A launch, and the operands that it is for."""

    forms: tuple  # for each: its type, or an array's dtype, shape and strides
    in_place: bool
    kernel: int
    sizes: tuple
    items: int
    cycles: float


class _Known(NamedTuple):
    runs: Word  # or it only checks
    in_place: Word
    kernel: Word
    items: Word
    threads: Word
    count: Word
    width: Word
    forms: Table  # `width` words for each operand, and then for the result


@jit.glue
def _entry(code: Code, packed: Value, arguments: Value, count: Value) -> Value:
    words, objects = capi.Array(packed).data.pointer(), arguments.pointer()
    known = unpack(_Known, words)
    refuse_unless(code, count == known.count)
    operands, numbers = code.stack(WORD, launch.MAX_OPERANDS), code.stack(DOUBLE, launch.MAX_OPERANDS)
    with code.loop(0, count) as index:
        form, operand = known.forms + index * known.width, capi.Array(objects[index])
        refuse_unless(code, operand.type == form[_TYPE])
        with code.either(form[_DTYPE] != 0) as (array, number):
            with array:
                ndim, dims = form[_NDIM], form + _DIMS
                refuse_unless(code, (operand.dtype == form[_DTYPE]) & (operand.ndim == ndim))
                with code.loop(0, ndim) as dim:
                    refuse_unless(code, (operand.shape[dim] == dims[dim]) & (operand.strides[dim] == dims[ndim + dim]))
                operands[index] = start = operand.data
                apart = (start >= operands[0] + known.forms[_SPAN]) | (start + form[_SPAN] <= operands[0])
                refuse_unless(code, (known.in_place == 0) | (operand.address == objects[0]) | apart)
            with number:
                operands[index] = number_data(code, operand, numbers + index)
    result = code.variable(objects[0])
    with code.either(known.in_place != 0) as (in_place, fresh):
        with in_place:
            refuse_unless(code, capi.Array(result.value).has_flag(capi.WRITEABLE))
            launch.new_reference(code, result.value)
            with code.when(known.runs == 0):
                code.leave(result.value)
        with fresh:
            form = known.forms + count * known.width
            dtype, dims = launch.new_reference(code, form[_DTYPE]), form + _DIMS  # NumPy takes the dtype over
            make = capi.numpy_api(capi.NEW_FROM_DESCR)
            result.value = code.call(make, id(np.ndarray), dtype, form[_NDIM], dims, dims + form[_NDIM], 0, 0, 0)
            with code.when(result.value == 0):
                code.leave(0)
    operands[count] = capi.Array(result.value).data
    threads = threads_within_limit(code, known.threads)
    launch.run(code, (known.kernel, known.items, threads, 0), after(_Known, words), operands)
    return result.value


def _words(form: Any, width: int) -> list[int]:
    if type(form) is not tuple:
        return [id(form)] + [0] * (width - 1)
    dtype, shape, strides = np.dtype(form[0].type), *form[1:]  # NumPy's own object, which lives for good
    span = dtype.itemsize + sum((size - 1) * step for size, step in zip(shape, strides))
    return [id(np.ndarray), id(dtype), span, len(shape), *shape, *strides] + [0] * (width - _DIMS - 2 * len(shape))


def checked(work: Work, dtype: np.dtype, shape: Shape, strides: Shape) -> tuple[Callable, Callable]:
    """A function of the operands that returns the result, and for a write, one that only checks them.

    Both return None for other operands, and where the target of a write may share memory with another.
    """
    width, threads = _DIMS + 2 * len(shape), min(work.items, int(work.cycles // launch.CYCLES_PER_THREAD))
    forms = [_words(form, width) for form in (*work.forms, (dtype, shape, strides))]
    fields = work.in_place, work.kernel, work.items, threads, len(work.forms), width, forms
    run, check = (capi.builtin(_entry(), pack(_Known(runs, *fields), work.sizes)) for runs in (1, 0))
    return run, check
