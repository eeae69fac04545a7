"""Write the end of docs/compatibility.md: which of PyTorch's public names exist here, and which do not.

python tools/compatibility.py
"""

import functools
import inspect
import textwrap
import warnings
from pathlib import Path

import torch

import mutagrad

PAGE = Path(__file__).parents[1] / "docs" / "compatibility.md"
MARK = "<!-- tools/compatibility.py writes the rest -->\n"
PLACES = """
    Tensor autograd autograd.forward_ad autograd.functional autograd.graph distributions fft func linalg nn
    nn.Module nn.functional nn.init nn.utils nn.utils.rnn optim optim.lr_scheduler signal.windows sparse special testing
    utils.checkpoint utils.data
""".split()  # noqa: SIM905


def documented(owner):
    """The functions, classes and properties that have a docstring and no leading underscore."""
    for name in dir(owner):
        with warnings.catch_warnings(action="ignore"):
            value = None if name.startswith("_") else getattr(owner, name, None)
        ours = (getattr(value, "__module__", None) or "torch").startswith("torch")
        if (callable(value) or inspect.isdatadescriptor(value)) and value.__doc__ and ours:
            yield name


def section(place):
    theirs, ours = (functools.reduce(getattr, place.split(".") if place else (), top) for top in (torch, mutagrad))
    names = list(documented(theirs))
    missing = [name for name in names if not hasattr(ours, name)]
    listed = textwrap.fill(", ".join(f"`{name}`" for name in missing), 10**6) or "none"
    return f"| `torch{'.' * bool(place)}{place}` | {len(names) - len(missing)} of {len(names)} | {listed} |\n"


def files():
    written = PAGE.read_text().partition(MARK)[0]
    version = torch.__version__.partition("+")[0]
    head = f"\n## Names\n\nThe documented names of PyTorch {version}.\n\n| In | Exist | Missing |\n|---|---|---|\n"
    return {PAGE: written + MARK + head + "".join(map(section, ["", *PLACES]))}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
