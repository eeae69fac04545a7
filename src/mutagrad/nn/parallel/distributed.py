"""Training one model in several processes, each on its own part of the batch."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from ...core.capture import refuse
from ...core.devices import DeviceLike, check_device
from ...core.devices import device as Device
from ...core.state import thread
from ...core.tensor import Tensor
from ...distributed import groups, transfers
from ...distributed.algorithms import Join, Joinable, JoinHook
from ...distributed.grad_bucket import Hook
from ...distributed.process_group import ProcessGroup
from ..modules.module import Module
from ..parameter import check_initialized
from .agreement import IGNORED, check_same_model, copy_from, shared
from .reducer import Reducer

MB = 1 << 20


class _Need(enum.IntEnum):
    """Under `join`: what a rank is about to do."""

    BUFFERS, GRADIENTS = range(2)


def _tensors_in(value: Any) -> list[Tensor]:
    """Those in a model's result, which may nest sequences, mappings and data classes."""
    if isinstance(value, Tensor):
        return [value]
    if isinstance(value, Mapping):
        value = list(value.values())
    elif dataclasses.is_dataclass(value):
        value = [getattr(value, field.name, None) for field in dataclasses.fields(value)]
    return [tensor for member in value for tensor in _tensors_in(member)] if isinstance(value, tuple | list) else []


class DistributedDataParallel(Module, Joinable):
    """Keeps `module` the same on every rank: backward leaves the mean of the ranks' gradients in each `.grad`.

    All start from the first rank's parameters and buffers, and take its buffers again before each step.
    A parameter that no rank uses is an error at the next step, unless `find_unused_parameters` or `static_graph`.
    The arguments that only tune PyTorch's copying change no result, and have no effect here.
    """

    device, device_type = Device("cpu"), "cpu"
    _divides_by_all = True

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
        if init_sync:
            check_same_model(group, module)
        if not any(parameter.requires_grad for parameter in module.parameters()):
            raise RuntimeError(
                "DistributedDataParallel is not needed when a module doesn't have any parameter that requires a "
                "gradient."
            )
        if init_sync:
            buffers = broadcast_buffers is not False or forward_sync_buffers is not None
            copy_from(group, 0, self._shared(parameters=True, buffers=buffers), "first values")
        self._ready_reducer()

    def __getstate__(self) -> dict[str, Any]:
        """A copy trains in the default group, with no communication hook."""
        if self.process_group not in (None, groups.GroupMember.WORLD) and not self.process_group.destroyed:
            raise RuntimeError("DDP Pickling/Unpickling are only supported when using DDP with the default group.")
        return super().__getstate__() | {"process_group": None, "_reducer": None, "_join": None}

    def _shared(self, parameters: bool = False, buffers: bool = False) -> list[Tensor]:
        return list(shared(self.module, parameters, buffers).values())

    def _ready_reducer(self) -> Reducer:
        if self._reducer is None:
            self._reducer = Reducer(self.join_process_group, self._bucket_limits, self.find_unused_parameters)
        self._reducer.follow(self._shared(parameters=True))
        return self._reducer

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        refuse("it communicates with other processes")
        reducer = self._ready_reducer() if thread.state.recording else None
        if reducer is not None:
            self._check_all_were_used(reducer)
            reducer.armed = self.require_backward_grad_sync
            reducer.divisor = self._announce_gradients if self._join else None
        first_run = thread.state.backward is None  # and not a checkpoint's second
        buffers = self._shared(buffers=self.broadcast_buffers and self.require_forward_param_sync and first_run)
        if buffers or (self._join and self._join.throws and first_run):  # ahead of the module's own collectives
            Join.notify_join_context(self, _Need.BUFFERS)
            copy_from(self.join_process_group, self._join.active[-1] if self._join else 0, buffers, "buffers")
        output = self.module(*inputs, **kwargs)
        self.require_forward_param_sync = reducer is not None and self.require_backward_grad_sync
        if reducer is not None and self.require_backward_grad_sync:
            reducer.watch(_tensors_in(output))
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

    def join(
        self, divide_by_initial_world_size: bool = True, enable: bool = True, throw_on_early_termination: bool = False
    ) -> Join:
        """Around a training loop in which ranks may have different numbers of batches.

        A rank that has finished adds zeros to the others' gradients, and at the end all take the last one's model.
        """
        return Join(
            [self], enable, throw_on_early_termination, divide_by_initial_world_size=divide_by_initial_world_size
        )

    def join_hook(self, divide_by_initial_world_size: bool = True, **kwargs: Any) -> JoinHook:
        """Its part in a `Join`. The other keywords are for the other participants."""
        self._ready_reducer()  # making one is a collective
        self._divides_by_all = divide_by_initial_world_size
        return _StandIn(self)

    @property
    def join_device(self) -> Device:
        """The CPU."""
        return self.device

    @property
    def join_process_group(self) -> ProcessGroup:
        """The group that it trains in."""
        return self.process_group or groups.own(None)

    def _announce_gradients(self) -> int:
        """Return the number of ranks to average them over."""
        Join.notify_join_context(self, _Need.GRADIENTS)
        return len(self._join.active) if self._join and not self._divides_by_all else self.join_process_group.size()

    def register_comm_hook(self, state: object, hook: Hook) -> None:
        """Have `hook(state, bucket)` combine the ranks' gradients. It returns a future of the bucket's new values."""
        if not callable(hook):
            raise TypeError("Communication hook must be callable.")
        if (reducer := self._ready_reducer()).hook is not None:
            raise RuntimeError("register_comm_hook can only be called once.")
        reducer.hook = partial(hook, state)

    def _set_static_graph(self) -> None:
        self.static_graph = True

    @staticmethod
    def _set_params_and_buffers_to_ignore_for_model(
        module: Module, params_and_buffers_to_ignore: Sequence[str]
    ) -> None:
        """Name what each rank keeps for itself, before the module is wrapped."""
        vars(module)[IGNORED] = params_and_buffers_to_ignore


class _StandIn(JoinHook):
    """Plays the part of a model whose rank has run out of batches."""

    def __init__(self, model: DistributedDataParallel) -> None:
        self.model = model

    def main_hook(self) -> None:
        model, join = self.model, self.model._join
        assert join is not None
        if join.need == _Need.BUFFERS:
            copy_from(model.join_process_group, join.active[-1], model._shared(buffers=True), "buffers")
        else:
            model._ready_reducer().stand_by()

    def post_hook(self, is_last_joiner: bool) -> None:
        model, group = self.model, self.model.join_process_group
        last = group.run("the end of join()", transfers.all_gather_objects(group.comm, is_last_joiner))
        source = max(place for place, is_last in enumerate(last) if is_last)
        copy_from(group, source, model._shared(parameters=True, buffers=model.broadcast_buffers), "last values")
        model.require_forward_param_sync, model._ready_reducer().divisor = True, None
