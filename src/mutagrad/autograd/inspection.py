"""What reports and pictures may know about a graph: its nodes, their lines, and the values that they hold."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ..core import errors, geometry, lines
from ..core.foreign import refuse_pytorchs
from ..core.history import edge_of
from ..core.leaves import AccumulateGrad
from ..core.node import Fork, Freed, Node, reachable
from ..core.rules import OpNode
from ..core.storage import Saved, gone
from ..core.tensor import Tensor
from ..core.views import SeveralViews, ViewNode
from ..core.writes import CopySlices
from .attributes import Entry
from .context import FunctionCtx
from .footprint import footprint


class Site(NamedTuple):
    """A line of the user's code."""

    place: str  # "train.py:12"
    source: str


@dataclass(frozen=True)
class SavedValue:
    """A value that a node holds for backward."""

    name: str
    shape: tuple[int, ...] | None = None  # None where the value itself is not kept
    dtype: str = ""
    packed: bool = False  # by a hook or a checkpoint
    write: Site | None = None  # the write that changed the original, if any
    copy: object = None  # identifies the copy that it was moved to; values may share one
    copy_bytes: int = 0
    lost: bool = False  # backward will refuse it
    pytorch_refuses: Site | None = None  # the write after which it would, even one to another part of the tensor
    pytorch_is_wrong: bool = False  # it would not notice `write`, and would use the new value


@dataclass(frozen=True)
class NodeInfo:
    """One node of a graph."""

    node: Node
    name: str  # the op without "Backward0"; for a leaf, its name in a model, if it has one
    kind: Literal["leaf", "view", "write", "custom", "op"]
    site: Site
    shape: tuple[int, ...] | None  # None for several outputs
    dtype: str
    inputs: tuple[Node, ...]
    saved: tuple[SavedValue, ...]
    own_bytes: int  # what backward will release here
    shared_bytes: int  # what it holds that the program holds too, such as parameters
    freed_by: Site | None
    objection: tuple[str, Site] | None  # why PyTorch would refuse the write behind it


def inspect(tensors: Tensor | Iterable[Tensor]) -> list[NodeInfo]:
    """Every node of the graph behind these tensors, oldest first.

    Memory that several nodes hold is counted at the oldest, where backward lets go of it.
    """
    roots = []
    for tensor in [tensors] if isinstance(tensors, Tensor) else tensors:
        if not isinstance(tensor, Tensor):
            refuse_pytorchs(tensor)
            raise TypeError(f"expected a Tensor, but got {type(tensor).__name__}")
        roots.append(edge_of(tensor))
    return inspect_nodes(filter(None, roots))


def inspect_nodes(roots: Iterable[Node]) -> list[NodeInfo]:
    """`inspect`, from the nodes that a backward starts at."""
    found = (node for node in reachable(roots) if node._public()[0] is node)
    nodes = sorted(found, key=lambda node: -node._order)
    site = functools.cache(lambda line: Site(lines.place(line), lines.source(line)))
    names = errors.names()
    return [_describe(node, site, names, *sizes) for node, sizes in zip(nodes, footprint(nodes))]


def _describe(node: Node, site: Any, names: dict[int, str], own_bytes: int, shared_bytes: int) -> NodeInfo:
    op = node._kept[0] if isinstance(node, CopySlices) and type(node._kept) is not Freed else node
    name, objection = errors.op_name(op), op._extras and op._extras.objection
    kind: Any = "view" if isinstance(node, ViewNode | SeveralViews) else "op"
    if type(node) is AccumulateGrad:
        kind, name = "leaf", names.get(id(node.variable), "leaf")
    elif isinstance(node, CopySlices) or (isinstance(node, OpNode) and node._in_place):
        kind = "write"
    elif isinstance(node, FunctionCtx):
        kind = "custom"
    several = isinstance(node, Fork) and len(node._outputs) != 1
    form = node._outputs[0] if isinstance(node, FunctionCtx) else (node._out_shape, node._out_dtype)
    return NodeInfo(
        node=node,
        name=name,
        kind=kind,
        site=site(node._line),
        shape=None if several or form is None else form[0],
        dtype="" if several or form is None else str(form[1]),
        inputs=tuple([public for edge in node._edges if edge is not None and (public := edge._public()[0])]),
        saved=tuple([value for name, held in node._holdings() for value in _values(name, held, site)]),
        own_bytes=own_bytes,
        shared_bytes=shared_bytes,
        freed_by=site(node._kept.line) if type(node._kept) is Freed else None,
        objection=(objection[0], site(objection[1])) if objection else None,
    )


def _values(name: str, held: Any, site: Any) -> Iterator[SavedValue]:
    if type(held) is tuple:
        for item in filter(None, held):
            yield from _values(name, item, site)
    elif type(held) is Entry:
        live = held.value
        yield from (
            _values(name, held.saved[0], site) if held.saved else [SavedValue(name, tuple(live.shape), _dtype(live))]
        )
    elif type(held) is not Saved:
        yield SavedValue(name, packed=True)
    elif held.storage is None and held.array is not None:
        yield SavedValue(name, held.array.shape, _dtype(held.array))
    else:
        yield _watched(name, held, site)


def _dtype(value: Any) -> str:
    return _dtype_name(value.dtype)


@functools.cache
def _dtype_name(dtype: Any) -> str:
    return str(dtype).removeprefix("torch.")


def _watched(name: str, saved: Saved, site: Any) -> SavedValue:
    write, refused = saved.refusal or saved.rescue, None
    if saved.checked and saved.counter.version != saved.version:
        writes = saved.first_write, None if saved.missed else write, saved.counter.last_write
        refused = next((w for w in writes if w is not None and w.version > saved.version), None)
    lost = saved.refused_by()
    write = lost or write
    copy = saved.storage if saved.tensor is gone and saved.refusal is None else None
    return SavedValue(
        name,
        shape=None if saved.memory is None else saved.memory.shape,
        dtype="" if saved.memory is None else _dtype(saved.memory),
        write=site(write.line) if write else None,
        copy=copy and id(copy),
        copy_bytes=geometry.span(copy.block) if copy else 0,
        lost=lost is not None,
        pytorch_refuses=site(refused.line) if refused else None,
        pytorch_is_wrong=saved.missed and not refused,
    )
