"""Operations on tensors that every rank of a group takes part in.

Each returns None when it has finished, or with `async_op` a `Work` at once. Inputs are read at the call.
`src` and `dst` are global ranks, and `group_src` and `group_dst` are places in the group.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import timedelta

import numpy as np

from ..core.tensor import Tensor
from . import transfers
from .groups import Group, place_of, taking_part
from .payloads import as_bytes, as_numbers, check_list, describe, storing
from .process_group import ProcessGroup
from .transfers import ReduceOp
from .work import Steps, Work


def _begin(
    group: ProcessGroup, label: str, outputs: Sequence[Tensor], steps: Steps, async_op: bool, writes: bool = True
) -> Work | None:
    def then_outputs(steps: Steps) -> Steps:
        yield from steps
        return list(outputs)

    work = group.start(label, then_outputs(storing(outputs, steps) if writes else steps))
    if async_op:
        return work
    work.wait()
    return None


def _reduction(function: str, tensor: Tensor, op: ReduceOp) -> str:
    text = describe(function, tensor)
    transfers.check_reduction(op, tensor.dtype)
    return f"{function}({text}, {op.name})"


def _check_multiple(function: str, whole: Tensor, part: Tensor, count: int) -> None:
    texts = describe(function, whole), describe(function, part)
    if whole.dtype is not part.dtype or whole.numel() != part.numel() * count:
        raise ValueError(f"{function}(): {texts[0]} must hold exactly {count} tensors like {texts[1]}")


def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Group = None, async_op: bool = False) -> Work | None:
    """Replace each rank's tensor with the combination of all of them."""
    if not (team := taking_part(group, "all_reduce")):
        return None
    label = _reduction("all_reduce", tensor, op)
    return _begin(team, label, [tensor], transfers.all_reduce(team.comm, as_numbers(tensor), op), async_op)


def reduce(
    tensor: Tensor,
    dst: int | None = None,
    op: ReduceOp = ReduceOp.SUM,
    group: Group = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Work | None:
    """Replace the tensor of rank `dst` with the combination of all. The others stay as they are."""
    if not (team := taking_part(group, "reduce")):
        return None
    root = place_of(team, dst, group_dst)
    label = f"{_reduction('reduce', tensor, op)} to rank {team.ranks[root]}"
    steps = transfers.reduce(team.comm, as_numbers(tensor), op, root)
    return _begin(team, label, [tensor], steps, async_op, writes=team.rank() == root)


def broadcast(
    tensor: Tensor, src: int | None = None, group: Group = None, async_op: bool = False, group_src: int | None = None
) -> Work | None:
    """Replace each rank's tensor with that of rank `src`."""
    if not (team := taking_part(group, "broadcast")):
        return None
    root = place_of(team, src, group_src)
    label = f"broadcast({describe('broadcast', tensor)}) from rank {team.ranks[root]}"
    data = as_bytes(tensor) if team.rank() == root else np.empty(tensor.nbytes, np.uint8)
    return _begin(team, label, [tensor], transfers.broadcast(team.comm, data, root), async_op, team.rank() != root)


def all_gather(tensor_list: list[Tensor], tensor: Tensor, group: Group = None, async_op: bool = False) -> Work | None:
    """Write each rank's tensor into its place in every rank's list. Their sizes may differ."""
    if not (team := taking_part(group, "all_gather")):
        return None
    describe("all_gather", tensor)
    check_list("all_gather", tensor_list, team.size(), tensor)
    _check_multiple("all_gather", tensor_list[team.rank()], tensor, 1)
    label = f"all_gather({', '.join(describe('all_gather', each) for each in tensor_list)})"
    steps = transfers.all_gather(team.comm, as_bytes(tensor), [each.nbytes for each in tensor_list])
    return _begin(team, label, tensor_list, steps, async_op)


def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: Group = None, async_op: bool = False
) -> Work | None:
    """Write the ranks' tensors into one, concatenated or stacked along its first dimension."""
    if not (team := taking_part(group, name := "all_gather_into_tensor")):
        return None
    _check_multiple(name, output_tensor, input_tensor, team.size())
    steps = transfers.all_gather(team.comm, as_bytes(input_tensor), [input_tensor.nbytes] * team.size())
    return _begin(team, f"{name}({describe(name, input_tensor)})", [output_tensor], steps, async_op)


def _list_of_root(function: str, team: ProcessGroup, root: int, tensors: list[Tensor] | None, like: Tensor) -> None:
    if team.rank() == root and tensors:
        check_list(function, tensors, team.size(), like, same_size=True)
    elif team.rank() == root or tensors:
        raise ValueError(f"Argument {function}_list must be specified on rank {team.ranks[root]}, and on no other")


def gather(
    tensor: Tensor,
    gather_list: list[Tensor] | None = None,
    dst: int | None = None,
    group: Group = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Work | None:
    """Write each rank's tensor into its place in the list of rank `dst`, which is 0 by default."""
    if not (team := taking_part(group, "gather")):
        return None
    root = place_of(team, dst, group_dst, 0)
    label = f"gather({describe('gather', tensor)}) to rank {team.ranks[root]}"
    _list_of_root("gather", team, root, gather_list, tensor)
    steps = transfers.gather(team.comm, as_bytes(tensor), [tensor.nbytes] * team.size(), root)
    return _begin(team, label, gather_list or (), steps, async_op, writes=team.rank() == root)


def scatter(
    tensor: Tensor,
    scatter_list: list[Tensor] | None = None,
    src: int | None = None,
    group: Group = None,
    async_op: bool = False,
    group_src: int | None = None,
) -> Work | None:
    """Give each rank its tensor from the list of rank `src`, which is 0 by default."""
    if not (team := taking_part(group, "scatter")):
        return None
    root = place_of(team, src, group_src, 0)
    label = f"scatter({describe('scatter', tensor)}) from rank {team.ranks[root]}"
    _list_of_root("scatter", team, root, scatter_list, tensor)
    steps = transfers.scatter(team.comm, scatter_list and as_bytes(*scatter_list), [tensor.nbytes] * team.size(), root)
    return _begin(team, label, [tensor], steps, async_op)


def reduce_scatter(
    output: Tensor, input_list: list[Tensor], op: ReduceOp = ReduceOp.SUM, group: Group = None, async_op: bool = False
) -> Work | None:
    """Combine the ranks' lists element by element, and give each rank the result at its own place."""
    if not (team := taking_part(group, name := "reduce_scatter")):
        return None
    _reduction(name, output, op)
    check_list(name, input_list, team.size(), output)
    _check_multiple(name, input_list[team.rank()], output, 1)
    label = f"{name}({op.name}, {', '.join(describe(name, each) for each in input_list)})"
    steps = transfers.reduce_scatter(team.comm, as_numbers(*input_list), op, [each.numel() for each in input_list])
    return _begin(team, label, [output], steps, async_op)


def reduce_scatter_tensor(
    output: Tensor, input: Tensor, op: ReduceOp = ReduceOp.SUM, group: Group = None, async_op: bool = False
) -> Work | None:
    """Combine the ranks' inputs, and give each rank its slice of the result along the first dimension."""
    if not (team := taking_part(group, name := "reduce_scatter_tensor")):
        return None
    label = _reduction(name, output, op)
    _check_multiple(name, input, output, team.size())
    steps = transfers.reduce_scatter(team.comm, as_numbers(input), op, [output.numel()] * team.size())
    return _begin(team, label, [output], steps, async_op)


all_gather_single, reduce_scatter_single = all_gather_into_tensor, reduce_scatter_tensor


def all_to_all(
    output_tensor_list: list[Tensor], input_tensor_list: list[Tensor], group: Group = None, async_op: bool = False
) -> Work | None:
    """Send each rank its tensor from the input list, and write the one from each rank into the output list."""
    if not (team := taking_part(group, "all_to_all")):
        return None
    lists = input_tensor_list, output_tensor_list
    for tensors in lists:
        check_list("all_to_all", tensors, team.size(), next(iter(input_tensor_list), None))  # type: ignore[arg-type]
    sent, expected = ([each.nbytes for each in tensors] for tensors in lists)
    steps = transfers.all_to_all(team.comm, as_bytes(*input_tensor_list), sent, expected)
    return _begin(team, f"all_to_all({input_tensor_list[0].dtype})", output_tensor_list, steps, async_op)


def _split_bytes(tensor: Tensor, rows: Sequence[int] | None, count: int) -> list[int]:
    rows = [len(tensor) // count] * count if rows is None or not len(rows) else [int(length) for length in rows]
    if len(rows) != count or sum(rows) != len(tensor) or min(rows) < 0:
        raise ValueError(f"all_to_all_single() cannot split {len(tensor)} rows among {count} ranks as {rows}")
    return [length * math.prod(tensor.shape[1:]) * tensor.element_size() for length in rows]


def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: Sequence[int] | None = None,
    input_split_sizes: Sequence[int] | None = None,
    group: Group = None,
    async_op: bool = False,
) -> Work | None:
    """`all_to_all` on slices along the first dimension, which are equal by default."""
    if not (team := taking_part(group, name := "all_to_all_single")):
        return None
    check_list(name, [input, output], 2, input)
    sent = _split_bytes(input, input_split_sizes, team.size())
    steps = transfers.all_to_all(team.comm, as_bytes(input), sent, _split_bytes(output, output_split_sizes, len(sent)))
    return _begin(team, f"{name}({input.dtype})", [output], steps, async_op)


def barrier(
    group: Group = None,
    async_op: bool = False,
    device_ids: Sequence[int] | None = None,
    timeout: timedelta | None = None,
) -> Work | None:
    """Wait until every rank has come this far. `device_ids` is a hint to NCCL, with no meaning here."""
    if not (team := taking_part(group, "barrier")):
        return None
    work = team.start("barrier()", transfers.nothing(), timeout)  # agreeing on the call is all that it takes
    if async_op:
        return work
    work.wait()
    return None
