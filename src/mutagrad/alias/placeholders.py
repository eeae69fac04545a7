"""The names that torchvision touches while it is imported, for machinery that mutagrad lacks.

They exist under the alias only. Registering something with that machinery does nothing, as it will never run.
Whatever would run it fails, and says why.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NoReturn


def lacks(name: str) -> str:
    return f"mutagrad lacks {name} (`torch` means mutagrad here)"


def _unusable(module: str, *names: str) -> dict[str, type]:
    """Classes that can be imported, derived from and written in annotations, but not called."""

    def placeholder(name: str) -> type:
        def refuse(*args: Any, **keywords: Any) -> NoReturn:
            raise NotImplementedError(lacks(f"{module}.{name}"))

        members = {"__module__": module, "__new__": refuse, "__class_getitem__": lambda cls, item: cls}
        return type(name, (), members)

    return {name: placeholder(name) for name in names}


def _unchanged(function: Any) -> Any:
    return function


def _decorator(*args: Any, **keywords: Any) -> Callable[[Any], Any]:
    return _unchanged


def _nothing(*args: Any, **keywords: Any) -> None:
    return None


def _load_library(path: str) -> NoReturn:
    raise OSError(f"{path} cannot be loaded: it is compiled against PyTorch, and `torch` means mutagrad here")


PLACEHOLDERS: dict[str, dict[str, Any]] = {
    "torch._C": {
        "DispatchKey": SimpleNamespace(AutocastCPU=(), AutocastCUDA=(), AutocastXPU=()),
        "DispatchKeySet": frozenset,
        "_get_tracing_state": _nothing,
        "_log_api_usage_once": _nothing,
    },
    "torch._custom_ops": {},
    "torch._dynamo.utils": _unusable("torch._dynamo.utils", "is_compile_supported"),
    "torch.ao": {},
    "torch.ao.quantization": _unusable("torch.ao.quantization", "DeQuantStub", "QuantStub"),
    "torch.fx": {"wrap": _unchanged, **_unusable("torch.fx", "Graph", "GraphModule", "Tracer")},
    "torch.fx.graph_module": _unusable(
        "torch.fx.graph_module", "_CodeOnlyModule", "_USER_PRESERVED_ATTRIBUTES_KEY", "_copy_attr"
    ),
    "torch.fx.node": _unusable("torch.fx.node", "Node", "Target"),
    "torch.fx.proxy": _unusable("torch.fx.proxy", "Proxy"),
    "torch.jit": {"_overload_method": _unchanged, "_script_if_tracing": _unchanged},
    "torch.jit.annotations": _unusable("torch.jit.annotations", "BroadcastingList2"),
    "torch.library": {"register_fake": _decorator},
    "torch.onnx": {"is_in_onnx_export": lambda: False, "register_custom_op_symbolic": _nothing},
    "torch.onnx.symbolic_helper": {"parse_args": _decorator},
    "torch.onnx.symbolic_opset11": {},
    "torch.ops": {"load_library": _load_library},
}
