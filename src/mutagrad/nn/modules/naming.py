"""Finding a tensor's name in a model, for error messages and pictures. It costs nothing until one is needed."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any

from ...core import errors
from ...core.storage import WeakList

MODULES: WeakList[Any] = WeakList()


def _names() -> dict[int, str]:
    """The name of each parameter and buffer in the outermost model that has it, by the tensor's id."""
    modules = [module for ref in MODULES[:] if (module := ref()) is not None and "_modules" in vars(module)]
    inner = {id(child) for module in modules for child in module._modules.values()}
    members: Iterable[tuple[str, Any]] = itertools.chain.from_iterable(
        (*module.named_parameters(), *module.named_buffers()) for module in modules if id(module) not in inner
    )
    return {id(tensor): name for name, tensor in members}


errors.NAME_SOURCES.append(_names)
