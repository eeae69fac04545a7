"""`explain` for a compiled function: how its calls went, why any was not replayed, and the kernels of its plans."""

from __future__ import annotations

import html
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from ..core.lines import place, source
from .report import plural, size

LONGEST_PLAN = 60  # rows


class CompileReport:
    """What `explain` found out about a compiled function. It prints as text.

    replays:     the calls that ran a plan
    captures:    those that ran the function, and made a plan of it
    eager_calls: all the others
    recaptures:  each reason for a further capture, and how often it was one
    fallbacks:   the same for eager calls. A first step that only sets up state, as Adam's does, needs no reason
    kernels:     those of the plan that was last used. Each has a `kind`, its `ops` and a `shape`
    """

    def __init__(self, compiled: Any) -> None:
        self.name = compiled.name
        self.replays, self.captures, self.eager_calls = compiled.replays, compiled.captures, compiled.eager_calls
        self.recaptures, self.fallbacks = (_in_words(each) for each in (compiled.recaptures, compiled.fallbacks))
        self.plans = len(compiled.plans)
        self._programs = [("The plan", plan.program) for plan in compiled.plans[:1]]
        regions = [region for plan in compiled.plans[:1] for region in plan.history.regions if region.freed is None]
        self._programs += [(f"Backward from a result of shape {list(each.shape)}", each.program) for each in regions]
        self.kernels = [kernel for _, program in self._programs for kernel in program.kernels]

    def __repr__(self) -> str:
        counts = (
            plural(self.replays, "replay"),
            plural(self.captures, "capture"),
            plural(self.eager_calls, "eager call"),
        )
        lines = [f"{self.name}: {', '.join(counts)}. It keeps {plural(self.plans, 'plan')}."]
        for title, reasons in ("Captured again because", self.recaptures), ("Run eagerly because", self.fallbacks):
            if reasons:
                lines += ["", f"{title}:", *[f"  {count:>5,}x  {text}" for text, count in reasons.most_common()]]
        for title, program in self._programs:
            in_python = sum(kernel.kind == "python" for kernel in program.kernels)
            summary = f"{plural(len(program.kernels), 'kernel')}, {in_python} of them in Python"
            lines += ["", f"{title}: {summary}, and {size(program.arena_bytes)} for temporaries."]
            rows = [_row(key, len(list(run))) for key, run in groupby(program.kernels)]
            lines += rows[:LONGEST_PLAN] + [f"  and {len(rows) - LONGEST_PLAN:,} more rows"] * (
                len(rows) > LONGEST_PLAN
            )
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def _in_words(reasons: Counter[Any]) -> Counter[str]:
    worded: Counter[str] = Counter()
    for (text, line), count in reasons.items():
        worded[text if line is None else f"{text}, at {place(line)}: {source(line)}"] += count
    return worded


def _counted(names: Iterable[str]) -> str:
    return ", ".join(name if count == 1 else f"{name} x{count}" for name, count in Counter(names).items())


def _row(kernel: Any, times: int) -> str:
    where = "" if kernel.line is None else f"  ({place(kernel.line)})"
    repeats = f"{times:,} times: " * (times > 1)
    return f"  {kernel.kind:<7}{list(kernel.shape)!s:<18} {repeats}{_counted(kernel.ops)}{where}"
