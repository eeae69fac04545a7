"""Padding with copies of an array's own elements."""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from ..geometry import Shape


class Border(NamedTuple):
    """Where the elements of a padded block come from. A block is the padded dimensions, seen as a matrix."""

    inner: Shape  # the block's shape without the padding
    outer: Shape  # and with it
    rows: np.ndarray  # for each padded row, the row that it copies
    columns: np.ndarray
    start: int  # the padded columns from here up to `stop` copy one run of memory
    stop: int


def pad(border: Border, x: np.ndarray) -> np.ndarray:
    lead = x.shape[: -len(border.inner)]
    blocks = x.reshape(prod(lead), prod(border.inner[:-1]), border.inner[-1])
    return blocks.take(border.rows, 1).take(border.columns, 2).reshape(*lead, *border.outer)


def pad_grad(border: Border, grad: np.ndarray) -> np.ndarray:
    lead = grad.shape[: -len(border.outer)]
    total = np.zeros((prod(lead), prod(border.inner[:-1]), border.inner[-1]), grad.dtype)
    blocks = grad.reshape(prod(lead), len(border.rows), len(border.columns))
    places: Any = slice(None), border.rows[:, None], border.columns
    np.add.at(total, places, blocks)
    return total.reshape(*lead, *border.inner)
