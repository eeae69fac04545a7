"""Nested tuples, lists and dicts, as their leaves and their structure."""

from __future__ import annotations

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple


class TreeSpec(NamedTuple):
    """A structure without its leaves. A leaf's own has the type None."""

    type: Any
    context: Any  # a dict's keys, and its factory if it has one
    children_specs: tuple[TreeSpec, ...]

    @property
    def num_leaves(self) -> int:
        return 1 if self.type is None else sum(child.num_leaves for child in self.children_specs)


LEAF = TreeSpec(None, None, ())


def _split(tree: Any) -> tuple[Any, list[Any]] | None:
    if type(tree) in (dict, OrderedDict, defaultdict):
        return (tuple(tree), getattr(tree, "default_factory", None)), list(tree.values())
    if type(tree) in (tuple, list) or (isinstance(tree, tuple) and hasattr(tree, "_fields")):
        return None, list(tree)
    return None


def tree_flatten(tree: Any, is_leaf: Callable[[Any], bool] | None = None) -> tuple[list[Any], TreeSpec]:
    """The leaves in order, and the structure that holds them."""
    parts = None if is_leaf is not None and is_leaf(tree) else _split(tree)
    if parts is None:
        return [tree], LEAF
    children = [tree_flatten(child, is_leaf) for child in parts[1]]
    spec = TreeSpec(type(tree), parts[0], tuple(spec for _, spec in children))
    return [leaf for leaves, _ in children for leaf in leaves], spec


def _build(leaves: Iterator[Any], spec: TreeSpec) -> Any:
    if spec.type is None:
        return next(leaves)
    children = [_build(leaves, child) for child in spec.children_specs]
    if spec.context is not None:
        keys, factory = spec.context
        return spec.type(*[factory] * (spec.type is defaultdict), zip(keys, children))
    return getattr(spec.type, "_make", spec.type)(children)


def tree_unflatten(leaves: Iterable[Any], treespec: TreeSpec) -> Any:
    """The structure filled with these leaves."""
    leaves = list(leaves)
    if len(leaves) != treespec.num_leaves:
        raise ValueError(f"got {len(leaves)} leaves for a structure that holds {treespec.num_leaves}")
    return _build(iter(leaves), treespec)


def tree_leaves(tree: Any, is_leaf: Callable[[Any], bool] | None = None) -> list[Any]:
    """The leaves in order."""
    return tree_flatten(tree, is_leaf)[0]


def spread(prefix: Any, spec: TreeSpec) -> list[Any] | None:
    """A value for each leaf of `spec`, from a tree that may stop short of its leaves. None if it does not fit."""
    parts = _split(prefix)
    if parts is None:
        return [prefix] * spec.num_leaves
    children = parts[1]
    if spec.type is None or len(children) != len(spec.children_specs) or (parts[0] is None) != (spec.context is None):
        return None
    if spec.context is not None:
        if set(prefix) != set(spec.context[0]):
            return None
        children = [prefix[key] for key in spec.context[0]]
    spreads = [spread(child, child_spec) for child, child_spec in zip(children, spec.children_specs)]
    return None if any(part is None for part in spreads) else [value for part in spreads for value in part or ()]


def tree_map(func: Callable[..., Any], tree: Any, *rests: Any, is_leaf: Callable[[Any], bool] | None = None) -> Any:
    """The same structure with `func` of each leaf, and of the matching leaves of `rests`."""
    leaves, spec = tree_flatten(tree, is_leaf)
    others = [spread(rest, spec) for rest in rests]
    if any(other is None for other in others):
        raise ValueError("the trees have different structures")
    return tree_unflatten(map(func, leaves, *others), spec)
