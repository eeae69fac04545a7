"""A compiled module."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..nn import Module
from ..nn.modules.members import TABLES


class OptimizedModule(Module):
    """Calls a module through `compile`. As in PyTorch, it has that module's attributes, and holds it as `_orig_mod`."""

    def __init__(self, module: Module, call: Callable[..., Any]) -> None:
        super().__init__()
        self._orig_mod = module
        self.forward = call
        del vars(self)["training"]

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        del vars(self)["training"]

    def __getattr__(self, name: str) -> Any:
        if "_orig_mod" not in vars(self):
            raise AttributeError(name)
        return getattr(self._orig_mod, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if "_orig_mod" not in vars(self) or name in vars(self) or name in ("forward", *TABLES):
            return super().__setattr__(name, value)
        setattr(self._orig_mod, name, value)

    def __delattr__(self, name: str) -> None:
        if name in vars(self):
            return super().__delattr__(name)
        delattr(self._orig_mod, name)

    def __len__(self) -> int:
        return len(self._orig_mod)

    def __bool__(self) -> bool:
        return bool(self._orig_mod)
