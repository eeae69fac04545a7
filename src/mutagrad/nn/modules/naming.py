"""Finding a tensor's name in a model, for error messages and pictures. It costs nothing until one is needed."""

from __future__ import annotations

from typing import Any

from ...core import errors
from ...core.storage import WeakList

MODULES: WeakList[Any] = WeakList()


def _names() -> dict[int, str]:
    """The name of each parameter and buffer in the outermost model that has it, by the tensor's id."""
    modules = [module for ref in MODULES[:] if (module := ref()) is not None and "_modules" in vars(module)]
    inner = {id(child) for module in modules for child in module._modules.values()}
    waiting = [("", module) for module in modules if id(module) not in inner]
    names: dict[int, str] = {}
    seen = set()
    while waiting:  # through the tables themselves: a user's `named_parameters` could do anything
        prefix, module = waiting.pop()
        if module is not None and id(module) not in seen:
            seen.add(id(module))
            for name, tensor in (*module._parameters.items(), *module._buffers.items()):
                names.setdefault(id(tensor), prefix + name)
            waiting += [(f"{prefix}{name}.", child) for name, child in reversed(module._modules.items())]
    names.pop(id(None), None)
    return names


errors.NAME_SOURCES.append(_names)
