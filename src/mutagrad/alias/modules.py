"""How `torch.*` finds mutagrad's modules. Each is the very module, so nothing loads twice.

`torch` itself is a module of its own, because its `__version__` and its `ops` are not mutagrad's.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from ..core.tensor import OVERRIDERS
from .journal import audit_if_asked
from .placeholders import PLACEHOLDERS, lacks
from .private import PRIVATE
from .subclasses import dispatch_methods

ROOT = sys.modules["mutagrad"]
INTERNAL = {"__main__", "alias", "as_torch", "cli", "compat", "core", "ops"}  # never seen under `torch`


def _own_name(name: str) -> str | None:
    """The name of mutagrad's module for `torch.x.y`, if there is one."""
    parts = name.split(".")[1:]
    own = ".".join(["mutagrad", *parts])
    with suppress(ModuleNotFoundError):  # of its package
        if parts[0] not in INTERNAL and (own in sys.modules or find_spec(own)):
            return own
    return None


def _is_supplied(name: str) -> bool:
    return name in PLACEHOLDERS or name in PRIVATE


def _complete(module: ModuleType, name: str, lookup: Callable[[str], Any] | None) -> None:
    """Give a module what the alias adds, and make a missing name say so. `lookup` finds what loads on first use."""

    def __getattr__(attribute: str) -> Any:
        if attribute == "__path__":  # PyTorch has packages where we have files
            return []
        if _is_supplied(f"{name}.{attribute}"):
            return import_module(f"{name}.{attribute}")
        if lookup is not None:
            with suppress(AttributeError):
                value = lookup(attribute)
                if isinstance(value, ModuleType):
                    _adopt_loaded()
                return value
        message = f"module '{name}' has no attribute '{attribute}': {lacks(f'{name}.{attribute}')}"
        raise AttributeError(message, name=attribute, obj=module)

    vars(module).update(PLACEHOLDERS.get(name, {}), **PRIVATE.get(name, dict)(), __getattr__=__getattr__)


def _adopt_loaded() -> None:
    """List every loaded module under `torch` too.

    Importing one afresh would bind it in its package, over a function of the same name such as `weight_norm`.
    """
    for own, module in list(sys.modules.items()):
        package, _, path = own.partition(".")
        if package != "mutagrad" or not path or path.partition(".")[0] in INTERNAL:
            continue
        if (name := f"torch.{path}") not in sys.modules:
            sys.modules[name] = module
            # The kernels are left as they are, since a module with `__getattr__` is slower to read from.
            if own == module.__name__ and not path.startswith("backends."):
                _complete(module, name, vars(module).get("__getattr__"))


class Finder:
    """Finds and loads the modules below `torch`."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith("torch."):
            return None
        if (own := _own_name(name)) or _is_supplied(name):
            return ModuleSpec(name, self, loader_state=own)  # type: ignore[arg-type]
        if sys._getframe(2).f_code.co_name == "_find_and_load_unlocked":  # an import; `find_spec` is owed None
            raise ModuleNotFoundError(f"No module named '{name}': {lacks(name)}", name=name)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        name, own = module.__name__, module.__spec__.loader_state
        if own is None:
            return _complete(module, name, None)
        import_module(own)
        del sys.modules[name]  # the import takes what it then finds there
        _adopt_loaded()


def install(torch: ModuleType) -> None:
    """Fill the `torch` package with mutagrad's names."""
    names = vars(torch)
    public = set(ROOT.__all__) - INTERNAL

    def lookup(name: str) -> Any:
        if name in INTERNAL or name.startswith("__"):
            raise AttributeError(name)
        return names.setdefault(name, getattr(ROOT, name))

    names.update({name: value for name, value in vars(ROOT).items() if name in public})
    names.update(__mutagrad__=True, __all__=sorted(public), __dir__=lambda: sorted({*names, *public}))
    _complete(torch, "torch", lookup)
    OVERRIDERS["torchvision"] = dispatch_methods
    if not any(isinstance(finder, Finder) for finder in sys.meta_path):  # as it is when `torch` is reloaded
        sys.meta_path.insert(0, Finder())
    _adopt_loaded()
    audit_if_asked()
