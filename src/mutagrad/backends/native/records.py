"""Named tuples of integers, written by Python and read by generated code."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import numpy as np

from .values import Pointer

R = TypeVar("R", bound=tuple)

# A field is an int in Python and a Value in a kernel; a sequence of ints and a Pointer; or another record.
Word = Annotated[Any, "word"]
Table = Annotated[Any, "table"]


def _width(kind: Any) -> int:
    return 1 if kind is Word or kind is Table else sum(map(_width, kind.__annotations__.values()))


def pack(*records: tuple) -> np.ndarray:
    """The records' fields side by side, and their tables after them."""
    words: list[int] = []
    tables: dict[int, Sequence[int]] = {}

    def write(record: tuple) -> None:
        for kind, field in zip(type(record).__annotations__.values(), record):
            if kind is Word:
                words.append(field)
            elif kind is Table:
                tables[len(words)] = field
                words.append(0)
            else:
                write(field)

    for record in records:
        write(record)
    if not tables:
        return np.array(words, np.int64)
    end = len(words)
    for place, table in tables.items():
        words[place] = end - place  # relative, so that the words can live anywhere
        end += np.size(table)
    return np.concatenate([np.asarray(part, np.int64).ravel() for part in (words, *tables.values())])


def float_bits(number: float) -> int:
    """A number as a word, which generated code reinterprets as a double."""
    return int(np.float64(number).view(np.int64))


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
