"""One process that runs copies of a module on pieces of a batch."""

from __future__ import annotations

from collections.abc import Sequence
from types import MethodType
from typing import Any, Generic, TypeVar

from ...core.devices import DeviceLike
from ...core.devices import device as Device
from ...core.tensor import Tensor
from ..modules.members import TABLES
from ..modules.module import Module
from ..parameter import check_initialized
from .scatter_gather import gather, scatter

M = TypeVar("M", bound=Module)


def _replica(network: M, device: DeviceLike, shares: bool, detach: bool) -> M:
    copies: dict[int, Any] = {}  # what is tied in the original stays tied

    def copy_of(member: Any) -> Any:
        if member is not None and id(member) not in copies:
            if isinstance(member, Tensor):
                check_initialized(member)
                copies[id(member)] = (member.detach() if detach else member).to(device, copy=not shares)
            else:
                copies[id(member)] = module = object.__new__(type(member))
                tables = {name: {key: copy_of(held) for key, held in vars(member)[name].items()} for name in TABLES}
                Module.__setstate__(module, vars(member) | tables | {"_is_replica": True})
                if "forward" in vars(member):
                    vars(module)["forward"] = rebound(member.forward)
        return copies.get(id(member))

    def rebound(forward: Any) -> Any:
        """A module's own `forward`, as `compile` sets, would run the original. A replica runs eagerly."""
        plain = getattr(forward, "_compiled_function", forward)
        if isinstance(plain, MethodType) and isinstance(plain.__self__, Module):
            return MethodType(plain.__func__, copy_of(plain.__self__))
        return copy_of(plain) if isinstance(plain, Module) else forward

    return copy_of(network)


def replicate(network: M, devices: Sequence[DeviceLike], detach: bool = False) -> list[M]:
    """A copy for each device, whose gradients go to `network` unless `detach`. The first shares its memory."""
    return [_replica(network, device, not index, detach) for index, device in enumerate(devices)]


def parallel_apply(
    modules: Sequence[Module],
    inputs: Sequence[Any],
    kwargs_tup: Sequence[dict[str, Any]] | None = None,
    devices: Sequence[DeviceLike] | None = None,
) -> list[Any]:
    """Call each module on its own input. They take turns, since each kernel already uses every core."""
    if any(len(each) != len(modules) for each in (inputs, kwargs_tup or modules, devices or modules)):
        raise AssertionError(f"expected inputs, keywords and a device for each of {len(modules)} modules")
    outputs = []
    for index, (module, args) in enumerate(zip(modules, inputs)):
        try:
            args = args if isinstance(args, tuple | list) else (args,)
            outputs.append(module(*args, **(kwargs_tup[index] if kwargs_tup else {})))
        except Exception as error:
            error.add_note(f"Caught {type(error).__name__} in replica {index}.")
            raise
    return outputs


def _usable(device_ids: Sequence[DeviceLike] | None) -> list[DeviceLike]:
    """The devices to replicate on: none if any of them is an accelerator, since there is no such thing here."""
    devices = list(device_ids or ())
    return devices if all(device is not None and Device(device).type == "cpu" for device in devices) else []


def data_parallel(
    module: Module,
    inputs: Any,
    device_ids: Sequence[DeviceLike] | None = None,
    output_device: DeviceLike = None,
    dim: int = 0,
    module_kwargs: dict[str, Any] | None = None,
) -> Any:
    """`DataParallel(module, device_ids, output_device, dim)(*inputs, **module_kwargs)`."""
    args = inputs if isinstance(inputs, tuple) else () if inputs is None else (inputs,)
    return DataParallel(module, device_ids, output_device, dim)(*args, **(module_kwargs or {}))


class DataParallel(Module, Generic[M]):
    """Cuts a batch along `dim`, runs a replica of `module` on each piece, and joins the results.

    With no accelerator it calls the module directly, unless `device_ids` names the CPU several times.
    Only the first replica's in-place updates of its buffers last.
    """

    dim, output_device = 0, None  # PyTorch saves neither where it has no accelerator

    def __init__(
        self,
        module: M,
        device_ids: Sequence[DeviceLike] | None = None,
        output_device: DeviceLike = None,
        dim: int = 0,
    ) -> None:
        super().__init__()
        self.module, self.device_ids, self.dim = module, _usable(device_ids), dim
        self.output_device = next(iter(self.device_ids), None) if output_device is None else output_device

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if len(self.device_ids) < 2 or not (inputs or kwargs):
            return self.module(*inputs, **kwargs)
        pieces, keywords = self.scatter(inputs, kwargs, self.device_ids)
        replicas = self.replicate(self.module, self.device_ids[: len(pieces)])
        return self.gather(self.parallel_apply(replicas, pieces, keywords), self.output_device)

    def scatter(self, inputs: tuple[Any, ...], kwargs: dict[str, Any], device_ids: Sequence[DeviceLike]) -> Any:
        """The positional arguments of each replica, and the keyword arguments of each."""
        return tuple(zip(*scatter((inputs, kwargs), device_ids, self.dim)))

    def replicate(self, module: M, device_ids: Sequence[DeviceLike]) -> list[M]:
        """The replicas for one call."""
        return replicate(module, device_ids)

    def parallel_apply(self, replicas: Sequence[M], inputs: Sequence[Any], kwargs: Any) -> list[Any]:
        """Each replica's result."""
        return parallel_apply(replicas, inputs, kwargs)

    def gather(self, outputs: Sequence[Any], output_device: DeviceLike) -> Any:
        """The results, joined."""
        return gather(outputs, output_device, self.dim)
