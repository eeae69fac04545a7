"""The version of PyTorch that mutagrad follows, which the alias reports."""

import operator
from collections.abc import Callable
from typing import Any

from packaging.version import InvalidVersion, Version


def _comparison(compare: Callable[[Any, Any], Any]) -> Any:
    def method(self: str, other: Any) -> bool:
        text = ".".join(map(str, other)) if isinstance(other, tuple | list) else str(other)
        try:
            return compare(Version(self), Version(text))
        except InvalidVersion:
            return compare(str(self), other)

    return method


class TorchVersion(str):
    """A string that compares as a version, with strings, tuples and `packaging`'s versions."""

    __slots__ = ()
    __hash__ = str.__hash__
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


__version__ = TorchVersion("2.13.0")
