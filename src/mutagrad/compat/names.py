"""What PyTorch calls our classes and functions in a pickle, and the other way round."""

from __future__ import annotations

import importlib
import sys
from types import FunctionType
from typing import Any

from .. import return_types
from ..core import devices, dtypes
from ..core.shapes import Size
from ..core.tensor import Tensor
from ..nn.parameter import Parameter
from ..ops.extremes import Results
from ..ops.generator import Generator
from . import tensors
from .objects import SpectralNormUpgrade, WrappedHook
from .streams import BadFile

Name = tuple[str, str]  # a module, and a name in it

# The names that tensors and their descriptions are made of.
FORMAT: dict[Name, Any] = {
    ("torch._utils", "_rebuild_tensor"): tensors.rebuild_tensor,
    ("torch._utils", "_rebuild_tensor_v2"): tensors.rebuild_tensor_v2,
    ("torch._utils", "_rebuild_tensor_v3"): tensors.rebuild_tensor_v3,
    ("torch._utils", "_rebuild_parameter"): tensors.rebuild_parameter,
    ("torch._utils", "_rebuild_parameter_with_state"): tensors.rebuild_parameter_with_state,
    ("torch._utils", "_rebuild_sparse_tensor"): tensors.rebuild_sparse,
    ("torch._tensor", "_rebuild_from_type_v2"): tensors.rebuild_from_type,
    ("torch.serialization", "_get_layout"): tensors.get_layout,
    ("torch.nn.parameter", "Parameter"): Parameter,
    ("torch.storage", "UntypedStorage"): tensors.UNTYPED,
    ("torch", "Tensor"): Tensor,
    ("torch", "Size"): Size,
    ("torch", "device"): devices.device,
    **{("torch", form.name): form for form in devices.memory_format},
    **{("torch", dtype.name): dtype for dtype in dtypes.BY_NAME.values()},
    **{("torch", f"{dtype.title}Storage"): kind for dtype, kind in tensors.STORAGE_TYPES.items()},
}
OBJECTS: dict[Name, Any] = {
    ("torch._C", "Generator"): Generator,
    ("torch.nn.modules.module", "_WrappedHook"): WrappedHook,
    ("torch.nn.utils.spectral_norm", "SpectralNormLoadStateDictPreHook"): SpectralNormUpgrade,
}
FIXED_NAMES = {id(value): name for name, value in (FORMAT | OBJECTS).items()}

# Where PyTorch's built-in functions are public, and the prefix that they lose there.
_BUILT_IN = {
    "torch._C._nn": ("mutagrad.nn.functional", ""),
    "torch._C._linalg": ("mutagrad.linalg", "linalg_"),
    "torch._C._fft": ("mutagrad.fft", "fft_"),
    "torch._C._special": ("mutagrad.special", "special_"),
}
_RENAMED = {
    "log_sigmoid": "logsigmoid",
    "TensorBase": "Tensor",
    "_TensorBase": "Tensor",
    "NonDynamicallyQuantizableLinear": "Linear",
}


def within(module: Any, package: str) -> bool:
    return isinstance(module, str) and module.partition(".")[0] == package


def is_tensor_method(value: Any) -> bool:
    return isinstance(value, FunctionType) and vars(Tensor).get(value.__name__) is value


def pytorch_name(value: Any) -> Name | None:
    """The name for one of our classes or functions: the shortest public one, which outlives any move of files."""
    if id(value) in FIXED_NAMES:
        return FIXED_NAMES[id(value)]
    module, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    if not within(module, "mutagrad") or name is None:
        return None
    if isinstance(value, type) and issubclass(value, Results):
        return "torch.return_types", name
    parts = str(module).split(".")
    outer = [".".join(parts[:length]) for length in range(1, len(parts))]
    own = [] if is_tensor_method(value) else [str(module)]
    for home in *outer, *(home for home, _ in _BUILT_IN.values()), *own:
        if home in sys.modules and getattr(sys.modules[home], name, None) is value:
            return "torch" + home.removeprefix("mutagrad"), name
    return None


def homes(module: str, name: str) -> list[Name]:
    """Where our counterpart of one of PyTorch's names may be. Our files need not be divided as theirs are."""
    if module in _BUILT_IN:
        home, prefix = _BUILT_IN[module]
        modules, name = [home], name.removeprefix(prefix)
    else:
        home = "mutagrad" + module.removeprefix("torch")
        modules = [home, home.rpartition(".")[0] or home]
    return [(home, name) for name in (name, _RENAMED.get(name, name)) for home in modules]


def counterpart(module: str, name: str) -> Any:
    """Our class or function for one of PyTorch's. This imports parts of mutagrad, and never PyTorch."""
    if (module, name) in OBJECTS:
        return OBJECTS[module, name]
    if (module, name) == ("torch._C", "_VariableFunctionsClass"):
        return sys.modules["mutagrad"]
    if module == "torch.return_types" and hasattr(return_types, name):
        return lambda items, extra=None: getattr(return_types, name)(items)
    for home, path in homes(module, name):
        try:
            value = importlib.import_module(home)
            for part in path.split("."):
                value = getattr(value, part)
        except (ModuleNotFoundError, AttributeError):
            continue
        return value
    raise lacking(module, name)


def lacking(module: str, name: str) -> BadFile:
    return BadFile(f"the file needs {module}.{name}, which mutagrad lacks")
