"""Tensors as text, character for character as PyTorch prints them."""

from __future__ import annotations

import dataclasses
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.capture import refuse
from ..core.dtypes import Array
from ..core.history import grad_fn_of, requires_grad
from ..core.registry import function, method
from ..core.tensor import PLAIN, Tensor


@dataclasses.dataclass(frozen=True)
class _Style:
    precision: int = 4
    threshold: float = 1000
    edgeitems: int = 3
    linewidth: int = 80
    sci_mode: bool | None = None


_PROFILES = {"default": _Style(), "short": _Style(precision=2, edgeitems=2), "full": _Style(threshold=math.inf)}
_style = _Style()


@function()
def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Set how tensors print. Above `threshold` elements, only `edgeitems` at each end of a dimension are shown.

    `profile` is "default", "short" or "full". Unless `sci_mode` is given, the values decide the notation.
    """
    global _style
    if profile is not None and profile not in _PROFILES:
        raise ValueError(f"profile must be one of {', '.join(_PROFILES)}, not {profile!r}")
    if min(operator.index(precision or 0), operator.index(edgeitems or 0)) < 0:
        raise ValueError("precision and edgeitems must not be negative")
    given = {"precision": precision, "threshold": threshold, "edgeitems": edgeitems, "linewidth": linewidth}
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    _style = dataclasses.replace(_style if profile is None else _PROFILES[profile], sci_mode=sci_mode, **changes)


Writer = Callable[[Any], str]


def _float_writer(values: Array) -> Writer:
    """One notation that suits all of `values`, which are finite and not zero."""
    sizes = [abs(value) for value in values.tolist()]
    scientific = _style.sci_mode
    if not sizes:
        scientific = False
    elif scientific is None:
        scientific = max(sizes) / min(sizes) > 1000 or max(sizes) > 1e8 or min(sizes) < 1e-4
    if scientific:
        return f"{{:.{_style.precision}e}}".format
    return "{:#.0f}".format if all(map(float.is_integer, sizes)) else f"{{:.{_style.precision}f}}".format


def _column(shown: Array) -> tuple[Writer, int]:
    """How to write each of the `shown` values, and the width that they share."""
    if shown.dtype.kind == "c":
        (real, real_width), (imag, imag_width) = _column(shown.real), _column(shown.imag)

        def write_complex(value: complex) -> str:
            second = imag(value.imag).lstrip()
            return f"{real(value.real)}{'' if second.startswith('-') else '+'}{second}j"

        return write_complex, real_width + imag_width + 1
    write: Writer = str
    if dtypes.kind_of(shown.dtype) == "f":
        shown = shown.astype(dtypes.FLOAT64)
        shown = shown[np.isfinite(shown) & (shown != 0)]
        write = _float_writer(shown)
    width = max((len(write(value)) for value in shown.ravel().tolist()), default=1)
    return lambda value: write(value).rjust(width), width


def _body(array: Array, indent: int) -> str:
    """The bracketed elements of a non-empty array."""
    edge = _style.edgeitems
    cut = [array.size > _style.threshold and size > 2 * edge for size in array.shape]
    if any(cut):
        kept = [[*range(edge), *range(n - edge, n)] if is_cut else range(n) for n, is_cut in zip(array.shape, cut)]
        array = array[np.ix_(*kept)]
    write, width = _column(array)

    def nested(items: Any, dim: int) -> str:
        if dim == array.ndim:
            return write(items)
        parts, inner = [nested(item, dim + 1) for item in items], array.ndim - dim - 1
        if cut[dim]:
            parts.insert(edge, "..." if inner or not edge else " ...")
        if not inner:
            per_line = max(1, int((_style.linewidth - indent - dim) // (width + 2)))
            parts = [", ".join(parts[start : start + per_line]) for start in range(0, len(parts), per_line)]
        return "[" + ("," + "\n" * max(inner, 1) + " " * (indent + dim + 1)).join(parts) + "]"

    return nested(array.tolist(), 0)


def _suffixes(tensor: Tensor) -> list[str]:
    """What the elements do not show."""
    array, default = tensor._array, dtypes.to_numpy(None)
    hidden = not _style.edgeitems if array.size else array.ndim != 1
    suffixes = [f"size={array.shape}"] if hidden else []
    implied = (default, dtypes.complex_of(default), dtypes.INT64, dtypes.BOOL) if array.size else (default,)
    if array.dtype not in implied:
        suffixes.append(f"dtype={tensor.dtype}")
    try:
        node = grad_fn_of(tensor)
    except RuntimeError:  # a view whose history can no longer be worked out
        return [*suffixes, "grad_fn=<Invalid>"]
    if node is not None:
        return [*suffixes, f"grad_fn=<{type(node).__name__}>"]
    return [*suffixes, "requires_grad=True"] if requires_grad(tensor) else suffixes


@method()
def __repr__(input: Tensor) -> str:
    refuse("it turns a tensor into text")
    cls = type(input)
    text = "tensor(" if cls in PLAIN and not hasattr(cls, "_dispatches") else f"{cls.__name__}("
    indent = len(text)
    text += _body(input._array, indent) if input._array.size else "[]"
    return _closed(text, _suffixes(input), indent)


def sparse_repr(indices: Tensor, values: Tensor, size: tuple[int, ...]) -> str:
    """The text of a sparse tensor with these parts."""
    refuse("it turns a tensor into text")
    indent, parts = len("tensor("), []
    for start, array in ("indices=tensor(", indices._array), ("values=tensor(", values._array):
        parts.append(start + (_body(array, indent + len(start)) if array.size else f"[], size={array.shape}") + ")")
    own = [suffix for suffix in _suffixes(values) if not suffix.startswith("size=")]
    own.insert(sum(suffix.startswith("dtype=") for suffix in own), "layout=torch.sparse_coo")
    text = "tensor(" + f",\n{' ' * indent}".join([*parts, f"size={tuple(size)}"])
    return _closed(text, [f"nnz={len(values)}", *own], indent)


def _closed(text: str, suffixes: list[str], indent: int) -> str:
    used = len(text.rpartition("\n")[2]) + 2
    for suffix in suffixes:
        used += len(suffix) + 2
        if used > _style.linewidth:
            text, used = f"{text},\n{' ' * indent}{suffix}", indent + len(suffix)
        else:
            text += f", {suffix}"
    return text + ")"
