"""Padding with copies of an array's own elements: works out which, and picks the kernel."""

from functools import lru_cache

import numpy as np

from .copies import as_dtype, contiguous
from .geometry import Shape
from .portable import borders as portable
from .portable.borders import Border
from .runtime import native_for, native_module

# For each dimension, how much to add before and after. A negative amount crops.
Margins = tuple[tuple[int, int], ...]
# Where a position outside `range(size)` reads from.
_SOURCES = {
    "reflect": lambda at, size: size - 1 - np.abs(size - 1 - np.abs(at)),
    "replicate": lambda at, size: np.clip(at, 0, size - 1),
    "circular": lambda at, size: at % size,
}


@lru_cache(maxsize=32)
def _border(mode: str, inner: Shape, margins: Margins) -> Border:
    lines = [_SOURCES[mode](np.arange(-before, n + after), n) for n, (before, after) in zip(inner, margins)]
    if not all(line.size and line.min() >= 0 and line.max() < size for line, size in zip(lines, inner)):
        raise ValueError(f"cannot pad {list(inner)} by {margins} in mode {mode}")
    rows = np.zeros(1, np.int64)
    for line, size in zip(lines[:-1], inner):
        rows = np.add.outer(rows * size, line).ravel()
    before, columns = margins[-1][0], lines[-1]
    start, stop = np.clip([before, before + inner[-1]], 0, len(columns)).tolist()
    return Border(inner, tuple(map(len, lines)), rows, columns, start, stop)


def pad(x: np.ndarray, mode: str, margins: Margins) -> np.ndarray:
    """`x` with its last dimensions padded."""
    border = _border(mode, x.shape[-len(margins) :], margins)
    return native_module("borders").pad(border, contiguous(x)) if native_for(x) else portable.pad(border, x)


def pad_grad(grad: np.ndarray, mode: str, margins: Margins) -> np.ndarray:
    """The gradient of `pad`. Half precision adds up in single."""
    if grad.dtype.char == "e":
        return as_dtype(pad_grad(as_dtype(grad, np.dtype(np.float32)), mode, margins), grad.dtype)
    inner = tuple([size - before - after for size, (before, after) in zip(grad.shape[-len(margins) :], margins)])
    border = _border(mode, inner, margins)
    if native_for(grad):
        return native_module("borders").pad_grad(border, contiguous(grad))
    return portable.pad_grad(border, grad)
