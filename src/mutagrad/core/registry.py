"""How the layers above publish functions, and attach methods and attributes to Tensor."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from types import FunctionType
from typing import Any, TypeVar

from .tensor import Tensor, check_tensor
from .xp import ARRAYS, Namespace

F = TypeVar("F", bound=Callable[..., Any])

FUNCTIONS: dict[str, Any] = {}  # the top-level names of the package
MEMBERS: dict[str, Any] = {}  # what was attached to Tensor

_PACKAGE = __name__.partition(".")[0]
NUMPY_KEYWORDS = {"axis": "dim", "keepdims": "keepdim"}


def _flexible(body: Callable[..., Any], name: str, as_function: bool, out: bool) -> Callable[..., Any]:
    """Add what most of PyTorch's functions share: `out=`, NumPy's keywords, and a check of `input`."""
    code = body.__code__
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    renames = {theirs: ours for theirs, ours in NUMPY_KEYWORDS.items() if ours in parameters}
    checks_input = as_function and parameters[:1] == ("input",) and body.__annotations__["input"] == "Tensor"
    if not (renames or checks_input or out):
        return body
    special = frozenset({*renames, "out"})

    @functools.wraps(body)
    def call(*args: Any, **keywords: Any) -> Any:
        if checks_input and not (args and isinstance(args[0], Tensor)):
            check_tensor(args[0] if args else keywords.get("input"), name)
        if not keywords:
            return body(*args)
        if special.isdisjoint(keywords):
            return body(*args, **keywords)
        for theirs, ours in renames.items():
            if theirs in keywords and ours not in keywords:
                keywords[ours] = keywords.pop(theirs)
        target = keywords.pop("out", None) if out else None
        result = body(*args, **keywords)
        return result if target is None else Tensor._store_result(target, result, name)

    call.takes_out = out  # type: ignore[attr-defined]
    return call


def _at_home(value: Any, path: str) -> Any:
    """Pickle finds a function by its module and name. One with several names keeps the first."""
    if type(value) is FunctionType and value.__module__ != _PACKAGE:
        value.__module__, value.__qualname__ = _PACKAGE, path
    return value


def attach(name: str, member: Any) -> None:
    assert name not in MEMBERS, f"Tensor.{name} is declared twice"
    MEMBERS[name] = _at_home(member, f"Tensor.{name}")
    setattr(Tensor, name, member)


def publish(name: str, value: Any) -> None:
    assert name not in FUNCTIONS, f"{name} is declared twice"
    FUNCTIONS[name] = _at_home(value, name)


def function(*aliases: str, out: bool = False) -> Callable[[F], F]:
    """Publish as `mutagrad.<name>`, and under `aliases`. With `out`, it also takes `out=`."""

    def decorate(body: F) -> F:
        for name in (body.__name__, *aliases):
            publish(name, _flexible(body, name, True, out))
        return body

    return decorate


def method(*aliases: str) -> Callable[[F], F]:
    """Attach as `Tensor.<name>`, and under `aliases`."""

    def decorate(body: F) -> F:
        for name in (body.__name__, *aliases):
            attach(name, _flexible(body, name, False, False))
        return body

    return decorate


def function_and_method(*aliases: str, out: bool = False) -> Callable[[F], F]:
    return lambda body: method(*aliases)(function(*aliases, out=out)(body))


def attribute(getter: F, setter: Any = None, deleter: Any = None) -> F:
    """Attach as the property `Tensor.<name>`."""
    attach(getter.__name__, property(getter, setter, deleter))
    return getter


def named(body: F, name: str, doc: str) -> F:
    """Give a generated function its name and docstring."""
    body.__name__ = body.__qualname__ = name
    body.__doc__ = doc
    return body


class _Deferred:
    """Holds the place of an attribute until it is read. Importing its module then puts the real one there."""

    def __init__(self, module: str, name: str) -> None:
        self.module, self.name = module, name

    def __get__(self, instance: Any, owner: Any) -> Any:
        import_module(self.module)
        holder = owner if instance is None else instance
        if inspect.getattr_static(holder, self.name) is self:
            raise AttributeError(f"{self.module} does not declare '{self.name}'")
        return getattr(holder, self.name)


def defer(package: str, families: Mapping[str, tuple[str, str, str]]) -> Callable[[str], Any]:
    """Make families load on first use. Each lists its functions, Tensor's members and its names in `xp`.

    Returns the lookup for the functions.
    """
    homes = {}
    for family, (functions, members, ops) in families.items():
        module = f"{package}.{family}"
        homes.update(dict.fromkeys(functions.split(), module))
        for cls, names, declared in (Tensor, members, MEMBERS), (Namespace, ops, vars(ARRAYS)):
            for name in set(names.split()).difference(declared):
                setattr(cls, name, _Deferred(module, name))

    def published(name: str) -> Any:
        if name in homes:
            import_module(homes[name])
        if name not in FUNCTIONS:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        setattr(sys.modules[package], name, FUNCTIONS[name])
        return FUNCTIONS[name]

    return published
