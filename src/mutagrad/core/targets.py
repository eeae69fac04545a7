"""Which tensors may be written to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from . import errors, geometry
from .audit import noted
from .history import is_parameter
from .leaves import meta_of
from .lines import cite, first_time, user_line, warn
from .state import State
from .storage import INFERENCE
from .tensor import DERIVED, Tensor, storage_of
from .views import OBJECTIONS, lies_within

USE_NO_GRAD = (
    "to update a parameter, write under `with torch.no_grad():`. "
    "To differentiate through the write, make it on a clone()."
)
TAKEN_FOR_LEAF = "it writes to a view that was made before its base had a history, and is taken for a leaf"
OVERLAPS = "its source overlaps its target"


def check_writable(target: Tensor, state: State, may_repeat: bool = False) -> None:
    """The checks for any write. `may_repeat` if it is well defined where the target overlaps itself."""
    array = target._array
    if target._saved is INFERENCE and not state.inference:
        reason = "Inplace update to inference tensor outside InferenceMode is not allowed."
        raise errors.refused_write(reason, target, "clone() it first, which gives a normal tensor.")
    flags = array.flags
    if not flags.writeable:
        raise errors.refused_write("This tensor views read-only memory.", target, "write to a clone().")
    if not (flags.forc or may_repeat) and geometry.overlaps_itself(array):
        raise errors.refused_write(
            "unsupported operation: more than one element of the written-to tensor refers to a single "
            "memory location. It overlaps itself, so the write has no single result.",
            target,
            "clone() the tensor before performing the operation.",
        )


def check_recordable(target: Tensor, state: State) -> None:
    """The checks for a write that becomes part of the graph."""
    view = target._view
    if view is None:
        if target._node is not DERIVED:
            return
    elif (
        view.origin is None
        and target._meta is None
        and view.base._node is not DERIVED
        and view.block is view.base._array
        and view.block.flags.forc
        and view.steps[-1][0].patchable
        and not state.strict
    ):
        return  # an ordinary view of an ordinary base
    if is_parameter(target):
        raise errors.refused_write(
            "a leaf Variable that requires grad is being used in an in-place operation.",
            target,
            USE_NO_GRAD,
            leaf=meta_of(target).line,
        )
    if view is None:
        return
    objected = OBJECTIONS.get(view.origin)  # type: ignore[arg-type]
    if view.origin is not None and (objected is None or (state.strict and not noted("refused", objected))):
        reason, fix = view.complaint("is being")
        raise errors.refused_write(reason, target, fix)
    located, base = view.locate(target), view.base
    if is_parameter(base):
        raise errors.refused_write(
            "a view of a leaf Variable that requires grad is being used in an in-place operation.",
            target,
            USE_NO_GRAD,
            leaf=meta_of(base).line,
        )
    if state.strict and view.node is None and base._node is not None and not noted("refused", TAKEN_FOR_LEAF):
        raise errors.refused_write(
            "PyTorch takes this view for a leaf, because it has not been used since its base got a history, and says "
            '"a leaf Variable that requires grad is being used in an in-place operation". strict() refuses this '
            "inplace write too.",
            target,
            "take the view again, after the write that gave its base a history.",
        )
    if not located:
        problem = "its base has been given other memory, through .data or resize_."
    elif geometry.overlaps_itself(base._array):
        problem = "its base overlaps itself."
    elif view.steps[-1][0].patchable or lies_within(target._array, base._array):
        return
    else:
        problem = "it reaches outside its base."
    raise errors.refused_write(
        f"This inplace write to a view cannot be recorded, because {problem}",
        target,
        "write to a clone(), or take the view again from a clone() of the base.",
    )


def _overlaps(target: Tensor, sources: Sequence[Any], any_overlap: bool) -> Iterator[bool]:
    """For each source that gets in the way of the write: whether PyTorch notices.

    It lets a pointwise op read the very elements that it writes, and other ops none (`any_overlap`).
    """
    array = target._array
    for source in sources:
        if type(source) is tuple:
            yield from _overlaps(target, source, any_overlap)
        if not isinstance(source, Tensor) or source._storage is None or not geometry.overlap(array, source._array):
            continue
        if any_overlap or _layout(source) != _layout(target):
            dense = geometry.is_dense(array) and geometry.is_dense(source._array)
            yield source is target or (dense and source._storage is target._storage)


def _layout(tensor: Tensor) -> tuple[Any, ...]:
    return tensor.data_ptr(), tensor.shape, tensor.stride()


def check_sources(target: Tensor, sources: Sequence[Any], any_overlap: bool) -> None:
    """Under strict(): refuse a source that overlaps the target where PyTorch does, and warn elsewhere."""
    storage_of(target)
    overlaps = list(_overlaps(target, sources, any_overlap))
    if overlaps and noted("refused" if any(overlaps) else "wrong", OVERLAPS):
        return
    if any(overlaps):
        raise errors.refused_write(
            "unsupported operation: some elements of the input tensor and the written-to tensor refer to "
            "a single memory location. strict() refuses this inplace write, as PyTorch does.",
            target,
            "clone() the source before performing the operation.",
        )
    if overlaps and first_time(user_line()):
        warn(
            "The source and the target of this write overlap. mutagrad acts as if the source were "
            "copied first; PyTorch would read elements that it has already overwritten."
            + cite("written at", user_line())
        )


def objection(target: Tensor, sources: Sequence[Any], any_overlap: bool) -> str | None:
    """Why PyTorch would have refused a write that was just recorded, for `explain` to report."""
    if target._view is not None and target._view.origin in OBJECTIONS:
        return OBJECTIONS[target._view.origin]
    for source in sources:
        if isinstance(source, Tensor) and source._storage is target._storage:
            return OVERLAPS if any(_overlaps(target, sources, any_overlap)) else None
    return None
