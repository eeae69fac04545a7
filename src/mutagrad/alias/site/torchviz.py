"""Under the alias, `torchviz` is `mutagrad.viz`, unless the real one is installed."""

import os
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

_here = os.path.dirname(os.path.realpath(__file__))
_spec = PathFinder.find_spec(__name__, [folder for folder in sys.path if os.path.realpath(folder) != _here])
if _spec is None or _spec.loader is None:
    sys.modules[__name__] = import_module("mutagrad.viz")
else:
    sys.modules[__name__] = module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules[__name__])
