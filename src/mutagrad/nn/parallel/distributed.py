"""Training one model in several processes, each on its own part of the batch."""

from __future__ import annotations

import contextlib
import enum
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...core.capture import refuse
from ...core.devices import DeviceLike, check_device
from ...core.state import thread
from ...distributed import groups, transfers
from ...distributed.process_group import ProcessGroup
from ...utils._pytree import tree_leaves
from ..modules.module import Module
from ..parameter import check_initialized
from .agreement import check_same_model, copy_from
from .reducer import Reducer

MB = 1 << 20


class _Need(enum.IntEnum):
    """Under `join`: what a rank is about to do."""

    NOTHING, BUFFERS, GRADIENTS = range(3)


class DistributedDataParallel(Module):
    """Keeps `module` the same on every rank: backward leaves the mean of the ranks' gradients in each `.grad`.

    All start from the first rank's parameters and buffers, and take its buffers again before each step.
    A parameter that no rank uses is an error at the next step, unless `find_unused_parameters` or `static_graph`.
    The arguments that only tune PyTorch's copying change no result, and have no effect here.
    """

    def __init__(
        self,
        module: Module,
        device_ids: Sequence[DeviceLike] | None = None,
        output_device: DeviceLike = None,
        dim: int = 0,
        broadcast_buffers: bool | None = None,
        init_sync: bool = True,
        process_group: groups.Group = None,
        bucket_cap_mb: float | None = None,
        find_unused_parameters: bool = False,
        check_reduction: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
        *,
        skip_all_reduce_unused_params: bool = False,
        bucket_cap_mb_list: Sequence[float] | None = None,
        batched_grad_copy: bool = False,
        forward_sync_buffers: bool | None = None,
        **unsupported: Any,
    ) -> None:
        super().__init__()
        groups.refuse_options("DistributedDataParallel", **unsupported)
        group = groups.own(process_group)
        try:
            for device in (*(device_ids or ()), output_device):
                check_device(device)
        except RuntimeError as error:
            raise ValueError(f"{error}. Leave out the arguments device_ids and output_device.") from None
        for parameter in module.parameters():
            check_initialized(parameter)
        self.module, self.device_ids, self.output_device, self.dim = module, None, None, dim
        self.process_group, self.static_graph = group, static_graph
        self.find_unused_parameters = find_unused_parameters
        self.broadcast_buffers = (
            broadcast_buffers in (None, True) if forward_sync_buffers is None else forward_sync_buffers
        )
        self.require_backward_grad_sync = self.require_forward_param_sync = True
        sizes = bucket_cap_mb_list or ([1, 25] if bucket_cap_mb is None else [bucket_cap_mb])  # the first leaves early
        self._bucket_limits = [int(size * MB) for size in sizes]
        self._reducer: Reducer | None = None
        self._joining: tuple[bool, bool] | None = None
        if init_sync:
            check_same_model(group, module)
        if not any(parameter.requires_grad for parameter in module.parameters()):
            raise RuntimeError(
                "DistributedDataParallel is not needed when a module doesn't have any parameter that requires a "
                "gradient."
            )
        if init_sync:
            buffers = () if broadcast_buffers is False and forward_sync_buffers is None else module.buffers()
            copy_from(group, 0, [*module.parameters(), *buffers], "first values")
        self._ready_reducer()

    def __getstate__(self) -> dict[str, Any]:
        """A copy trains in the default group."""
        if self.process_group not in (None, groups.GroupMember.WORLD) and not self.process_group.destroyed:
            raise RuntimeError("DDP Pickling/Unpickling are only supported when using DDP with the default group.")
        return super().__getstate__() | {"process_group": None, "_reducer": None, "_joining": None}

    def _group(self) -> ProcessGroup:
        return self.process_group or groups.own(None)

    def _ready_reducer(self) -> Reducer:
        if self._reducer is None:
            self._reducer = Reducer(self._group(), self._bucket_limits, self.find_unused_parameters)
        self._reducer.follow(list(self.module.parameters()))
        return self._reducer

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        refuse("it communicates with other processes")
        reducer = self._ready_reducer() if thread.state.recording else None
        if reducer is not None:
            self._check_all_were_used(reducer)
            reducer.armed = self.require_backward_grad_sync
        first_run = thread.state.backward is None  # and not a checkpoint's second
        if (
            self.broadcast_buffers
            and self.require_forward_param_sync
            and first_run
            and (buffers := list(self.module.buffers()))
        ):
            source = self._announce(_Need.BUFFERS)[1][-1] if self._joining else 0
            copy_from(self._group(), source, buffers, "buffers")
        output = self.module(*inputs, **kwargs)
        self.require_forward_param_sync = reducer is not None and self.require_backward_grad_sync
        if reducer is not None and self.require_backward_grad_sync:
            reducer.watch(tree_leaves(dict(output) if isinstance(output, dict) else output))
        return output

    def _check_all_were_used(self, reducer: Reducer) -> None:
        unused, reducer.unused = reducer.unused, None
        if unused and not (self.find_unused_parameters or self.static_graph):
            names = [name for name, parameter in self.module.named_parameters() if id(parameter) in unused]
            raise RuntimeError(
                "Expected to have finished reduction in the prior iteration before starting a new one. No rank had a "
                f"gradient for {', '.join(names)}. If that is as intended, pass find_unused_parameters=True."
            )

    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        """The gradients of forward passes in here add up on each rank, until a step outside averages them."""
        before, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = before

    def _announce(self, need: _Need) -> tuple[_Need, list[int]]:
        """Tell the others what this rank needs. Return what any does, and the places of those still training."""
        group, ours = self._group(), np.array([need], np.uint8)
        needs = group.run("DistributedDataParallel.join()", transfers.all_gather(group.comm, ours, [1] * group.size()))
        active = np.flatnonzero(needs).tolist()
        if self._joining and self._joining[1] and 0 < len(active) < group.size():
            raise RuntimeError("Detected at least one rank that exhausted inputs. Throwing across all ranks.")
        return _Need(needs.max()), active

    def _weight_when_joining(self) -> float:
        active = self._announce(_Need.GRADIENTS)[1]
        return 1 / (self._group().size() if self._joining and self._joining[0] else len(active))

    @contextlib.contextmanager
    def join(
        self, divide_by_initial_world_size: bool = True, enable: bool = True, throw_on_early_termination: bool = False
    ) -> Iterator[None]:
        """Around a training loop in which ranks may have different numbers of batches.

        A rank that has finished adds zeros to the others' gradients, and at the end all take the last one's model.
        """
        if not enable:
            yield
            return
        group, reducer, last = self._group(), self._ready_reducer(), None
        self._joining, reducer.weigh = (
            (divide_by_initial_world_size, throw_on_early_termination),
            self._weight_when_joining,
        )
        try:
            yield
            while (found := self._announce(_Need.NOTHING))[0]:
                need, last = found
                if need is _Need.BUFFERS:
                    copy_from(group, last[-1], list(self.module.buffers()), "buffers")
                else:
                    reducer.stand_by()
        finally:
            self._joining = reducer.weigh = None
        # The ranks that finished last saw nobody outlast them.
        outlasted = group.run("the end of join()", transfers.all_gather_objects(group.comm, last is not None))
        source = max(place for place, early in enumerate(outlasted) if not early)
        buffers = self.module.buffers() if self.broadcast_buffers else ()
        copy_from(group, source, [*self.module.parameters(), *buffers], "last values")
        self.require_forward_param_sync = True

    def register_comm_hook(self, state: object, hook: object) -> None:
        """Refused: gradients are always averaged as they are."""
        raise NotImplementedError("DistributedDataParallel has no communication hooks: it averages the gradients")
