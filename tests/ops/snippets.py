"""Tables of one-line programs, to run on both libraries."""

from math import inf, nan

import numpy as np


def scope(library):
    """The names that a snippet may use."""
    return {
        "torch": library,
        "t": library.tensor,
        "np": np,
        "inf": inf,
        "nan": nan,
        "x": library.arange(6.0).reshape(2, 3).clone(),
        "i": library.arange(6).reshape(2, 3).clone(),
        "v": library.tensor([1.0, 2.0, 3.0]),
        "s": library.tensor(2.0),
        "k": library.tensor([0, 1]),
        "u": library.tensor([1, 200], dtype=library.uint8),
        "mask": library.tensor([True, False, True]),
    }


def lines(text):
    return [line.strip() for line in text.strip().splitlines() if line.strip()]
