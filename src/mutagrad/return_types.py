"""The classes of results that have named fields: `isinstance(x.max(0), return_types.max)`."""

import importlib

from .ops.extremes import RESULT_TYPES, Results


def __getattr__(name: str) -> type[Results]:
    if name.startswith("linalg_"):  # its classes are made when it loads
        importlib.import_module(f"{__package__}.linalg")
    if name not in RESULT_TYPES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return RESULT_TYPES[name]
