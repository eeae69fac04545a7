"""Neural networks: modules that hold parameters, and the functions that they apply."""

import typing as _typing

from ..lazy import on_first_use as _on_first_use
from . import functional, init, modules
from .modules import *  # noqa: F403
from .parameter import Buffer, Parameter, UninitializedParameter

if _typing.TYPE_CHECKING:
    from . import parallel, utils
    from .parallel import DataParallel
else:
    __getattr__ = _on_first_use(__name__, DataParallel="parallel", **dict.fromkeys(modules._LAZY, "modules"))
    __all__ = [*(name for name in dir() if not name.startswith("_")), *modules._LAZY, "DataParallel", "utils"]
