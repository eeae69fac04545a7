"""The folded graph as DOT: a box for each op with its line, and what it holds."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from ..autograd.graph import Site
from ..diagnostics.report import size
from .folding import Group
from .render import Graph, label

FONT = "Helvetica,Arial,sans-serif"
# The fill and the outline of each kind of node.
COLORS = {
    "leaf": ("#dbeafe", "#2563eb"),
    "op": ("#ffffff", "#94a3b8"),
    "custom": ("#ede9fe", "#7c3aed"),
    "view": ("#dcfce7", "#16a34a"),
    "write": ("#ffedd5", "#ea580c"),
}
RESCUED = ("#fce7f3", "#db2777")


def short_place(place: str) -> str:
    return re.split(r"[/\\]", place)[-1]


def _cut(text: str, width: int = 48) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def shape_text(group: Group) -> str:
    shapes = list(dict.fromkeys(member.shape for member in group.members if member.shape is not None))
    return " … ".join(str(list(shape)) for shape in (shapes if len(shapes) <= 1 else (shapes[0], shapes[-1])))


def title(group: Group) -> str:
    first, names = group.members[0], {member.name for member in group.members}
    return first.name + (" …" if len(names) > 1 else "") + (" in place" if first.kind == "write" else "")


def _text(group: Group) -> str:
    members, sites = group.members, {member.site for member in group.members}
    held = sum(member.own_bytes for member in members)
    head = f"{_cut(title(group))}  {shape_text(group)}" + (f"  \u00d7{len(members):,}" if len(members) > 1 else "")
    place = _cut(short_place(members[0].site.place)) if len(sites) == 1 else f"{len(sites):,} lines"
    return f"{head}\n{place}" + (f"  ·  holds {size(held)}" if held else "")


def _draw_rescues(graph: Graph, key: str, group: Group) -> None:
    """A note beside a node whose saved values were copied, naming the write."""
    copies: dict[Site | None, dict[object, int]] = defaultdict(dict)
    for value in (value for member in group.members for value in member.saved if value.copy is not None):
        copies[value.write][value.copy] = value.copy_bytes
    lines = [
        f"rescued from {'the write at ' + _cut(short_place(write.place)) if write else 'NumPy'}\n"
        f"kept in {size(sum(sizes.values()))} of copies"
        for write, sizes in list(copies.items())[:3]
    ]
    if lines:
        look = {"shape": "note", "style": "filled", "fillcolor": RESCUED[0], "color": RESCUED[1], "fontsize": "10"}
        graph.node(f"{key}r", label("\n".join(lines)), id=f"{key}r", **look, **{"class": "rescue"})
        graph.edge(f"{key}r", key, color=RESCUED[1], style="dotted", arrowhead="none")


def draw(groups: Sequence[Group]) -> Graph:
    """Group number n has the id `n<n>` in SVG."""
    graph = Graph(
        name="graph",
        graph_attr={
            "fontname": FONT,
            "fontsize": "12",
            "ranksep": "0.28",
            "nodesep": "0.3",
            "pad": "0.15",
            "newrank": "true",
        },
        node_attr={"shape": "box", "fontname": FONT, "fontsize": "11", "margin": "0.14,0.05", "height": "0.3"},
        edge_attr={"color": "#64748b", "arrowsize": "0.6"},
    )
    keys = {group: f"n{number}" for number, group in enumerate(groups)}
    stretches = defaultdict(list)
    for group in groups:
        stretches[group.stretch].append(group)
    for stretch, members in stretches.items():
        box = graph if stretch is None else Graph(name=f"cluster{stretch}")
        for group in members:
            kind = group.members[0].kind
            fill, outline = COLORS[kind]
            style = "filled,rounded" + {"view": ",dashed", "write": ",bold"}.get(kind, "")
            look = {"style": style, "fillcolor": fill, "color": outline, "class": kind}
            box.node(keys[group], label(_text(group)), id=keys[group], **look)
            _draw_rescues(box, keys[group], group)
        if stretch is not None:
            counts = [len(group.members) for group in members]
            text = f"repeated {max(counts, key=counts.count):,} times ({sum(counts):,} nodes)"
            box.attr(
                label=text, labeljust="l", style="filled,rounded", fillcolor="#f1f5f9", color="#cbd5e1", margin="12"
            )
            graph.subgraph(box)
    for group in groups:
        for source, earlier in group.inputs.items():
            if earlier:  # drawn from the top down with the arrow reversed, which keeps the loop's body in order
                graph.edge(keys[group], keys[source], dir="back", style="dashed", weight="0")
            else:
                graph.edge(keys[source], keys[group])
    return graph
