"""TorchScript's entry points. Scripted and traced code stays Python, and computes what it did before."""

from __future__ import annotations

import copy
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NoReturn, TypeVar
from typing import Final as Final

from .nn import Module

T = TypeVar("T")


class ScriptModule(Module):
    """The base class of modules in TorchScript's older style. They are ordinary modules here."""


def script(obj: T, optimize: bool | None = None, *, example_inputs: Any = None) -> T:
    """The function, class or module itself."""
    if not callable(obj) and not isinstance(obj, list | dict):
        raise TypeError(f"expected a module, class or function, but got {type(obj).__name__}")
    return obj


def trace(
    func: T,
    example_inputs: Any = None,
    optimize: bool | None = None,
    check_trace: bool = True,
    check_inputs: Any = None,
    check_tolerance: float = 1e-5,
    strict: bool = True,
    *,
    example_kwarg_inputs: dict[str, Any] | None = None,
) -> T:
    """The function or module itself. Nothing is recorded, so there is no trace to check and the examples do not run."""
    return script(func)


def trace_module(mod: T, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> T:
    """`trace` for several methods of a module."""
    return trace(mod, inputs, *args, **kwargs)


def freeze(mod: T, preserved_attrs: list[str] | None = None, optimize_numerics: bool = True) -> T:
    """A copy of a module in eval mode, whose parameters need no gradient."""
    if not isinstance(mod, Module) or mod.training:
        raise RuntimeError("Freezing is currently only implemented for modules in eval mode.")
    return copy.deepcopy(mod).requires_grad_(False)


def export(fn: T) -> T:
    """Marks a function for the compiler. It stays as it is."""
    return fn


unused = script_method = script_if_tracing = interface = export


def ignore(drop: Any = False, **kwargs: Any) -> Any:
    """Marks a function that stays Python, as all do. It works with or without parentheses."""
    return drop if callable(drop) else export


def annotate(the_type: Any, the_value: T) -> T:
    """Tells the compiler a value's type, and returns the value."""
    return the_value


def is_scripting() -> bool:
    """Whether this code is compiled, or being traced. It never is."""
    return False


is_tracing = is_scripting


def optimized_execution(should_optimize: bool) -> AbstractContextManager[None]:
    """Turns the compiler's optimizations on or off for a block. There are none."""
    return nullcontext()


def save(*args: Any, **kwargs: Any) -> NoReturn:
    """TorchScript archives are not supported."""
    raise NotImplementedError(
        "mutagrad cannot write or read TorchScript archives, which hold compiled code. Keep the model's class in "
        "Python, and use `torch.save(model.state_dict(), path)` and `model.load_state_dict(torch.load(path))`."
    )


load = save
