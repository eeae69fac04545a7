"""The user's line behind each node and write. It is always recorded, and turned into text only on demand."""

from __future__ import annotations

import contextlib
import copy
import linecache
import os
import sys
import warnings
from collections.abc import Hashable
from sys import _getframe
from types import CodeType
from typing import Any

Line = tuple[CodeType, int]  # the code object, and the offset of the instruction in it

_OWN_FILES = (os.path.dirname(os.path.dirname(__file__)) + os.sep, contextlib.__file__, copy.__file__)


_OURS: dict[str, bool] = {}  # by file name. A plain dict is several times quicker than one with `__missing__`


def _is_ours(filename: str) -> bool:
    return _OURS.setdefault(filename, filename.startswith(_OWN_FILES))


def is_users(filename: str) -> bool:
    return not _is_ours(filename)


def user_line(depth: int = 2) -> Line:
    """The innermost line outside this package. Frames nearer than `depth`, where the caller is 1, are known as ours."""
    try:
        frame: Any = _getframe(depth)  # each frame looked at has to be built
        while _OURS[(code := frame.f_code).co_filename]:
            frame = frame.f_back
    except KeyError:
        _is_ours(code.co_filename)
        return user_line(depth + 1)
    except (ValueError, AttributeError):  # called straight from C, as a thread's target may be
        frame = _getframe(1)
        code = frame.f_code
    return code, frame.f_lasti


def locate(line: Line) -> tuple[str, int]:
    """The file and the line number."""
    code, offset = line
    numbers = (number for start, end, number in code.co_lines() if start <= offset < end)
    return code.co_filename, next(numbers, None) or code.co_firstlineno


def place(line: Line) -> str:
    """As `train.py:12`, or `Cell In[3], line 2` in a notebook."""
    filename, number = locate(line)
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    cell = shell and shell.compile.format_code_name(filename)
    return f"{cell[0]} {cell[1]}, line {number}" if cell else f"{filename}:{number}"


def source(line: Line) -> str:
    return linecache.getline(*locate(line)).strip()


def cite(label: str, line: Line | None) -> str:
    """One entry of a message: what happened, where, and the source text."""
    if line is None:
        return ""
    text = source(line)
    return f"\n  {label} {place(line)}" + (f"\n      {text}" if text else "")


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the user's own line."""
    frame, level = _getframe(), 1
    while _is_ours(frame.f_code.co_filename) and frame.f_back:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


_warned: set[Hashable] = set()
_filters: object = None


def already_warned(*key: Hashable) -> bool:
    """Whether these lines have been warned about. `warnings.catch_warnings` starts afresh."""
    global _filters
    if _filters is not warnings.filters:
        _filters = warnings.filters
        _warned.clear()
    return key in _warned


def first_time(*key: Hashable) -> bool:
    """Whether to warn about these lines, which is only once."""
    fresh = not already_warned(*key)
    _warned.add(key)
    return fresh
