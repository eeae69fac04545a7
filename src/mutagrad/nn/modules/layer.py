"""What the built-in layers share."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from ... import ops
from ...core.devices import DeviceLike
from ...core.dtypes import dtype as DType
from ...core.tensor import Tensor
from .. import init
from ..parameter import Parameter
from .module import Module


def _parameter_names(function: Callable[..., Any]) -> tuple[str, ...]:
    code = function.__code__
    return code.co_varnames[: code.co_argcount]


class Layer(Module):
    """A module that calls one function: `class ELU(Layer, function=F.elu)`.

    The arguments that `__init__` shares with the function are its settings. They are kept as attributes, and
    passed on at each call. The `repr` lists them, or only those in `shown`.
    """

    _function: ClassVar[Callable[..., Any]]
    _settings: ClassVar[Sequence[str]] = ()
    _shown: ClassVar[Sequence[str] | None] = None

    def __init_subclass__(
        cls, function: Callable[..., Any] | None = None, shown: Sequence[str] | None = None, **keywords: Any
    ) -> None:
        super().__init_subclass__(**keywords)
        if function is not None:
            cls._function = staticmethod(function)
            taken = set(_parameter_names(function)) - {"size_average", "reduce"}  # they end up in `reduction`
            cls._settings = [name for name in _parameter_names(cls.__init__) if name in taken]
        if shown is not None:
            cls._shown = shown

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        for name, value in settings.items():
            setattr(self, name, value)

    def _arguments(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._settings}

    def forward(self, input: Tensor) -> Any:
        return self._function(input, **self._arguments())

    def extra_repr(self) -> str:
        names = self._shown
        if names is None:
            names = [name for name in self._settings if name != "inplace" or self.inplace]
        return ", ".join(f"{name}={getattr(self, name)!r}" for name in names)


class Affine(Module):
    """A module with a `weight` of (outputs, inputs, ...) and perhaps a `bias` for each output."""

    weight: Parameter
    bias: Parameter | None

    def _create_parameters(
        self, shape: Sequence[int], bias: bool, device: DeviceLike, dtype: DType | None, outputs: int | None = None
    ) -> None:
        outputs = shape[0] if outputs is None else outputs
        self.weight = Parameter(ops.empty(shape, device=device, dtype=dtype))
        self.register_parameter("bias", Parameter(ops.empty(outputs, device=device, dtype=dtype)) if bias else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the weight and the bias afresh, uniformly within `1 / sqrt(fan_in)` of 0."""
        init.kaiming_uniform_(self.weight, a=math.sqrt(5))
        if self.bias is not None:
            fan_in = math.prod(self.weight.shape[1:])
            bound = 1 / math.sqrt(fan_in) if fan_in else 0
            init.uniform_(self.bias, -bound, bound)
