"""Loading of a package's parts on first use, which keeps `import mutagrad` quick."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec


def on_first_use(package: str, **homes: str) -> Callable[[str], object]:
    """A `__getattr__` for a package. It finds any submodule, and each name in `homes` in the submodule given there."""

    def __getattr__(name: str) -> object:
        if name in homes:
            setattr(sys.modules[package], name, found := getattr(import_module(f"{package}.{homes[name]}"), name))
            return found
        if name.isidentifier() and not name.startswith("__") and find_spec(f"{package}.{name}"):
            return import_module(f"{package}.{name}")
        raise AttributeError(f"module '{package}' has no attribute '{name}'")

    return __getattr__
