"""Assertions that two values are close."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import ops
from ..core import dtypes
from ..core.capture import values_of
from ..core.dtypes import Array
from ..core.lines import warn
from ..core.tensor import Tensor

# The default rtol and atol. Other dtypes must be equal.
_TOLERANCES = {
    "float16": (1e-3, 1e-5), "bfloat16": (1.6e-2, 1e-5), "float32": (1.3e-6, 1e-5), "float64": (1e-7, 1e-7),
    "complex64": (1.3e-6, 1e-5), "complex128": (1e-7, 1e-7),
}  # fmt: skip
_OLD_TOLERANCES = {"float16": (1e-3, 1e-3), "float32": (1e-4, 1e-5), "float64": (1e-5, 1e-8)}
_NUMBERS = {int: dtypes.int64, float: dtypes.float64, complex: dtypes.complex128}


def assert_close(
    actual: Any,
    expected: Any,
    *,
    allow_subclasses: bool = True,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_layout: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Raise AssertionError unless `abs(actual - expected) <= atol + rtol * abs(expected)` everywhere.

    It takes tensors, arrays and numbers, and sequences and mappings of them. The default tolerances go by dtype.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line
    if (rtol is None) != (atol is None):
        missing = "rtol" if rtol is None else "atol"
        raise ValueError(f"Both 'rtol' and 'atol' must be either specified or omitted, but got no {missing}.")
    given = None if rtol is None or atol is None else (rtol, atol)
    comparison = _Comparison(allow_subclasses, given, equal_nan, check_dtype, check_layout, check_stride)
    for path, problem in comparison.problems(actual, expected, ""):
        text = f"{problem}\n\nThe failure occurred for item {path}" if path else problem
        raise AssertionError(msg(text) if callable(msg) else msg or text)


def assert_allclose(
    actual: Any,
    expected: Any,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = True,
    msg: str = "",
) -> None:
    """The older `assert_close`: it has looser tolerances, and lets dtypes differ."""
    warn("`torch.testing.assert_allclose()` is deprecated. Use `torch.testing.assert_close()`.", FutureWarning)
    actual = ops.as_tensor(actual)
    expected = expected if isinstance(expected, Tensor) else ops.tensor(expected, dtype=actual.dtype)
    if rtol is None and atol is None:
        rtol, atol = _loosest(_OLD_TOLERANCES, actual, expected)
    assert_close(actual, expected, rtol=rtol, atol=atol, equal_nan=equal_nan, check_dtype=False, msg=msg)


@dataclass
class _Comparison:
    allow_subclasses: bool
    tolerances: tuple[float, float] | None
    equal_nan: bool
    check_dtype: bool
    check_layout: bool
    check_stride: bool

    def problems(self, actual: Any, expected: Any, path: str) -> Iterator[tuple[str, str]]:
        """Each difference: where in the containers it is, and what it is."""
        pair = actual, expected
        if all(isinstance(each, Sequence) and not isinstance(each, str) for each in pair):
            if len(actual) != len(expected):
                yield path, f"The length of the sequences mismatch: {len(actual)} != {len(expected)}"
            for index, items in enumerate(zip(*pair)):
                yield from self.problems(items[0], items[1], f"{path}[{index}]")
        elif all(isinstance(each, Mapping) for each in pair):
            if actual.keys() != expected.keys():
                text = (
                    "The keys of the mappings do not match:\n"
                    f"Missing keys in the actual mapping: {[key for key in expected if key not in actual]}\n"
                    f"Additional keys in the actual mapping: {[key for key in actual if key not in expected]}"
                )
                yield path, text
                return
            for key in actual:
                yield from self.problems(actual[key], expected[key], f"{path}[{key!r}]")
        elif problem := self._of_leaves(actual, expected):
            yield path, problem

    def _of_leaves(self, actual: Any, expected: Any) -> str | None:
        pair = actual, expected
        if actual is None or expected is None:
            return None if actual is expected else f"None mismatch: {actual} is not {expected}"
        if all(isinstance(each, bool | np.bool_) for each in pair):
            return None if actual == expected else f"Booleans mismatch: {actual} is not {expected}"
        if all(isinstance(each, int | float | complex | np.number) for each in pair):
            numbers = [each.item() if isinstance(each, np.number) else each for each in pair]
            kinds = [next(kind for kind in _NUMBERS if isinstance(number, kind)) for number in numbers]
            if self.check_dtype and kinds[0] is not kinds[1]:
                return f"The (d)types do not match: {kinds[0]} != {kinds[1]}."
            return self._of_values(*[ops.tensor(number, dtype=_NUMBERS[kind]) for number, kind in zip(numbers, kinds)])
        related = isinstance(actual, type(expected)) or isinstance(expected, type(actual))
        comparable = related if self.allow_subclasses else type(actual) is type(expected)
        if not (comparable and isinstance(actual, Tensor | np.ndarray)):
            raise TypeError(
                f"No comparison pair was able to handle inputs of type {type(actual)} and {type(expected)}."
            )
        return self._of_tensors(*[each if isinstance(each, Tensor) else ops.as_tensor(each) for each in pair])

    def _of_tensors(self, actual: Tensor, expected: Tensor) -> str | None:
        checked: dict[str, tuple[Any, Any]] = {"shape": (actual.shape, expected.shape)}
        if self.check_layout:
            checked["layout"] = actual.layout, expected.layout
        if self.check_stride and not (actual.is_sparse or expected.is_sparse):
            checked["stride()"] = actual.stride(), expected.stride()
        if self.check_dtype:
            checked["dtype"] = actual.dtype, expected.dtype
        for name, (ours, theirs) in checked.items():
            if ours != theirs:
                return f"The values for attribute '{name}' do not match: {ours} != {theirs}."
        return self._of_values(*[each.to_dense() if each.is_sparse else each for each in (actual, expected)])

    def _of_values(self, actual: Tensor, expected: Tensor) -> str | None:
        rtol, atol = self.tolerances or _loosest(_TOLERANCES, actual, expected)
        common = ops.promote_types(actual.dtype, expected.dtype)
        common = dtypes.float32 if common.is_floating_point and common.itemsize < 4 else common
        ours, theirs = (values_of(each.detach().to(common)) for each in (actual, expected))
        with np.errstate(all="ignore"):
            if ours.dtype.kind in "fc":
                gap, wrong = np.abs(ours - theirs), ~np.isclose(ours, theirs, rtol, atol, self.equal_nan)
            else:  # in uint64, where the gap neither overflows nor is rounded
                gap = np.maximum(ours, theirs).astype(np.uint64) - np.minimum(ours, theirs).astype(np.uint64)
                wrong = gap > atol + rtol * np.abs(theirs.astype(np.float64))
            return _report(ours, theirs, gap, wrong, rtol, atol) if wrong.any() else None


def _loosest(table: dict[str, tuple[float, float]], *tensors: Tensor) -> tuple[float, float]:
    rtols, atols = zip(*[table.get(tensor.dtype.name, (0.0, 0.0)) for tensor in tensors])
    return max(rtols), max(atols)


def _report(actual: Array, expected: Array, gap: Array, wrong: Array, rtol: float, atol: float) -> str:
    verdict = "close" if rtol or atol else "equal"
    if actual.ndim:
        count = f"{wrong.sum()} / {wrong.size} ({wrong.mean():.1%})"
        lines = [f"Tensor-likes are not {verdict}!\n\nMismatched elements: {count}"]
    else:
        lines = [f"Scalars are not {verdict}!\n\nExpected {expected.item()} but got {actual.item()}."]
    for kind, sizes, allowed in ("absolute", gap, atol), ("relative", gap / np.abs(expected), rtol):
        place = tuple(map(int, np.unravel_index(np.where(wrong, sizes, 0).argmax(), wrong.shape)))
        size = sizes[place].item()
        line = f"Greatest {kind} difference: {size} at index {place}" if place else f"{kind.title()} difference: {size}"
        lines.append(line + (f" (up to {allowed} allowed)" if rtol or atol else ""))
    return "\n".join(lines)
