"""Making tensors."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any, Self, TypedDict, Unpack

import numpy as np

from ..backends import copies
from ..backends.ramps import ramp
from ..core import devices, dtypes
from ..core.capture import computed
from ..core.devices import DeviceLike, memory_format
from ..core.dtypes import Array, Number
from ..core.history import set_requires_grad
from ..core.literals import array_from
from ..core.registry import attach, function, method, named, publish
from ..core.shapes import Shape, Size, new_shape
from ..core.state import thread
from ..core.tensor import Tensor, alias, check_tensor, result_class, wrap
from .arguments import fits, number
from .exchange import from_numpy


class Options(TypedDict, total=False):
    """The keywords that every factory takes."""

    dtype: dtypes.dtype | None
    device: DeviceLike
    requires_grad: bool
    layout: devices.layout | None
    pin_memory: bool
    out: Tensor | None


def make(
    build: Callable[[np.dtype], Array], options: Options, default: np.dtype | None = None, cls: type[Tensor] = Tensor
) -> Tensor:
    """A tensor of `build(dtype)`, once the options are checked. Without one, the dtype is `default`."""
    if options:
        if len(options) > 1 or type(given := options.get("dtype")) is not dtypes.dtype:
            return _make_with(build, options, default, cls)
        default = given.numpy
    state, dtype = thread.state, dtypes.to_numpy(None) if default is None else default
    try:
        array = state.fresh_context().run(build, dtype) if state.capture is None else computed(build, dtype)._array
        return wrap(array, cls)
    except MemoryError as error:
        raise RuntimeError(f"can't allocate memory: {error}") from None


def _make_with(
    build: Callable[[np.dtype], Array], options: Options, default: np.dtype | None, cls: type[Tensor]
) -> Tensor:
    if not Options.__optional_keys__.issuperset(options):
        raise TypeError(f"got an unexpected keyword argument '{(options.keys() - Options.__optional_keys__).pop()}'")
    if "device" in options:
        devices.check_device(options["device"])
    if "layout" in options:
        devices.check_layout(options["layout"])
    if (out := options.get("out")) is not None:
        check_tensor(out, "factory", "out")
        default = out._array.dtype
    dtype = dtypes.to_numpy(options.get("dtype"), default)
    if out is not None and dtype != default:
        raise RuntimeError(f"dtype {options['dtype']} does not match dtype of out parameter ({out.dtype})")
    wants_grad = options.get("requires_grad")
    if wants_grad is not None and not isinstance(wants_grad, bool):
        raise TypeError(f"argument 'requires_grad' must be bool, not {type(wants_grad).__name__}")
    if wants_grad and dtype.kind in "biu":  # before anything is drawn or written
        raise RuntimeError("Only Tensors of floating point and complex dtype can require gradients")
    result = make(build, {}, dtype, cls)
    if out is not None:
        result = Tensor._store_result(out, result, "factory")
    if wants_grad:
        set_requires_grad(result, True)
    return result


def make_from(input: Tensor, build: Callable[[np.dtype], Array], options: Options) -> Tensor:
    """`make`, with the class of `input` and by default its dtype."""
    return make(build, options, input._array.dtype, result_class(input))


def shape_of(sizes: tuple[Any, ...], size: Sequence[int] | None) -> Shape:
    if size is None and sizes:
        given = tuple(sizes[0]) if len(sizes) == 1 and isinstance(sizes[0], tuple) else sizes
        for length in given:
            if type(length) is not int or length < 0:
                break
        else:
            return given
    if bool(sizes) == (size is not None):
        raise TypeError("give the sizes once: one by one, as a sequence, or as size=")
    return new_shape(sizes or (size,))


def like(input: Tensor, form: memory_format | None, fill: Callable[[Array], Array], options: Options) -> Tensor:
    """A tensor of `fill(blank)`. The blank has the shape of `input`, and by default its dtype and layout too."""
    array = input._array

    def build(dtype: np.dtype) -> Array:
        if form is None or form is memory_format.preserve_format:
            in_order = array.flags.c_contiguous or 0 in array.strides
            return fill(np.empty(array.shape, dtype) if in_order else np.empty_like(array, dtype, "K"))
        return fill(_blank(array.shape, dtype, form))

    return make(build, options, array.dtype, result_class(input))


def _blank(shape: Shape, dtype: np.dtype, form: memory_format) -> Array:
    order = devices.dimension_order(form, len(shape))
    return np.zeros([shape[dim] for dim in order], dtype).transpose(np.argsort(order))


def _filled(fill_value: Number) -> Callable[[Array], Array]:
    value: Any = number(fill_value, "fill_value")

    def fill(blank: Array) -> Array:
        return copies.filled(blank, value if fits(value, blank.dtype) else dtypes.scalar(value, blank.dtype))

    return fill


def _constant_factories(name: str, value: int, what: str) -> None:
    set_all = _filled(value)
    fill: Any = (lambda shape, dtype: set_all(np.empty(shape, dtype))) if value else copies.zeros

    def factory(
        *sizes: int | Sequence[int],
        size: Sequence[int] | None = None,
        memory_format: memory_format | None = None,
        **options: Unpack[Options],
    ) -> Tensor:
        shape = shape_of(sizes, size)
        if memory_format is not None:
            return make(lambda dtype: set_all(_blank(shape, dtype, memory_format)), options)
        return make(partial(fill, shape), options)

    def factory_like(
        input: Tensor, *, memory_format: memory_format | None = None, **options: Unpack[Options]
    ) -> Tensor:
        return like(input, memory_format, set_all, options)

    def new(
        input: Tensor,
        *sizes: int | Sequence[int],
        size: Sequence[int] | None = None,
        **options: Unpack[Options],
    ) -> Tensor:
        shape = shape_of(sizes, size)
        return make_from(input, partial(fill, shape), options)

    function()(named(factory, name, f"A tensor of {what}."))
    function()(named(factory_like, f"{name}_like", f"A tensor of {what}, shaped and laid out like `input`."))
    method()(named(new, f"new_{name}", f"A tensor of {what}, with this one's dtype."))


_constant_factories("zeros", 0, "zeros")
_constant_factories("ones", 1, "ones")
_constant_factories("empty", 0, "unspecified values")  # old memory could show another tensor's data


@function()
def full(size: Sequence[int], fill_value: Number, **options: Unpack[Options]) -> Tensor:
    """A tensor of one value, which also decides the dtype."""
    if isinstance(size, int):
        raise TypeError("full(): argument 'size' (position 1) must be tuple of ints, not int")
    shape, fill = shape_of((size,), None), _filled(fill_value)
    return make(lambda dtype: fill(np.empty(shape, dtype)), options, dtypes.of_number(number(fill_value, "fill_value")))


@function()
def full_like(
    input: Tensor,
    fill_value: Number,
    *,
    memory_format: memory_format | None = None,
    **options: Unpack[Options],
) -> Tensor:
    """A tensor of one value, shaped and laid out like `input`."""
    return like(input, memory_format, _filled(fill_value), options)


@method()
def new_full(input: Tensor, size: Sequence[int], fill_value: Number, **options: Unpack[Options]) -> Tensor:
    """A tensor of one value, with this one's dtype."""
    shape, fill = shape_of((size,), None), _filled(fill_value)
    return make_from(input, lambda dtype: fill(np.empty(shape, dtype)), options)


@function()
def tensor(data: Any, **options: Unpack[Options]) -> Tensor:
    """A copy of `data`: numbers in nested sequences, an array or a tensor. It has no history."""
    given = options.get("dtype")
    dtype = None if given is None else dtypes.to_numpy(given)
    array = array_of(data, dtype)
    return wrap(array) if len(options) == (given is not None) else make(lambda dtype: array, options, array.dtype)


def array_of(data: Any, dtype: np.dtype | None) -> Array:
    array = thread.state.run(_plain_array, data, dtype)
    return array_from(data, dtype) if array is None else array


def _plain_array(data: Any, dtype: np.dtype | None) -> Array | None:
    """What `array_from` gives for the commonest data, which need none of its checks. None for the rest."""
    kind = type(data)
    if kind is np.ndarray:
        known = dtypes.BY_NUMPY.get(data.dtype)
        return known and dtypes.cast(data, known.numpy if dtype is None else dtype)
    kinds = set(map(type, data)) if kind is list else {kind}
    if kinds == {list} and len(set(map(len, data))) == 1:  # a matrix
        kinds = set(map(type, chain.from_iterable(data)))
    if kinds == {float} and (dtype is None or dtype.kind == "f"):
        return np.array(data, dtypes.to_numpy(None, dtype))
    if kinds == {int} and (dtype is None or dtype is dtypes.INT64):
        array = np.array(data)
        return array if array.dtype is dtypes.INT64 else None
    return None


@method()
def new_tensor(input: Tensor, data: Any, **options: Unpack[Options]) -> Tensor:
    """`tensor`, with this one's dtype."""
    array = array_from(data, dtypes.to_numpy(options.get("dtype"), input._array.dtype))
    return make_from(input, lambda dtype: array, options)


def check_bounds(start: Any, end: Any, step: Any) -> list[Any]:
    """The three as numbers, if steps of that size lead from the start to the end."""
    bounds: list[Any] = [number(value, "arange") for value in (start, end, step)]
    first, last, gap = bounds
    if not gap:
        raise RuntimeError("step must be nonzero")
    if not (math.isfinite(first) and math.isfinite(last)):
        raise RuntimeError(f"unsupported range: {first} -> {last}")
    if (last - first) * gap < 0:
        raise RuntimeError("upper bound and lower bound inconsistent with step sign")
    return bounds


@function()
def arange(
    start: Number | None = None, end: Number | None = None, step: Number = 1, **options: Unpack[Options]
) -> Tensor:
    """The values from `start` up to but not including `end`, `step` apart. One argument is the end."""
    if end is None:
        start, end = 0, start
    if type(start) is type(end) is type(step) is int and -(2**40) < start <= end < 2**40 and 0 < step < 2**40:
        return make(lambda dtype: copies.as_dtype(np.arange(start, end, step), dtype), options, dtypes.INT64)
    first, last, gap = check_bounds(0 if start is None else start, end, step)
    whole = isinstance(first, int) and isinstance(last, int) and isinstance(gap, int)

    def build(dtype: np.dtype) -> Array:
        # As in PyTorch, an integer dtype truncates the start and the step, and int64 the end too.
        origin, stride = (int(first), int(gap)) if dtype.kind in "iu" else (first, gap)
        if not stride:
            raise ValueError("step must be nonzero, once it is truncated to an integer")
        exact = whole or dtype == dtypes.INT64
        count = len(range(origin, int(last), stride)) if exact else math.ceil((last - first) / gap)
        return ramp(count, stride, origin, dtype)

    return make(build, options, dtypes.INT64 if whole else None)


def spaced(start: Number, end: Number, steps: int, base: float | None, options: Options) -> Tensor:
    """Evenly spaced values, or with a `base` its powers."""
    first: Any = number(start, "start")
    last: Any = number(end, "end")
    if (count := operator.index(steps)) < 0:
        raise RuntimeError("number of steps must be non-negative")
    real = type(first) is not complex and type(last) is not complex

    def build(dtype: np.dtype) -> Array:
        if real and count > 1:  # NumPy's own is slow to start
            direct = base is None and dtype.char in "fd"
            values = ramp(count, (last - first) / (count - 1), first, dtype if direct else dtypes.FLOAT64)
            values[-1] = last
        else:
            values = np.linspace(first, last, count)
        values = values if base is None else np.power(base, values)
        return copies.as_dtype(values, dtype) if real else dtypes.cast(values, dtype)

    return make(build, options, None if real else dtypes.of_number(1j))


@function()
def linspace(start: Number, end: Number, steps: int, **options: Unpack[Options]) -> Tensor:
    """`steps` evenly spaced values from `start` to `end`, both included."""
    return spaced(start, end, steps, None, options)


@function()
def eye(n: int, m: int | None = None, **options: Unpack[Options]) -> Tensor:
    """A matrix with ones on the diagonal and zeros elsewhere."""
    rows, columns = shape_of((n, n if m is None else m), None)

    def build(dtype: np.dtype) -> Array:
        matrix = copies.zeros((rows, columns), dtype)
        matrix.ravel()[: columns * columns : columns + 1] = 1
        return matrix

    return make(build, options)


def _legacy(args: tuple[Any, ...], dtype: dtypes.dtype, device: DeviceLike) -> Tensor:
    """What `Tensor(...)` and `FloatTensor(...)` make of their arguments: sizes, or data."""
    devices.check_device(device)
    if not args or isinstance(args[0], int | np.integer | Size):
        return wrap(np.zeros(new_shape(args or (0,)), dtype.numpy))
    if len(args) > 1:
        raise TypeError("new() takes sizes, or one sequence, array or tensor of data")
    (data,) = args
    if isinstance(data, Tensor):
        if data.dtype is not dtype:
            raise TypeError(f"expected {dtype.title} (got {data.dtype.title})")
        return data[...]
    if isinstance(data, Number):
        raise TypeError(f"new(): data must be a sequence (got {type(data).__name__})")
    return as_tensor(data, dtype)


def _new(cls: type[Tensor], *args: Any, size: Sequence[int] | None = None, device: DeviceLike = None) -> Self:  # type: ignore[misc]
    """`Tensor(2, 3)` has that shape, and `Tensor([2, 3])` those values, in the default dtype."""
    args = args if size is None else (Size(shape_of(args, size)),)
    given = args[0].dtype if len(args) == 1 and isinstance(args[0], Tensor) else dtypes.get_default_dtype()
    result = _legacy(args, given, device)
    return result if cls is Tensor else as_subclass(result, cls)


attach("__new__", staticmethod(_new))


@method()
def new(input: Tensor, *args: Any, device: DeviceLike = None) -> Tensor:
    """As `Tensor(...)`, with this one's dtype."""
    result, cls = _legacy(args, input.dtype, device), result_class(input)
    return result if cls is Tensor else as_subclass(result, cls)


@method()
def as_subclass(input: Tensor, cls: type[Tensor]) -> Any:
    """The same memory and history, as an instance of `cls`."""
    view = input[...]
    result = alias(view, view._array, cls)
    if view.requires_grad:
        result._node, result._view = view._node, view._view
    return result


def _make_subclass(cls: type[Tensor], data: Tensor, require_grad: bool = False) -> Any:
    """The memory of `data` with no history, as an instance of `cls`."""
    check_tensor(data, "_make_subclass", "data")
    result = alias(data, data._array, cls)
    set_requires_grad(result, require_grad)
    return result


attach("_make_subclass", staticmethod(_make_subclass))


@function()
def as_tensor(data: Any, dtype: dtypes.dtype | None = None, device: DeviceLike = None) -> Tensor:
    """`data` as a tensor, sharing its memory and history where no conversion is needed."""
    if type(data) is np.ndarray and isinstance(dtype, dtypes.dtype) and dtype.numpy != data.dtype and device is None:
        return tensor(data, dtype=dtype)
    if isinstance(data, np.ndarray) and min(data.strides, default=0) >= 0 and data.dtype.isnative:
        data = from_numpy(data)
    if isinstance(data, Tensor):
        return data.to(device=device, dtype=dtype)
    return tensor(data, dtype=dtype, device=device)


class LegacyType(type):
    """`FloatTensor` and its kin: calling one makes a tensor, and `isinstance` goes by dtype."""

    dtype: dtypes.dtype

    def __call__(cls, *args: Any, device: DeviceLike = None) -> Tensor:
        return _legacy(args, cls.dtype, device)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, Tensor) and instance.dtype is cls.dtype


for _dtype in dtypes.BY_NAME.values():
    if not _dtype.title.startswith(("Complex", "UInt")):
        _name = f"{_dtype.title}Tensor"
        publish(_name, LegacyType(_name, (), {"dtype": _dtype, "__module__": "mutagrad"}))
