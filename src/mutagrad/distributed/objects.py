"""Collectives on any objects that can be pickled. As with pickle, the ranks must trust each other."""

from __future__ import annotations

from typing import Any

from ..core.devices import DeviceLike, check_device
from . import transfers
from .groups import Group, place_of, taking_part


def _check_length(name: str, objects: list[Any] | None, count: int) -> list[Any]:
    if objects is None or len(objects) != count:
        raise ValueError(f"{name} must be a list of {count} elements, one for each rank")
    return objects


def all_gather_object(object_list: list[Any], obj: Any, group: Group = None) -> None:
    """Put each rank's object at its place in every rank's list."""
    if team := taking_part(group, "all_gather_object"):
        _check_length("object_list", object_list, team.size())
        object_list[:] = team.run("all_gather_object()", transfers.all_gather_objects(team.comm, obj))


def gather_object(
    obj: Any,
    object_gather_list: list[Any] | None = None,
    dst: int | None = None,
    group: Group = None,
    group_dst: int | None = None,
) -> None:
    """Put each rank's object at its place in the list of rank `dst`, which is 0 by default."""
    if team := taking_part(group, "gather_object"):
        root = place_of(team, dst, group_dst, 0)
        target = _check_length("object_gather_list", object_gather_list, team.size()) if team.rank() == root else []
        label = f"gather_object() to rank {team.ranks[root]}"
        target[:] = team.run(label, transfers.gather_objects(team.comm, obj, root)) or ()


def broadcast_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Group = None,
    device: DeviceLike = None,
    group_src: int | None = None,
) -> None:
    """Fill each rank's list with the objects of rank `src`, which is 0 by default."""
    if team := taking_part(group, "broadcast_object_list"):
        check_device(device)
        root = place_of(team, src, group_src, 0)
        label = f"broadcast_object_list({len(object_list)} objects) from rank {team.ranks[root]}"
        object_list[:] = team.run(label, transfers.broadcast_object(team.comm, list(object_list), root))


def scatter_object_list(
    scatter_object_output_list: list[Any],
    scatter_object_input_list: list[Any] | None = None,
    src: int | None = None,
    group: Group = None,
    group_src: int | None = None,
) -> None:
    """Put each rank's object from the list of rank `src` first in its output list."""
    if team := taking_part(group, "scatter_object_list"):
        root, values = place_of(team, src, group_src, 0), []
        if not scatter_object_output_list:
            raise ValueError("Expected argument scatter_object_output_list to be a list of size at least 1.")
        if team.rank() == root:
            values = _check_length("scatter_object_input_list", scatter_object_input_list, team.size())
        label = f"scatter_object_list() from rank {team.ranks[root]}"
        scatter_object_output_list[0] = team.run(label, transfers.scatter_objects(team.comm, values, root))
