"""Making a module's tensor a function of other tensors, which are then the ones that are stored and trained."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import Any, TypeVar

from ...autograd.grad_mode import no_grad
from ...core.capture import refuse
from ...core.tensor import Tensor
from ..modules.container import ModuleDict, ModuleList
from ..modules.module import Module
from ..parameter import Parameter

M = TypeVar("M", bound=Module)

_cache: ContextVar[dict[ParametrizationList, Tensor] | None] = ContextVar("parametrized tensors", default=None)


@contextlib.contextmanager
def cached() -> Iterator[None]:
    """Within this block, each parametrized tensor is computed only once."""
    outer = _cache.get()
    token = _cache.set({} if outer is None else outer)
    try:
        yield
    finally:
        _cache.reset(token)


def _keep(module: Module, name: str, tensor: Tensor) -> None:
    if isinstance(tensor, Parameter):
        module.register_parameter(name, tensor)
    else:
        module.register_buffer(name, tensor)


def _check_alike(result: Any, expected: Tensor, source: str = "A parametrization", shape: bool = True) -> None:
    if not isinstance(result, Tensor):
        raise ValueError(f"{source} must return a tensor. Got {type(result).__name__}.")
    for what in ("dtype", "shape") if shape else ("dtype",):
        if (new := getattr(result, what)) != (old := getattr(expected, what)):
            raise ValueError(f"{source} may not change the {what} of the tensor, but turns {old} into {new}.")


class ParametrizationList(ModuleList):
    """The parametrizations of one tensor, applied in order, and what they start from.

    That is `original`, or `original0`, `original1`, ... if the first one's `right_inverse` returns several tensors.
    """

    def __init__(self, modules: Sequence[Module], original: Tensor, unsafe: bool = False) -> None:
        if not modules:
            raise ValueError("ParametrizationList requires one or more modules.")
        super().__init__(modules)
        self.unsafe = unsafe
        before, stored = original.detach(), original
        with no_grad():
            for module in reversed(modules):
                with contextlib.suppress(NotImplementedError):
                    stored = module.right_inverse(stored) if hasattr(module, "right_inverse") else stored
        self.is_tensor = isinstance(stored, Tensor)
        parts = [stored] if self.is_tensor else stored
        if not isinstance(parts, Sequence) or not all(isinstance(part, Tensor) for part in parts):
            raise ValueError(f"'right_inverse' must return a Tensor or a Sequence of tensors. Got {stored!r}")
        self.ntensors = len(parts)
        if self.is_tensor:
            _check_alike(stored, before, "`right_inverse`", shape=False)
            original.data = stored  # it stays the object that an optimizer may hold
            _keep(self, "original", original)
        else:
            for name, part in zip(self._names(), parts):
                part = Parameter(part) if isinstance(original, Parameter) else part
                _keep(self, name, part.requires_grad_(original.requires_grad))
        try:
            if not unsafe:
                _check_alike(self(), before, "Registering a parametrization, unless unsafe=True,")
        except BaseException:
            original.data = before
            raise

    def _names(self) -> list[str]:
        return ["original"] if self.is_tensor else [f"original{position}" for position in range(self.ntensors)]

    @no_grad()
    def right_inverse(self, value: Tensor) -> None:
        """Store what makes the parametrized tensor equal `value`."""
        for module in reversed(list(self)):
            if not hasattr(module, "right_inverse"):
                raise RuntimeError(f"parametrization {type(module).__name__} does not implement right_inverse.")
            value = module.right_inverse(value)
        parts = [value] if self.is_tensor else value
        if not isinstance(parts, Sequence) or len(parts) != self.ntensors:
            raise ValueError(f"'right_inverse' must return a sequence of tensors of length {self.ntensors}.")
        originals = [getattr(self, name) for name in self._names()]
        for original, part in zip(originals, parts):
            _check_alike(part, original, "`right_inverse`", shape=False)
        for original, part in zip(originals, parts):
            original.data = part

    def forward(self) -> Tensor:
        first, *others = self
        value = first(*[getattr(self, name) for name in self._names()])
        for module in others:
            value = module(value)
        return value


def _computed(name: str) -> property:
    def read(module: Module) -> Tensor:
        steps, cache = module.parametrizations[name], _cache.get()
        if cache is None:
            return steps()
        refuse("it uses parametrize.cached()")
        if steps not in cache:
            cache[steps] = steps()
        return cache[steps]

    return property(read, lambda module, value: module.parametrizations[name].right_inverse(value))


def _refuse_pickling(module: Module) -> None:
    raise RuntimeError("Serialization of parametrized modules is only supported through state_dict().")


def _deep_copy(module: Module, memo: dict[int, Any]) -> Module:
    plain = type_before_parametrizations(module)
    result = memo[id(module)] = object.__new__(_own_class(plain, module.parametrizations))
    result.__setstate__(copy.deepcopy(plain.__getstate__(module), memo))
    return result


def _own_class(plain: type[M], names: Any) -> Any:
    """A class for one module alone, because a computed attribute can only be defined on a class."""
    members = {"__getstate__": _refuse_pickling, "__deepcopy__": getattr(plain, "__deepcopy__", _deep_copy)}
    return type(f"Parametrized{plain.__name__}", (plain,), members | {name: _computed(name) for name in names})


def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    """Whether that tensor of the module, or else any, has a parametrization."""
    table = getattr(module, "parametrizations", None)
    return isinstance(table, ModuleDict) and (len(table) > 0 if tensor_name is None else tensor_name in table)


def type_before_parametrizations(module: Module) -> type[Module]:
    """The class that the module had at first."""
    return type(module).__bases__[0] if is_parametrized(module) else type(module)


def register_parametrization(module: M, tensor_name: str, parametrization: Module, *, unsafe: bool = False) -> M:
    """From now on, reading the tensor gives `parametrization` of what it gave before.

    Assigning to it goes through `parametrization.right_inverse`. With `unsafe`, its shape and dtype may change.
    """
    parametrization.train(module.training)
    if is_parametrized(module, tensor_name):
        if not unsafe:
            before = getattr(module, tensor_name)
            _check_alike(parametrization(before), before)
            if hasattr(parametrization, "right_inverse"):
                with contextlib.suppress(NotImplementedError):
                    _check_alike(parametrization.right_inverse(before), before, "`right_inverse`")
        module.parametrizations[tensor_name].append(parametrization).unsafe |= unsafe
        return module
    if not isinstance(original := (module._parameters | module._buffers).get(tensor_name), Tensor):
        raise ValueError(
            f"Module '{module}' does not have a parameter, a buffer, or a parametrized element with name "
            f"'{tensor_name}'"
        )
    steps = ParametrizationList([parametrization], original, unsafe)
    delattr(module, tensor_name)
    if not is_parametrized(module):
        module.__class__ = _own_class(type(module), ())
        module.parametrizations = ModuleDict()
    setattr(type(module), tensor_name, _computed(tensor_name))
    module.parametrizations[tensor_name] = steps
    return module


def remove_parametrizations(module: M, tensor_name: str, leave_parametrized: bool = True) -> M:
    """Make the tensor an ordinary one again, with its present value, or else with that of `original`."""
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"Module {module} does not have a parametrization on {tensor_name}")
    steps, plain = module.parametrizations[tensor_name], type_before_parametrizations(module)
    if steps.is_tensor:
        tensor = steps.original
        if leave_parametrized:
            tensor.data = getattr(module, tensor_name)
    elif leave_parametrized:
        tensor = getattr(module, tensor_name)
        tensor = Parameter(tensor, steps.original0.requires_grad) if steps._parameters else tensor
    else:
        raise ValueError(
            "Cannot leave unparametrized (`leave_parametrized=False`) a tensor that is parametrized in terms of a "
            "sequence of tensors."
        )
    delattr(type(module), tensor_name)
    del module.parametrizations[tensor_name]
    _keep(module, tensor_name, tensor)
    if not is_parametrized(module):
        del module.parametrizations
        module.__class__ = plain  # type: ignore[assignment]
    return module
