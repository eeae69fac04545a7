"""Named tuples of integers, written by Python and read by generated code."""

from array import array
from functools import cache
from itertools import chain
from typing import Annotated, Any, TypeVar

import numpy as np

from .values import Pointer

R = TypeVar("R", bound=tuple)

# A field is an int in Python and a Value in a kernel; a sequence of ints and a Pointer; or another record.
Word = Annotated[Any, "word"]
Table = Annotated[Any, "table"]


def _width(kind: Any) -> int:
    return 1 if kind is Word or kind is Table else sum(map(_width, kind.__annotations__.values()))


@cache
def _others(record: type) -> list[tuple[int, bool]]:
    """The position of each field that is not a word, and whether it is a table."""
    return [(at, kind is Table) for at, kind in enumerate(record.__annotations__.values()) if kind is not Word]


def _write(record: tuple, words: list[int], tables: list[tuple[int, Any]]) -> None:
    done = 0
    for at, is_table in _others(type(record)):
        words += record[done:at]
        done = at + 1
        if is_table:
            if len(record[at]):
                tables.append((len(words), record[at]))
            words.append(0)
        else:
            _write(record[at], words, tables)
    words += record[done:]


def pack(*records: tuple) -> np.ndarray:
    """The records' fields side by side, and their tables after them."""
    words: list[int] = []
    tables: list[tuple[int, Any]] = []
    for record in records:
        _write(record, words, tables)
    packed = array("q", words)  # which takes a few numbers much sooner than NumPy does
    for place, table in tables:
        packed[place] = len(packed) - place  # relative, so that the words can live anywhere
        if type(table) is np.ndarray:
            packed.frombytes(table.astype(np.int64, copy=False).tobytes())
        else:
            packed.extend(chain(*table) if isinstance(table[0], tuple | list) else table)
    return np.frombuffer(packed, np.int64)


def float_bits(number: float) -> int:
    """A number as a word, which generated code reinterprets as a double."""
    return array("q", array("d", [number]).tobytes())[0]


def unpack(record: type[R], words: Pointer) -> R:
    """Read a packed record in generated code."""
    fields: list[Any] = []
    place = 0
    for kind in record.__annotations__.values():
        at = words + place
        fields.append(at.load() if kind is Word else at + at.load() if kind is Table else unpack(kind, at))
        place += _width(kind)
    return record(*fields)


def after(record: type, words: Pointer) -> Pointer:
    """Where the next packed record starts."""
    return words + _width(record)


class Shared:
    """Words that generated code changes, as pointers named by the subclass's annotations."""

    def __init__(self, words: Pointer) -> None:
        for place, name in enumerate(type(self).__annotations__):
            setattr(self, name, words + place)
