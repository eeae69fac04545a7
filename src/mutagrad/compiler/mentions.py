"""Attributes that wait until the running step mentions their names. Only then can it have read them.

Each name is mentioned to an audience. The user's names count for every object. A library's count only for objects of
its own classes, or `step` in `optim` would guard every attribute that is called so.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .guards import VALUES

USER = "user"
CELL = "variable "  # in front of the name of one in a closure
CALLED = "method "  # in front of a name that is called at once, and so cannot have been a number or a list
ONLY_PARAMS = "param_groups, for their parameters only"  # as a name. An optimizer's options are read in each replay
_ANY = "any name"
_DATA = VALUES | {float, list, dict, tuple}


class Holder(NamedTuple):
    """An object's attributes as they were. `take` is called with each when its name comes up."""

    values: dict[str, Any]
    take: Callable[[str, Any], None]
    audiences: frozenset[str]  # the parts of libraries whose names count, besides the user's
    searchable: bool  # `vars` or the like could reach any of them

    def release(self, name: str) -> None:
        if name in self.values:
            self.take(name, self.values.pop(name))


class Mentions:
    def __init__(self) -> None:
        self._names: defaultdict[str, set[str]] = defaultdict(set)  # by audience
        self._waiting: defaultdict[str, list[Holder]] = defaultdict(list)
        self._holders: list[Holder] = []

    def close(self) -> None:
        self._waiting.clear()
        self._holders.clear()

    def add(self, names: Iterable[str], audience: str) -> None:
        for spelt in set(names) - self._names[audience]:
            self._names[audience].add(spelt)
            for holder in self._waiting.get(name := spelt.removeprefix(CALLED), ()):
                cannot_be = name != spelt and type(holder.values.get(name)) in _DATA
                if audience in (USER, *holder.audiences) and not cannot_be:
                    holder.release(name)

    def add_all(self) -> None:
        if not self._names[_ANY]:
            self._names[_ANY].add(_ANY)
            for holder in self._holders:
                for name in list(holder.values) if holder.searchable else ():
                    holder.release(name)

    def test(self, audiences: frozenset[str], searchable: bool) -> Callable[[str, Any], bool]:
        """Whether an attribute matters. It stays true to this capture afterwards, and does not keep it alive."""
        sets, opened = [self._names[each] for each in (USER, *audiences)], self._names[_ANY]

        def matters(name: str, value: Any) -> bool:
            called = type(value) not in _DATA and f"{CALLED}{name}" in sets[0]
            return called or any(name in names for names in sets) or (searchable and bool(opened))

        return matters

    def hold(self, holder: Holder, always: Iterable[str] = ()) -> None:
        self._holders.append(holder)
        matters, chosen = self.test(holder.audiences, holder.searchable), set(always)
        for name, value in list(holder.values.items()):
            if name in chosen or matters(name, value):
                holder.release(name)
            else:
                self._waiting[name].append(holder)
