"""Follows a step's Python as it runs, and tells `Reach` the names that each line may use, just before it does."""

from __future__ import annotations

import dis
import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType, FrameType
from typing import Any

from ..core.lines import Line
from ..optim.fused import FusedOptimizer
from ..optim.optimizer import Optimizer
from .mentions import CALLED, CELL, ONLY_PARAMS, USER
from .purity import PACKAGE, audience_of
from .reach import Reach

_ALL_AT_ONCE = {"vars", "dir", "locals", "__dict__", "__getattribute__", "__reduce_ex__", "attrgetter", "methodcaller"}
_OPTIMIZER_STEPS = FusedOptimizer.step.__wrapped__.__code__, Optimizer.zero_grad.__code__  # type: ignore[attr-defined]


@dataclass
class _Uses:
    """What one line names."""

    globals: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    stored: list[str] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)
    any_name: bool = False


@lru_cache(maxsize=1024)
def _lines(code: CodeType, filename: str, start: int) -> dict[int | None, _Uses]:
    """Code objects are equal wherever they stand, so the place is part of the key."""
    by_line = defaultdict(list)
    for each in dis.get_instructions(code):
        by_line[each.positions and each.positions.lineno].append(each)
    return {line: _uses(instructions) for line, instructions in by_line.items()}


def _uses(instructions: list[dis.Instruction]) -> _Uses:
    uses = _Uses()
    for each in instructions:
        kind, name = each.opname, each.argval
        if kind == "IMPORT_NAME":
            uses.imports.append(name)
        elif "DEREF" in kind:
            uses.names.append(CELL + name)
            uses.stored += [name] * kind.startswith(("STORE", "DELETE"))
        elif kind == "LOAD_METHOD" or (kind == "LOAD_ATTR" and "NULL|self" in each.argrepr):
            uses.names.append(CALLED + name)
        elif each.opcode in dis.hasname:
            (uses.globals if "GLOBAL" in kind or kind.endswith("_NAME") else uses.names).append(name)
            uses.stored += [name] * kind.startswith(("STORE", "DELETE"))
        uses.any_name |= kind == "MATCH_CLASS"
    mentioned = {name.removeprefix(CALLED) for name in (*uses.globals, *uses.names)}
    if not mentioned.isdisjoint(("format", "format_map")):  # as in "{0.rate}"
        texts = [each.argval for each in instructions if each.opname == "LOAD_CONST" and type(each.argval) is str]
        uses.names += re.findall(r"\.(\w+)", " ".join(texts))
    uses.any_name |= not mentioned.isdisjoint(_ALL_AT_ONCE)
    return uses


class Tracer:
    def __init__(self, reach: Reach) -> None:
        self.reach, self.recorder = reach, reach.recorder
        self.stores: dict[str, Line] = {}  # the last line that assigned to each name
        self._codes: dict[int, tuple[CodeType, Any]] = {}
        self._seen: set[tuple[int, int, int]] = set()
        self._inner: set[CodeType] = set()  # of the functions that the step defines
        self._importing = False

    def on_call(self, frame: FrameType, event: str, arg: Any) -> Any:
        if self._importing or self.recorder.refusal is not None:
            return None
        code = frame.f_code
        if id(code) not in self._codes:
            if self._is_plumbing(frame):
                return None
            self._codes[id(code)] = code, self._first_entry(frame)
        local = self._codes[id(code)][1]
        if local is _IMPORT:
            self._importing, frame.f_trace_lines = True, False
            return self._on_import
        return local and self._on_line

    def on_lookup(self, name: str, frame: FrameType) -> None:
        """`getattr` or one of its kin is about to look for a name."""
        audience = audience_of(frame.f_globals.get("__name__")) or USER
        if audience != f"{PACKAGE}.compiler" and not self._importing and self.recorder.refusal is None:
            ours = audience.startswith(PACKAGE)
            self.recorder.unseen(self.reach.mention, ([name], audience if ours else USER))

    def _is_plumbing(self, frame: FrameType) -> bool:
        """Whether a library calls into the standard library for ends of its own, as when it compiles a kernel."""
        top, caller = str(frame.f_globals.get("__name__")).partition(".")[0], frame.f_back
        if top.startswith("namedtuple_"):  # the `__new__` of one
            return True
        if top not in sys.stdlib_module_names or audience_of(top) or frame.f_code in self.reach.functions:
            return False
        return frame.f_code not in self._inner and caller is not None and caller.f_trace is None

    def _on_import(self, frame: FrameType, event: str, arg: Any) -> Any:
        self._importing = event != "return"
        return self._on_import

    def _first_entry(self, frame: FrameType) -> Any:
        code = frame.f_code
        audience = audience_of(frame.f_globals.get("__name__"))
        if code.co_name in ("_find_and_load", "_find_spec"):
            return _IMPORT
        if audience is None:
            if code.co_freevars and code not in self.reach.functions and code not in self._inner:
                self.recorder.refuse(
                    f"it runs {code.co_qualname}, which it came by in a way that capture cannot follow"
                )
            self._inner.update(each for each in code.co_consts if type(each) is CodeType)
            return True
        if audience != f"{PACKAGE}.compiler":
            names = {*code.co_names, *(each for each in code.co_consts if type(each) is str)}
            if code in _OPTIMIZER_STEPS:
                names = names - {"param_groups"} | {ONLY_PARAMS}
            self.reach.mention(names, audience)
            if frame.f_globals["__name__"] == f"{PACKAGE}.switches":  # flags that only the user's code reads
                self.reach.mention_global(frame, "_settings")
        return None

    def _on_line(self, frame: FrameType, event: str, arg: Any) -> Any:
        if event == "return" and (caller := frame.f_back) is not None:
            while caller.f_back is not None and caller.f_trace is None:
                caller = caller.f_back
            if self._codes.get(id(caller.f_code), (None, None))[1] is True:
                self.recorder.line = caller.f_code, caller.f_lasti
        elif event == "line" and self.recorder.refusal is None:
            code, number = frame.f_code, frame.f_lineno
            self.recorder.line = line = code, frame.f_lasti
            if (key := (id(code), number, id(frame.f_globals))) not in self._seen:
                self._seen.add(key)
                self._prepare(frame, _lines(code, code.co_filename, code.co_firstlineno).get(number, _Uses()), line)
        return self._on_line

    def _prepare(self, frame: FrameType, uses: _Uses, line: Line) -> None:
        self.stores.update(dict.fromkeys(uses.stored, line))
        for name in uses.imports:
            package = frame.f_globals.get("__package__")
            found = [
                each for each in (name, name.partition(".")[0], f"{package}.{name}", package) if each in sys.modules
            ]
            for each in found:
                self.reach.visit(sys.modules[each], name)
            if name and name not in sys.modules and f"{package}.{name}" not in sys.modules:
                self.recorder.unsettle()
        for name in uses.globals:
            self.reach.mention_global(frame, name)
        self.reach.mention(uses.names)
        if uses.any_name:
            self.reach.mention_any()


_IMPORT = object()
