"""Cutting images into columns of patches, and adding such columns up again. Each is the other's rule."""

from __future__ import annotations

import math
from itertools import product

from ..backends.copies import add_to, contiguous, copied, store
from ..backends.geometry import Window
from ..backends.portable.arrays import frame, padded
from ..core.dtypes import Array
from ..core.geometry import restride
from ..core.op import Op


def _patches(whole: Array, window: Window) -> Array:
    """A view of padded images as (..., row in a patch, column in a patch, row of patches, column of patches)."""
    *outer, row, element = whole.strides
    steps = [gap * step for gaps in (window.dilation, window.stride) for gap, step in zip(gaps, (row, element))]
    return restride(whole, (*whole.shape[:-2], *window.kernel, *window.out), (*outer, *steps))


def _im2col(a: Array, window: Window) -> Array:
    lead, channels, kernel = a.shape[:-3], a.shape[-3], math.prod(window.kernel)
    patches = _patches(padded(a, window) if any(window.padding) else contiguous(a), window)
    return copied(patches, "C").reshape(*lead, channels * kernel, math.prod(window.out))


def _col2im(a: Array, window: Window) -> Array:
    kernel = math.prod(window.kernel)
    lead = (*a.shape[:-2], a.shape[-2] // kernel)
    whole, inside = frame(lead, window, 0, a.dtype)
    patches, values = _patches(whole, window), a.reshape(*lead, *window.kernel, *window.out)
    if all(step > gap * (size - 1) for size, step, gap in zip(window.kernel, window.stride, window.dilation)):
        store(patches, values)  # they do not overlap
    else:
        for row, column in product(*map(range, window.kernel)):  # no two patches have one element in the same place
            add_to(patches[..., row, column, :, :], values[..., row, column, :, :])
    return contiguous(inside)


im2col = Op("im2col", _im2col, a=lambda xp, g, window: xp.col2im(g, window), options=["window"], fresh=True)
col2im = Op("col2im", _col2im, a=lambda xp, g, window: xp.im2col(g, window), options=["window"], fresh=True)
