"""`save`: the folded graph as SVG, PNG, or one HTML page that needs nothing else."""

from __future__ import annotations

import json
import math
import os
import string
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from importlib import resources
from pathlib import Path
from typing import Any

from ..autograd.graph import SavedValue, inspect
from ..core.files import write_whole
from ..core.tensor import Tensor
from ..diagnostics.report import plural, size
from .folding import Group, fold
from .picture import draw, shape_text, title
from .render import printable

LISTED = 12  # lines and saved values shown for one group
LARGEST_SIDE = 8000  # of a PNG, in pixels


def _saved_text(value: SavedValue) -> str:
    absent = "packed by a hook or a checkpoint" if value.packed else "only its version is checked"
    text = f"{value.name}: " + (absent if value.shape is None else f"{value.dtype} {list(value.shape)}")
    if value.write is not None:
        text += f", {'lost to' if value.lost else 'rescued from'} the write at {value.write.place}"
    elif value.copy:
        text += ", copied because NumPy can reach it"
    if value.pytorch_refuses is not None:
        text += f". PyTorch refuses the write at {value.pytorch_refuses.place}"
    return text + ". PyTorch would use the new value" * value.pytorch_is_wrong


def _details(group: Group) -> dict[str, Any]:
    members = group.members
    saved = Counter(_saved_text(value) for member in members for value in member.saved)
    freed = next((member.freed_by for member in members if member.freed_by), None)
    objection = next((member.objection for member in members if member.objection), None)
    return {
        "title": title(group) + (f" \u00d7{len(members):,}" if len(members) > 1 else ""),
        "names": sorted({member.name for member in members}),
        "lines": list(dict.fromkeys(member.site for member in members))[:LISTED],
        "shape": f"{members[0].dtype} {shape_text(group)}".strip(),
        "holds": size(sum(member.own_bytes for member in members)),
        "saved": [text + (f" \u00d7{count:,}" if count > 1 else "") for text, count in saved.most_common(LISTED)],
        "notes": [
            *([f"Freed by the backward at {freed.place}"] if freed else []),
            *([f"PyTorch refuses the write at {objection[1].place}: {objection[0]}"] if objection else []),
        ],
    }


def _page(groups: Sequence[Group]) -> bytes:
    svg = draw(groups).pipe("svg", encoding="utf-8")
    nodes = [member for group in groups for member in group.members]
    summary = f"{plural(len(nodes), 'node')}, {size(sum(node.own_bytes for node in nodes))} held for backward"
    # With every "<" escaped, no text of the user's can end the script element.
    data = printable(json.dumps(list(map(_details, groups)))).replace("<", "\\u003c")
    template = string.Template(resources.files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.substitute(svg=svg[svg.index("<svg") :], data=data, summary=summary).encode()


def save(
    tensor: Tensor | Iterable[Tensor], path: str | os.PathLike[str], params: Mapping[str, Tensor] | None = None
) -> Path:
    """Draw the graph behind a tensor to `path`, whose suffix chooses .svg, .png or .html. Loops are folded.

    A model's parameters show their names. `params` names other leaves.
    """
    path = Path(path)
    format = path.suffix[1:].lower()
    if format not in ("svg", "png", "html"):
        raise ValueError(f"cannot tell what to write to '{path}': it must end in .svg, .png or .html")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write '{path}': there is no folder '{path.parent}'")
    nodes = inspect(tensor)
    if not nodes:
        raise ValueError("there is no graph to draw: the tensor does not require grad")
    names = {id(leaf): str(name) for name, leaf in (params or {}).items()}
    leaves: Any = (node.node for node in nodes if node.kind == "leaf")
    named = {leaf: names[id(leaf.variable)] for leaf in leaves if id(leaf.variable) in names}
    groups = fold([replace(node, name=named[node.node]) if node.node in named else node for node in nodes])
    if format == "html":
        write_whole(path, _page(groups))
        return path
    graph = draw(groups)
    if format == "png":
        graph.attr(dpi="144", size=str(math.floor(LARGEST_SIDE / 144)))
    write_whole(path, graph.pipe(format))
    return path
