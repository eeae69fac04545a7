"""How `torch.*` finds mutagrad's modules. Each is the very module, so nothing loads twice.

Only `torch` itself is a module of its own, because its `__version__` and `ops` are not mutagrad's.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from .version import __version__

ROOT = sys.modules["mutagrad"]
INTERNAL = {"__main__", "alias", "as_torch", "cli", "compat", "core", "ops"}  # never seen under `torch`


def _ours(name: str) -> str | None:
    """The name of the module behind `torch.x.y`, if it has one."""
    parts = name.split(".")[1:]
    return None if parts[0] in INTERNAL else ".".join(["mutagrad", *parts])


def _lacks(name: str) -> str:
    return f"mutagrad lacks {name} (`torch` means mutagrad here)"


def _give_getattr(module: ModuleType, name: str, lookup: Callable[[str], Any] | None) -> None:
    """Make a name that the module lacks say so. `lookup` finds those that load on first use."""

    def __getattr__(attribute: str) -> Any:
        if lookup is not None:
            with suppress(AttributeError):
                value = lookup(attribute)
                if isinstance(value, ModuleType):
                    _adopt_loaded()
                return value
        message = f"module '{name}' has no attribute '{attribute}': {_lacks(f'{name}.{attribute}')}"
        raise AttributeError(message, name=attribute, obj=module)

    vars(module)["__getattr__"] = __getattr__


def _adopt_loaded() -> None:
    """List every loaded module under `torch` too.

    Importing one afresh would bind it in its package, over a function of the same name such as `weight_norm`.
    """
    for own, module in list(sys.modules.items()):
        if own.startswith("mutagrad.") and _ours(own) and (name := "torch" + own[8:]) not in sys.modules:
            sys.modules[name] = module
            if not own.startswith("mutagrad.backends."):  # a module with `__getattr__` is slower to read from
                _give_getattr(module, name, vars(module).get("__getattr__"))


class Finder:
    """Finds and loads the modules below `torch`."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith("torch."):
            return None
        own = _ours(name)
        if own and (own in sys.modules or find_spec(own)):
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        if sys._getframe(2).f_code.co_name == "_find_and_load_unlocked":  # an import; `find_spec` is owed None
            raise ModuleNotFoundError(f"No module named '{name}': {_lacks(name)}", name=name)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        found = importlib.import_module(str(_ours(name)))
        del sys.modules[name]
        _adopt_loaded()
        sys.modules[name] = found


def install(torch: ModuleType) -> None:
    """Fill the `torch` package with mutagrad's names."""
    names = vars(torch)
    public = [name for name in ROOT.__all__ if name not in INTERNAL]

    def lookup(name: str) -> Any:
        if name in INTERNAL or name.startswith("__"):
            raise AttributeError(name)
        return names.setdefault(name, getattr(ROOT, name))

    names.update({name: value for name, value in vars(ROOT).items() if name in public})
    names.update(__version__=__version__, __mutagrad__=True, __all__=public, __dir__=lambda: sorted({*names, *public}))
    _give_getattr(torch, "torch", lookup)
    sys.meta_path.insert(0, Finder())
    _adopt_loaded()
