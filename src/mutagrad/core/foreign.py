"""What is said when mutagrad's objects and PyTorch's meet, as they do after half a switch."""

from functools import lru_cache
from typing import Any

ADVICE = (
    "This program uses both PyTorch and mutagrad: after `import mutagrad as torch`, a line such as "
    "`import torch.nn` still loads PyTorch.\nFix: switch wholly, with `mutagrad run script.py`, or with "
    "`import mutagrad.as_torch` before any other import."
)
_BASES = {("torch", "Tensor"), ("torch.nn.modules.module", "Module"), ("torch.optim.optimizer", "Optimizer")}


@lru_cache(256)
def _is_pytorchs(cls: type) -> bool:
    return any((base.__module__, base.__name__) in _BASES for base in cls.__mro__)


def refuse_pytorchs(value: Any) -> None:
    """Raise for PyTorch's tensors, modules and optimizers. Call it before any other complaint about a type."""
    cls: type = type(value)
    if _is_pytorchs(cls):
        raise TypeError(f"mutagrad was given PyTorch's {cls.__name__}. {ADVICE}")


def unsupported(operand: Any) -> Any:
    """What an operator returns for an operand that it cannot take."""
    refuse_pytorchs(operand)
    return NotImplemented
