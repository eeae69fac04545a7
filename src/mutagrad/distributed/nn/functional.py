"""Collectives that return new tensors, and whose backward is a collective too, which every rank must run."""

from __future__ import annotations

from typing import Any

from ...autograd.function import Function
from ...core.tensor import Tensor
from .. import collectives
from ..groups import Group, own
from ..process_group import ProcessGroup
from ..transfers import ReduceOp


class _AllReduce(Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor, op: ReduceOp, group: ProcessGroup) -> Tensor:
        ctx.op, ctx.group = op, group
        collectives.all_reduce(total := tensor.clone(), op, group)
        return total

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        if ctx.op not in (ReduceOp.SUM, ReduceOp.AVG):
            raise NotImplementedError(f"all_reduce has a derivative for SUM and AVG, but not for {ctx.op.name}")
        return _AllReduce.apply(grad, ctx.op, ctx.group), None, None


class _AllGather(Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor, group: ProcessGroup) -> Tensor:
        ctx.group = group
        collectives.all_gather_into_tensor(stacked := tensor.new_empty(group.size(), *tensor.shape), tensor, group)
        return stacked

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return _ReduceScatter.apply(grad, ctx.group), None


class _ReduceScatter(Function):
    @staticmethod
    def forward(ctx: Any, stacked: Tensor, group: ProcessGroup) -> Tensor:
        ctx.group = group
        collectives.reduce_scatter_tensor(total := stacked.new_empty(stacked.shape[1:]), stacked, group=group)
        return total

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        return _AllGather.apply(grad, ctx.group), None


def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Group = None) -> Tensor:
    """The combination of the ranks' tensors."""
    return _AllReduce.apply(tensor, op, own(group))


def stack(tensor: Tensor, group: Group = None) -> Tensor:
    """The ranks' tensors, along a new first dimension."""
    return _AllGather.apply(tensor, own(group))


def all_gather(tensor: Tensor, group: Group = None) -> tuple[Tensor, ...]:
    """Each rank's tensor."""
    return stack(tensor, group).unbind()
