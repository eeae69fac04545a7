"""A line search for the strong Wolfe conditions (Nocedal and Wright, algorithms 3.5 and 3.6)."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ..core.tensor import Tensor


class _Point(NamedTuple):
    t: float  # how far along the line
    loss: Any
    slope: float
    grad: Tensor


def _cubic_interpolate(
    x1: Any, f1: Any, g1: Any, x2: Any, f2: Any, g2: Any, bounds: tuple[float, float] | None = None
) -> float:
    """The minimum within `bounds` of the cubic with these values and slopes, or their middle if it has none."""
    (x1, f1, g1), (x2, f2, g2) = sorted([(float(x1), float(f1), float(g1)), (float(x2), float(f2), float(g2))])
    low, high = bounds or (x1, x2)
    try:
        bend = g1 + g2 - 3 * (f1 - f2) / (x1 - x2)
        root = math.sqrt(bend * bend - g1 * g2)
        best = x2 - (x2 - x1) * ((g2 + root - bend) / (g2 - g1 + 2 * root))
    except (ValueError, ZeroDivisionError):
        best = math.nan
    return (low + high) / 2 if math.isnan(best) else min(max(best, low), high)


def _strong_wolfe(
    obj_func: Callable[[Any, float, Tensor], tuple[Any, Tensor]],
    x: Any,
    t: float,
    d: Tensor,
    f: Any,
    g: Tensor,
    gtd: Any,
    c1: float = 1e-4,
    c2: float = 0.9,
    tolerance_change: float = 1e-9,
    max_ls: int = 25,
) -> tuple[Any, Tensor, float, int]:
    """Search along `d` from `x`, where the loss is `f`, the gradient `g` and the slope `gtd`, trying `t` first.

    `obj_func(x, t, d)` gives the loss and the gradient at `x + t * d`. The result is the loss, the gradient and the
    distance that were chosen, and the number of evaluations.
    """
    start, evaluations = _Point(0.0, f, float(gtd), g.clone()), 0

    def visit(t: float) -> _Point:
        nonlocal evaluations
        evaluations += 1
        loss, grad = obj_func(x, t, d)
        return _Point(t, loss, float(grad.dot(d)), grad.clone())

    def too_high(point: _Point) -> bool:
        return not point.loss <= f + c1 * point.t * start.slope  # NaN is too high as well

    def flat(point: _Point) -> bool:
        return abs(point.slope) <= -c2 * start.slope

    # Go further and further, until a minimum must lie between the last two points.
    low, high = start, visit(float(t))
    while evaluations <= max_ls:
        if too_high(high) or (evaluations > 2 and high.loss >= low.loss):
            break
        if flat(high):
            return high.loss, high.grad, high.t, evaluations
        if high.slope >= 0:
            break
        reach = high.t + 0.01 * (high.t - low.t), high.t * 10
        low, high = high, visit(_cubic_interpolate(*low[:3], *high[:3], reach))
    else:
        low = start

    # Narrow that interval. `low` is its end with the lower loss.
    if high.loss < low.loss:
        low, high = high, low
    longest, crept = float(d.abs().max()), False
    while evaluations <= max_ls and abs(high.t - low.t) * longest >= tolerance_change:
        t, crept = _off_the_ends(_cubic_interpolate(*low[:3], *high[:3]), low.t, high.t, crept)
        point = visit(t)
        if too_high(point) or point.loss >= low.loss:
            low, high = (point, low) if point.loss < low.loss else (low, point)
        elif flat(point):
            return point.loss, point.grad, point.t, evaluations
        else:
            low, high = point, low if point.slope * (high.t - low.t) >= 0 else high
    return low.loss, low.grad, low.t, evaluations


def _off_the_ends(t: float, one: float, other: float, crept: bool) -> tuple[float, bool]:
    """A trial near an end hardly narrows the interval, so it is not allowed twice running. Also: is this one such?"""
    left, right = sorted((one, other))
    margin = 0.1 * (right - left)
    if min(right - t, t - left) >= margin:
        return t, False
    if left < t < right and not crept:
        return t, True
    return right - margin if right - t < t - left else left + margin, False
