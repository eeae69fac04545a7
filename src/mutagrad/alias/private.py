"""PyTorch's private names and module paths for things that mutagrad has, as scripts, libraries and pickles use them."""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from ..core import devices, dtypes
from ..core.shapes import Size
from ..core.tensor import Tensor
from .subclasses import DisableTorchFunctionSubclass
from .version import TorchVersion, __version__

Names = dict[str, Any]


def _assert(condition: Any, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def _sample_dirichlet(input: Tensor) -> Tensor:
    from ..distributions import Dirichlet

    return Dirichlet(input).sample()


def _load_from_bytes(data: bytes) -> Any:
    """`pickle` writes the storage of a PyTorch tensor as a call to this."""
    from ..serialization import load

    return load(io.BytesIO(data), weights_only=False)


def _record(fn: Callable[..., Any]) -> Callable[..., Any]:
    """It asks for a failed rank's traceback to be reported, which it always is."""
    return fn


def _c10d() -> Names:
    from .. import distributed

    public = {name: value for name, value in vars(distributed).items() if not name.startswith("_")}
    return public | {"_get_default_group": lambda: distributed.groups.own(None)}


def _from(module: str, names: str) -> Callable[[], Names]:
    return lambda: {name: getattr(import_module(module), name) for name in names.split()}


def _rebuilders(module: str) -> Callable[[], Names]:
    return lambda: {
        name: value for (home, name), value in import_module("mutagrad.compat.names").FORMAT.items() if home == module
    }


def _types() -> Names:
    names = dict(_bool=bool, _int=int, _float=float, _device=devices.device, _dtype=dtypes.dtype)  # noqa: C408
    return names | {"_size": Size | Sequence[int], "Number": dtypes.Number, "Device": devices.device | str | int | None}


def _common_types() -> Names:
    kinds = {"size": int | tuple[int, ...], "ratio": float | tuple[float, ...]}
    return {f"_{name}_{length}_t": kind for name, kind in kinds.items() for length in ("any", *range(1, 7))}


# For each module, a function that gives its names. Most would be slow to import at once.
PRIVATE: dict[str, Callable[[], Names]] = {
    "torch": lambda: {"__version__": __version__, "_assert": _assert, "_sample_dirichlet": _sample_dirichlet},
    "torch._C": lambda: {"DisableTorchFunctionSubclass": DisableTorchFunctionSubclass},
    "torch._dynamo": _from(
        "mutagrad.compiler", "OptimizedModule allow_in_graph disable is_compiling list_backends reset"
    ),
    "torch._dynamo.config": dict,  # this and `_inductor.config` are for scripts to write hints into
    "torch._dynamo.eval_frame": _from("mutagrad.compiler", "OptimizedModule"),
    "torch._inductor": dict,
    "torch._inductor.config": dict,
    "torch._tensor": lambda: {"Tensor": Tensor, **_rebuilders("torch._tensor")()},
    "torch._utils": _rebuilders("torch._utils"),
    "torch.autograd.variable": _from("mutagrad.autograd", "Variable"),
    "torch.cuda.amp.autocast_mode": _from("mutagrad.cuda.amp", "autocast custom_bwd custom_fwd"),
    "torch.cuda.amp.grad_scaler": _from("mutagrad.cuda.amp", "GradScaler"),
    "torch.distributed.distributed_c10d": _c10d,
    "torch.distributed.elastic": dict,
    "torch.distributed.elastic.multiprocessing": dict,
    "torch.distributed.elastic.multiprocessing.errors": lambda: {"record": _record},
    "torch.nn.common_types": _common_types,
    "torch.nn.modules.channelshuffle": _from("mutagrad.nn", "ChannelShuffle"),
    "torch.nn.modules.fold": _from("mutagrad.nn", "Fold Unfold"),
    "torch.nn.modules.pixelshuffle": _from("mutagrad.nn", "PixelShuffle PixelUnshuffle"),
    "torch.storage": lambda: {"_load_from_bytes": _load_from_bytes, **_from("mutagrad", "UntypedStorage")()},
    "torch.torch_version": lambda: {"TorchVersion": TorchVersion, "__version__": __version__},
    "torch.types": _types,
    "torch.utils.data._utils": dict,
    "torch.utils.data._utils.collate": _from("mutagrad.utils.data", "default_collate default_convert"),
    "torch.utils.model_zoo": lambda: {
        "load_url": import_module("mutagrad.hub").load_state_dict_from_url,
        "tqdm": import_module("tqdm").tqdm,
    },
    "torch.version": lambda: {"__version__": __version__},
}
