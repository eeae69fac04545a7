"""Which code may run in a step that is replayed: what depends on its arguments alone, and changes nothing else.

Python code is followed line by line, so this has to judge only what is written in C, and what is trusted whole.
"""

from __future__ import annotations

import types
from collections import OrderedDict, defaultdict, deque
from typing import Any, Generic

PACKAGE = __name__.partition(".")[0]
_TRUSTED = frozenset(
    """
    abc collections _collections_abc contextlib enum functools importlib inspect linecache ml_dtypes numbers numpy
    operator re types typing warnings weakref _weakrefset llvmlite
    """.split()  # noqa: SIM905
)
_PURE = _TRUSTED | frozenset(
    """
    builtins math cmath _operator itertools _functools _collections _abc _typing _sre _bisect _heapq _weakref _struct
    _string unicodedata scipy
    """.split()  # noqa: SIM905
)
_IMPURE = frozenset("print input open breakpoint eval exec globals fromfile memmap __import__".split())  # noqa: SIM905
_IMPURE_PARTS = ("numpy.random", "numpy.lib._npyio_impl", "numpy.lib._datasource", "scipy.io", "scipy.stats")
_OPEN_BOOKS = frozenset(
    {object, tuple, list, dict, set, frozenset, deque, OrderedDict, defaultdict, int, float, str, Generic}
    | {types.SimpleNamespace}
)
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8


def audience_of(module: Any) -> str | None:
    """For the package or a trusted library, the part whose objects this module's code handles. None for other code."""
    if not isinstance(module, str) or module.startswith(_IMPURE_PARTS):
        return None
    top, _, rest = module.partition(".")
    if top == PACKAGE:
        return f"{top}.{'functional' if rest.startswith('nn.functional') else rest.partition('.')[0]}"
    return top if top in _TRUSTED else None


def is_pure_module(module: Any) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in _PURE and not module.startswith(_IMPURE_PARTS)


def is_pure(function: Any) -> bool:
    """For a callable that is written in C."""
    owner = getattr(function, "__objclass__", None) or (function if hasattr(function, "__module__") else type(function))
    module = owner.__module__ or type(function).__module__
    return is_pure_module(module) and getattr(function, "__name__", "") not in _IMPURE


def is_written_in_c(cls: type) -> bool:
    made_in_c = isinstance(vars(cls).get("__new__"), types.BuiltinFunctionType)
    return made_in_c or cls.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) != _HEAP_TYPE


def is_transparent(cls: type) -> bool:
    """Whether all that an instance holds can be seen from Python."""
    return _OPEN_BOOKS.issuperset([base for base in cls.__mro__ if is_written_in_c(base)])
