"""`explain`: the memory that a graph holds for backward, the writes it survived, and PyTorch's objections."""

from __future__ import annotations

import html
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, overload

from ..autograd.graph import NodeInfo, Site, inspect
from ..core.tensor import Tensor

if TYPE_CHECKING:
    from .plans import CompileReport

LONGEST_TABLE = 15
NUMPY = Site("(no write)", "copied when saved, because NumPy can reach the memory")


def size(count: int) -> str:
    """A number of bytes, for people."""
    for power, unit in (3, "GB"), (2, "MB"), (1, "kB"):
        if count >= 1000**power:
            return f"{count / 1000**power:.1f} {unit}"
    return f"{count} B"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


@dataclass
class Finding:
    """What a report has to say about one line."""

    site: Site
    nbytes: int = 0
    details: Counter[str] = field(default_factory=Counter)

    def summary(self) -> str:
        shown = [text + (f" (x{count:,})" if count > 1 else "") for text, count in self.details.most_common(4)]
        return "; ".join(shown) + ("; ..." if len(self.details) > 4 else "")


class _BySite(defaultdict[Site, Finding]):
    def __missing__(self, site: Site) -> Finding:
        return self.setdefault(site, Finding(site))

    def largest_first(self) -> list[Finding]:
        return sorted(self.values(), key=lambda finding: -finding.nbytes)


class Report:
    """What `explain` found. It prints as text, and shows as tables in a notebook.

    held_bytes:   the memory that only the graph holds, which backward will release
    shared_bytes: saved values that the program holds too, such as parameters and inputs
    held:         `held_bytes` by the line that saved it
    rescued:      each write that saved values were copied out of the way of, and the bytes copied
    refused:      the lines that PyTorch would refuse
    wrong:        the lines after which PyTorch would silently give another gradient
    problems:     what will make backward fail here too
    """

    def __init__(self, nodes: Sequence[NodeInfo]) -> None:
        self.nodes = len(nodes)
        self.held_bytes = sum(node.own_bytes for node in nodes)
        self.shared_bytes = sum(node.shared_bytes for node in nodes)
        held, rescued, refused, wrong, problems = tables = [_BySite() for _ in range(5)]
        copies = set()
        for node in nodes:
            if node.own_bytes:
                held[node.site].nbytes += node.own_bytes
                held[node.site].details[node.name] += 1
            if node.objection is not None:
                refused[node.objection[1]].details[node.objection[0]] = 1
            if node.freed_by is not None:
                problems[node.freed_by].details["this backward has freed saved values"] = 1
            for value in node.saved:
                what = f"{node.name} saved at {node.site.place}"
                if value.copy is not None:
                    finding = rescued[value.write or NUMPY]
                    finding.nbytes += value.copy_bytes * (value.copy not in copies)
                    finding.details[f"what {what}"] += 1
                    copies.add(value.copy)
                if value.pytorch_refuses is not None:
                    refused[value.pytorch_refuses].details[f"it writes to a tensor that {what}"] += 1
                if value.write is not None and value.pytorch_is_wrong:
                    wrong[value.write].details[f"it changes what {what}"] += 1
                if value.write is not None and value.lost:
                    problems[value.write].details[f"it changes what {what}"] += 1
        self.held, self.rescued, self.refused, self.wrong, self.problems = (table.largest_first() for table in tables)

    def _headline(self) -> str:
        rounded = f" ({size(self.held_bytes)})" * (self.held_bytes >= 1000)
        text = f"The graph of {plural(self.nodes, 'node')} holds {self.held_bytes:,} bytes{rounded} for backward."
        shared = f"\nIt also refers to {size(self.shared_bytes)} that the program holds anyway, such as parameters."
        return text + shared * bool(self.shared_bytes)

    def _sections(self) -> list[tuple[str, list[tuple[str, str, str, str]]]]:
        """Each title, and its rows: the bytes, the place, the source and the details."""
        sections = []
        for title, findings, otherwise in [
            ("Backward will fail", self.problems, ""),
            ("Held for backward, by line", self.held, ""),
            ("Rescued writes, and the bytes copied", self.rescued, "No write needed a copy."),
            ("PyTorch would refuse", self.refused, "PyTorch would refuse no line."),
            ("PyTorch would silently give another gradient", self.wrong, ""),
        ]:
            rows = [(size(f.nbytes) if f.nbytes else "", *f.site, f.summary()) for f in findings[:LONGEST_TABLE]]
            if rest := findings[LONGEST_TABLE:]:
                total = sum(finding.nbytes for finding in rest)
                rows.append((size(total) if total else "", f"and {plural(len(rest), 'more line')}", "", ""))
            if rows or otherwise:
                sections.append((f"{title}:" if rows else otherwise, rows))
        return sections

    def __repr__(self) -> str:
        lines = [self._headline()]
        for title, rows in self._sections():
            lines += ["", title]
            for amount, place, source, details in rows:
                lead = f"  {amount:>9}  " if any(row[0] for row in rows) else "  "
                lines += [f"{lead}{place}  {source}".rstrip(), *[" " * len(lead) + f"  {details}"] * bool(details)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        parts = [f"<p>{html.escape(self._headline())}</p>"]
        cell = '<td style="text-align:{};vertical-align:top;white-space:{}">{}</td>'.format
        for title, rows in self._sections():
            parts.append(f"<p><b>{html.escape(title)}</b></p><table>")
            for amount, place, source, details in (map(html.escape, row) for row in rows):
                text = f"<code>{source}</code><br><small>{details}</small>"
                cells = cell("right", "nowrap", amount) + cell("left", "nowrap", place) + cell("left", "normal", text)
                parts.append(f"<tr>{cells}</tr>")
            parts.append("</table>")
        return "".join(parts)


@overload
def explain(tensor: Tensor | Iterable[Tensor]) -> Report: ...
@overload
def explain(tensor: Callable[..., Any]) -> CompileReport: ...
def explain(tensor: Any) -> Report | CompileReport:
    """Report on the graph behind a tensor. Call it before backward, which frees what there is to report.

    Given what `compile` made, report on its calls and its plan instead.
    """
    if not callable(tensor):
        return Report(inspect(tensor))
    from .plans import CompileReport

    compiled = getattr(tensor, "forward", tensor)
    if not hasattr(compiled, "plans"):
        raise TypeError(f"explain() takes tensors, or a function or module that is compiled, which {tensor!r} is not")
    return CompileReport(compiled)
