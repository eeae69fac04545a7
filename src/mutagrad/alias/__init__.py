"""The alias, under which `torch` means mutagrad.

It is the folder `site`, put first on the path. That holds a tiny `torch` package and its metadata, so it reaches
`find_spec`, `importlib.metadata` and child processes, as an entry in `sys.modules` would not.
"""

import importlib
import os
import sys
from types import ModuleType

FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "site")


def reach_children() -> None:
    """Put the alias first on the path of every Python that this process starts."""
    if os.pathsep in FOLDER:
        raise RuntimeError(f"the alias cannot go on PYTHONPATH, because there is a '{os.pathsep}' in {FOLDER}")
    others = os.environ["PYTHONPATH"].split(os.pathsep) if os.environ.get("PYTHONPATH") else []
    os.environ["PYTHONPATH"] = os.pathsep.join([FOLDER, *(folder for folder in others if folder != FOLDER)])


def switch_on() -> ModuleType:
    """Turn the alias on, here and in child processes, and return `torch`."""
    present = sys.modules.get("torch")
    if present is not None and not getattr(present, "__mutagrad__", False):
        raise ImportError(
            f"PyTorch is already imported, from {getattr(present, '__file__', None)}, so `torch` cannot mean "
            "mutagrad in this process.\nFix: put `import mutagrad.as_torch` before every import of torch, or of a "
            "library that uses it. In a notebook, restart the kernel first. For a script, use `mutagrad run script.py`."
        )
    reach_children()
    sys.path[:] = [FOLDER, *(folder for folder in sys.path if folder != FOLDER)]
    return importlib.import_module("torch")
