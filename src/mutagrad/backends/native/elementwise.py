"""An elementwise formula as one loop.

Its callable checks the operands in native code, which is quicker than Python could, and returns None if
they are not the kinds that it was compiled for.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from functools import cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from .. import settings
from . import capi, casts, jit, launch
from .builder import NUMBERS, Code
from .records import Table, Word, pack, unpack
from .symbols import Namespace, Symbol, Trace
from .values import BYTE, DOUBLE, INT32, WORD, Pointer, Value

BLOCK = 256  # elements in an item
BYTES_PER_CYCLE = 16  # read or written
APPROXIMATION_CYCLES = 0.5  # for each byte of the result
BORROWED_CYCLES = 2  # the same, for one of NumPy's loops

Formula = tuple[Callable, Any]  # a function of `xp` and the operands, and that `xp`


class Kind(IntEnum):
    DENSE = 0  # a contiguous array: all in C's order, or all in Fortran's
    UPDATED = 1  # the same, and overwritten
    MASK = 2  # the same, of booleans
    BROADCAST = 3  # an array of the same shape, with all strides 0
    SCALAR = 4  # NumPy's, or an array without dimensions
    FLOAT = 5
    INT = 6


_ARRAYS = Kind.DENSE, Kind.BROADCAST  # the kinds that may be stored in half precision
_SYMBOL_KINDS = {Kind.MASK: "mask", Kind.FLOAT: "float", Kind.INT: "int"}
_STORED_AS = {Kind.MASK: BYTE, Kind.FLOAT: DOUBLE, Kind.INT: DOUBLE}


class Signature(NamedTuple):
    dtype: np.dtype
    kinds: tuple[Kind, ...]
    model: int  # the first array of numbers, or else the first mask, whose shape the others must have
    half: np.dtype | None = None  # what the dense arrays and the result are stored as, if that is not `dtype`


class _Loop(NamedTuple):
    kernel: Word
    scalar_type: Word
    dense_type: Word
    count: Word
    kinds: Table
    model: Word
    result_dtype: Word  # 0 for an update
    least: Word  # elements
    limit: Word
    elements_per_thread: Word


def half_among(dtypes: Iterable[np.dtype]) -> np.dtype | None:
    """The one half precision among these, if a loop can convert it."""
    halves = {dtype for dtype in dtypes if dtype.char in "eE"}
    return half if len(halves) == 1 and casts.can_convert(half := halves.pop(), np.dtype(np.float32)) else None


def signature_of_halves(operands: Sequence[Any]) -> Signature | None:
    """`signature`, for a loop that computes in float32 on arrays of half precision. Its scalars are float32 already."""
    if (half := half_among([each.dtype for each in operands if type(each) is np.ndarray])) is None:
        return None
    halves = [type(each) is np.ndarray and each.dtype == half for each in operands]
    if not all(each.ndim and each.flags.forc for each in compress(operands, halves)):
        return None
    found = signature([np.empty_like(each, "f") if wide else each for each, wide in zip(operands, halves)], range(0))
    if found is None or any((kind in _ARRAYS) != wide for kind, wide in zip(found.kinds, halves)):
        return None
    return found._replace(half=half)


def signature(operands: Sequence[Any], updated: range) -> Signature | None:
    """What a loop for these operands would be compiled for, or None if there is no such loop."""
    dtypes = [each.dtype if type(each) is np.ndarray and each.ndim else None for each in operands]
    numeric = [index for index, dtype in enumerate(dtypes) if dtype in NUMBERS]
    masks = all(dtype is not None and dtype.kind == "b" for dtype in dtypes)
    if not (numeric or masks) or len(operands) >= launch.MAX_OPERANDS:
        return None
    model = numeric[0] if numeric else 0
    dtype, shape = operands[model].dtype if numeric else np.dtype(np.float32), operands[model].shape
    numbers = {float: Kind.FLOAT, int: Kind.INT, dtype.type: Kind.SCALAR}
    order: Any = "F" if operands[model].flags.fnc else "C"

    def kind(index: int, operand: Any) -> Kind | None:
        if type(operand) is not np.ndarray:
            return numbers.get(type(operand))
        if operand.dtype == bool and operand.shape == shape and index not in updated:
            return Kind.MASK if operand.flags[order] else None
        if operand.dtype != dtype or operand.shape not in (shape, ()):
            return None
        if not operand.ndim:
            return None if index in updated else Kind.SCALAR
        if operand.flags[order]:
            return Kind.UPDATED if index in updated else Kind.DENSE
        broadcast = all(stride == 0 or size == 1 for size, stride in zip(operand.shape, operand.strides))
        return Kind.BROADCAST if broadcast and index not in updated else None

    kinds: Any = tuple(kind(*each) for each in enumerate(operands))
    return None if None in kinds else Signature(dtype, kinds, model)


class Traits(NamedTuple):
    """What a formula turns out to be, for some kinds of operand."""

    result: np.dtype | None  # None for an update
    exact: bool  # it gives NumPy's bits
    cycles: float  # for each element
    ways: int  # vectors to compute side by side, as an approximation is a long chain and a call has its own cost


def _evaluate(formula: Formula, trace: Trace, kinds: Sequence[Kind], values: Sequence[Value]) -> list[Symbol]:
    symbols = [
        Symbol(trace, value != 0 if kind == Kind.MASK else value, _SYMBOL_KINDS.get(kind, "array"))
        for kind, value in zip(kinds, values)
    ]
    function, xp = formula
    results = function(Namespace(xp), *symbols)
    if any(results is symbol for symbol in symbols):
        raise TypeError("the formula computes nothing")
    return list(results) if Kind.UPDATED in kinds else [results]


@cache
def traits(formula: Formula, dtype: np.dtype, kinds: tuple[Kind, ...], borrow: bool = False) -> Traits | None:
    """From a run on symbols that is never compiled. None if the formula does something that symbols cannot."""
    trace = Trace(Code("trial", 0, jit.current_target()), dtype, 1, borrow=borrow)
    values = [trace.code.constant(0, _STORED_AS.get(kind, NUMBERS[dtype])) for kind in kinds]
    try:
        dtypes = [result.dtype for result in _evaluate(formula, trace, kinds, values)]
    except Exception:
        return None
    if set(kinds) == {Kind.MASK}:  # an element is a byte
        return Traits(dtypes[0], trace.exact, (len(kinds) + 1) / BYTES_PER_CYCLE, dtype.itemsize)
    streams = kinds.count(Kind.DENSE) + (2 * kinds.count(Kind.UPDATED) or 1)
    computing = trace.borrowed * BORROWED_CYCLES + (0 if trace.exact else APPROXIMATION_CYCLES)
    cycles = dtype.itemsize * (streams / BYTES_PER_CYCLE + computing)
    return Traits(None if Kind.UPDATED in kinds else dtypes[0], trace.exact, cycles, 4 if computing else 1)


@jit.function
def _elementwise(
    code: Code, size: Value, addresses: Value, first: Value, last: Value, scratch: Value,
    *, formula: Formula, dtype: np.dtype, kinds: tuple[Kind, ...], borrow: bool, half: np.dtype | None,
) -> None:  # fmt: skip
    """An item is a block. The result goes to an extra last operand, or the results go to the updated operands."""
    found: Any = traits(formula, dtype, kinds, borrow)
    dense = dtype if half is None else half
    stored_as = _STORED_AS | dict.fromkeys(_ARRAYS, casts.stored_as(dense))
    pointers = [
        addresses.pointer()[index].pointer(stored_as.get(kind, NUMBERS[dtype]))
        for index, kind in enumerate((*kinds, Kind.MASK if found.result == np.bool else Kind.DENSE))
    ]
    outputs = [pointer for pointer, kind in zip(pointers, kinds) if kind == Kind.UPDATED] or pointers[-1:]
    fixed = {index: pointers[index].load() for index, kind in enumerate(kinds) if kind > Kind.MASK}

    def emit(place: Value, lanes: int) -> None:
        values = [fixed[at] if at in fixed else (pointers[at] + place).load(lanes) for at in range(len(kinds))]
        values = [casts.convert(x, dense, dtype) if kind in _ARRAYS else x for x, kind in zip(values, kinds)]
        for output, result in zip(outputs, _evaluate(formula, Trace(code, dtype, lanes, borrow=borrow), kinds, values)):
            value = result.value.spread(lanes)
            is_mask = result.kind == "mask"
            output[place] = value.choose(code.constant(1, BYTE), 0) if is_mask else casts.convert(value, dtype, dense)

    sweep(code, first * BLOCK, (last * BLOCK).at_most(size.pointer()[0]), code.lanes(dtype), emit, found.ways)


def kernel(
    formula: Formula, dtype: np.dtype, kinds: Sequence[Kind], borrow: bool = False, half: np.dtype | None = None
) -> int:
    """The address of the loop over one run of elements. Its result may lie exactly on an operand."""
    alike = tuple(Kind.SCALAR if kind == Kind.BROADCAST and half is None else kind for kind in kinds)
    return _elementwise(formula=formula, dtype=dtype, kinds=alike, borrow=borrow, half=half)


def sweep(code: Code, start: Value | int, stop: Value, lanes: int, emit: Callable, ways: int = 1) -> None:
    """`emit(place, width)` for `ways` vectors at a time, then for single vectors, then for each element left."""
    for width in dict.fromkeys((lanes * ways, lanes, 1)):
        whole = stop - (stop - start) % width
        with code.loop(start, whole, width) as place:
            emit(place, width)
        start = whole


def refuse_unless(code: Code, condition: Value) -> None:
    with code.when(~condition):
        code.leave(launch.new_reference(code, id(None)))


def _array_data(code: Code, loop: _Loop, kind: Value, array: capi.Array, model: capi.Array, order: Value) -> Value:
    numbers = (kind == Kind.DENSE).choose(loop.dense_type, loop.scalar_type)
    refuse_unless(code, array.holds((kind == Kind.MASK).choose(id(np.bool), numbers)))
    refuse_unless(code, array.ndim == (kind == Kind.SCALAR).choose(0, model.ndim))
    refuse_unless(code, (kind > Kind.MASK) | array.has_flag(order))
    refuse_unless(code, (kind != Kind.UPDATED) | array.has_flag(capi.WRITEABLE))
    with code.loop(0, array.ndim) as dim:
        size = array.shape[dim]
        repeats = (array.strides[dim] == 0) | (size == 1)
        refuse_unless(code, (size == model.shape[dim]) & ((kind != Kind.BROADCAST) | repeats))
    return array.data


def number_data(code: Code, number: capi.Object, spare: Pointer) -> Value:
    """Where a loop finds a NumPy scalar, a float, or an int, which is stored in `spare` as a double."""
    with code.when(is_int := number.type == id(int)):
        overflow = code.stack(INT32, 1)
        whole = code.call("PyLong_AsLongLongAndOverflow", number.address, overflow)
        refuse_unless(code, overflow[0] == 0)
        spare.store(whole.to(DOUBLE))
    return is_int.choose(spare.address, number.body.address)


@jit.glue
def _entry(code: Code, packed: Value, arguments: Value, count: Value) -> Value:
    loop, objects = unpack(_Loop, capi.Array(packed).data.pointer()), arguments.pointer()
    refuse_unless(code, count == loop.count)
    model = capi.Array(objects[loop.model])
    refuse_unless(code, model.type == id(np.ndarray))
    size = code.stack(WORD, 1)
    size[0] = 1
    with code.loop(0, model.ndim) as dim:
        size[0] *= model.shape[dim]
    refuse_unless(code, (model.ndim > 0) & (size[0] >= loop.least) & (size[0] < loop.limit))
    turned = model.has_flag(capi.F_CONTIGUOUS) & ~model.has_flag(capi.C_CONTIGUOUS)
    order = turned.choose(capi.F_CONTIGUOUS, capi.C_CONTIGUOUS).to(INT32)
    operands, numbers = code.stack(WORD, launch.MAX_OPERANDS), code.stack(DOUBLE, launch.MAX_OPERANDS)
    with code.loop(0, count) as index:
        kind, operand = loop.kinds[index], capi.Array(objects[index])
        with code.either((kind <= Kind.SCALAR) & (operand.type == id(np.ndarray))) as (array, number):
            with array:
                operands[index] = _array_data(code, loop, kind, operand, model, order)
            with number:
                others = (kind == Kind.FLOAT).choose(id(float), (kind == Kind.INT).choose(id(int), 0))
                refuse_unless(code, operand.type == (kind == Kind.SCALAR).choose(loop.scalar_type, others))
                operands[index] = number_data(code, operand, numbers + index)
    result = code.variable(0)
    with code.either(loop.result_dtype != 0) as (fresh, in_place):
        with fresh:
            dtype = launch.new_reference(code, loop.result_dtype)  # which NumPy takes over
            layout = turned.choose(capi.F_ORDER, capi.C_ORDER)
            result.value = code.call(capi.numpy_api(capi.NEW_LIKE_ARRAY), model.address, layout, dtype, 0)
            with code.when(result.value == 0):
                code.leave(0)
            operands[count] = capi.Array(result.value).data
        with in_place:
            result.value = launch.new_reference(code, id(True))
    threads = threads_within_limit(code, size[0] // loop.elements_per_thread)
    launch.run(code, (loop.kernel, launch.ceil_div(size[0], BLOCK), threads, 0), size, operands)
    return result.value


def threads_within_limit(code: Code, useful: Value) -> Value:
    """The count that `launch.run` takes, under the limit as it is when the code runs."""
    limit = code.word(jit.immortal(settings.thread_limit).ctypes.data).pointer()[0]
    return (useful < 2).choose(0, useful.at_most(limit))


def compile_loop(formula: Formula, signature: Signature, sizes: range, borrow: bool) -> Callable:
    """`formula` as native code, for operands whose number of elements is among `sizes`. It must have `traits`."""
    dtype, kinds, model, half = signature
    found: Any = traits(formula, dtype, kinds, borrow)
    dense = dtype if half is None else half
    result = 0 if found.result is None else id(jit.immortal(dense if found.result == dtype else found.result))
    extent = sizes.start, sizes.stop, int(launch.CYCLES_PER_THREAD / found.cycles)
    types = id(dtype.type), id(dense.type)
    loop = _Loop(kernel(formula, dtype, kinds, borrow, half), *types, len(kinds), kinds, model, result, *extent)
    return capi.builtin(_entry(), pack(loop))
