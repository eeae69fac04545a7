"""Modules that learn the shapes of their parameters from their first input."""

from __future__ import annotations

from typing import Any

from ...core.tensor import Tensor
from ..parameter import is_lazy


class LazyModuleMixin:
    """Put it before a module among the bases, and define `initialize_parameters`, which gets the first inputs.

    After that call the module becomes a `cls_to_become`, if that is set.
    """

    cls_to_become: type[Any] | None = None

    def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._load_hook = self.register_load_state_dict_pre_hook(_take_shapes)
        self._initialize_hook = self.register_forward_pre_hook(_initialize, with_kwargs=True)

    def initialize_parameters(self, *args: Any, **kwargs: Any) -> None:
        """Materialize and fill the uninitialised parameters, given the arguments of `forward`."""
        raise NotImplementedError(f"initialize_parameters is not implemented for {type(self).__name__}")

    def has_uninitialized_params(self: Any) -> bool:
        """Whether any parameter still has no shape."""
        return any(map(is_lazy, self._parameters.values()))


def _take_shapes(module: Any, state_dict: dict[str, Any], prefix: str, *others: Any) -> None:
    for name, parameter in module._parameters.items():
        saved = state_dict.get(prefix + name)
        if is_lazy(parameter) and isinstance(saved, Tensor) and not is_lazy(saved):
            parameter.materialize(saved.shape)


def _initialize(module: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    module.initialize_parameters(*args, **kwargs)
    if module.has_uninitialized_params():
        raise RuntimeError(f"module {module._get_name()} has not been fully initialized")
    for handle in "_initialize_hook", "_load_hook":
        vars(module).pop(handle).remove()
    if module.cls_to_become is not None:
        module.__class__ = module.cls_to_become
