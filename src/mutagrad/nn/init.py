"""Ways to fill a parameter with its first values. Each draws the numbers that PyTorch's does, and records nothing."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import ops
from ..autograd.grad_mode import no_grad
from ..core.lines import warn
from ..core.registry import named
from ..core.tensor import Tensor

if TYPE_CHECKING:
    from ..ops.random import Generator

_LINEAR = ["linear", "sigmoid", *(f"{kind}{rank}d" for kind in ("conv", "conv_transpose") for rank in (1, 2, 3))]
_GAINS = {**dict.fromkeys(_LINEAR, 1), "tanh": 5 / 3, "relu": math.sqrt(2), "selu": 3 / 4}


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor on the weights that makes up for a nonlinearity. `param` is the slope of "leaky_relu"."""
    if nonlinearity == "leaky_relu":
        slope = 0.01 if param is None else param
        if isinstance(slope, bool) or not isinstance(slope, int | float):
            raise ValueError(f"negative_slope {param} not a valid number")
        return math.sqrt(2 / (1 + slope**2))
    if nonlinearity not in _GAINS:
        raise ValueError(f"Unsupported nonlinearity {nonlinearity}")
    return _GAINS[nonlinearity]


@no_grad()
def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Fill with uniform values from `a` to `b`."""
    return tensor.uniform_(a, b, generator=generator)


@no_grad()
def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Fill with normal values."""
    return tensor.normal_(mean, std, generator=generator)


@no_grad()
def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Generator | None = None,
) -> Tensor:
    """Fill with normal values, each drawn again until it lies between `a` and `b`."""
    if not a - 2 * std <= mean <= b + 2 * std:
        warn("mean is more than 2 std from [a, b] in nn.init.trunc_normal_, so drawing may take very long.")
    below, above = ((bound - mean) / std for bound in (a, b))
    mass = (math.erf(above / math.sqrt(2)) - math.erf(below / math.sqrt(2))) / 2
    peak = -0.5 * min(max(0.0, below), above) ** 2  # of the log-density between the bounds

    def propose() -> tuple[Tensor, Tensor]:
        """A value for every element, and which of them to reject."""
        values = ops.empty_like(tensor)
        if mass > 0.3:
            values.normal_(mean, std, generator=generator)
            return values, (values < a) | (values > b)
        # Few normal values would land between the bounds, so thin out uniform ones instead.
        values.uniform_(a, b, generator=generator)
        chance = ops.empty_like(tensor).uniform_(generator=generator)
        return values, chance.log() > -0.5 * ((values - mean) / std) ** 2 - peak

    values, pending = propose()
    while pending.any():
        fresh, rejected = propose()
        values, pending = fresh.where(pending, values), pending & rejected
    return tensor.copy_(values)


@no_grad()
def constant_(tensor: Tensor, val: float) -> Tensor:
    """Fill with one value."""
    return tensor.fill_(val)


def ones_(tensor: Tensor) -> Tensor:
    """Fill with ones."""
    return constant_(tensor, 1)


def zeros_(tensor: Tensor) -> Tensor:
    """Fill with zeros."""
    return constant_(tensor, 0)


def _check_matrix(tensor: Tensor) -> None:
    if tensor.ndim != 2:
        raise ValueError("Only tensors with 2 dimensions are supported")


@no_grad()
def eye_(tensor: Tensor) -> Tensor:
    """Make a matrix the identity."""
    _check_matrix(tensor)
    tensor.zero_().diagonal().fill_(1)
    return tensor


@no_grad()
def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    """Make a convolution's weight pass on as many of each group's channels as it can."""
    if tensor.ndim not in (3, 4, 5):
        raise ValueError("Only tensors with 3, 4, or 5 dimensions are supported")
    if len(tensor) % groups:
        raise ValueError("dim 0 must be divisible by groups")
    centre = tensor.zero_()[(..., *[size // 2 for size in tensor.shape[2:]])]
    for group in centre.chunk(groups):
        eye_(group)
    return tensor


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    """How many inputs feed each output, and how many outputs each input feeds."""
    if tensor.ndim < 2:
        raise ValueError("Fan in and fan out can not be computed for tensor with fewer than 2 dimensions")
    outputs, inputs, *kernel = tensor.shape
    return inputs * math.prod(kernel), outputs * math.prod(kernel)


def _calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    modes = ["fan_in", "fan_out"]
    if mode.lower() not in modes:
        raise ValueError(f"Mode {mode} not supported, please use one of {modes}")
    return _calculate_fan_in_and_fan_out(tensor)[modes.index(mode.lower())]


def _xavier_std(tensor: Tensor, gain: float) -> float:
    return gain * math.sqrt(2 / sum(_calculate_fan_in_and_fan_out(tensor)))


def _kaiming_std(tensor: Tensor, a: float, mode: str, nonlinearity: str) -> float:
    if not tensor.numel():
        warn("Initializing zero-element tensors is a no-op")
        return 0.0
    return calculate_gain(nonlinearity, a) / math.sqrt(_calculate_correct_fan(tensor, mode))


def _uniform_with_std(tensor: Tensor, std: float, generator: Generator | None) -> Tensor:
    return uniform_(tensor, -math.sqrt(3) * std, math.sqrt(3) * std, generator)


def xavier_uniform_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Fill with uniform values of variance `gain**2 * 2 / (fan_in + fan_out)`."""
    return _uniform_with_std(tensor, _xavier_std(tensor, gain), generator)


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Fill with normal values of variance `gain**2 * 2 / (fan_in + fan_out)`."""
    return normal_(tensor, 0.0, _xavier_std(tensor, gain), generator)


def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """Fill with uniform values of variance `gain**2 / fan`. `a` is the slope of the nonlinearity below 0."""
    return _uniform_with_std(tensor, _kaiming_std(tensor, a, mode, nonlinearity), generator)


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """Fill with normal values of variance `gain**2 / fan`. `a` is the slope of the nonlinearity below 0."""
    return normal_(tensor, 0.0, _kaiming_std(tensor, a, mode, nonlinearity), generator)


@no_grad()
def orthogonal_(tensor: Tensor, gain: float = 1, generator: Generator | None = None) -> Tensor:
    """Fill with `gain` times a random matrix with orthonormal rows or columns. Later dimensions count as one."""
    if tensor.ndim < 2:
        raise ValueError("Only tensors with 2 or more dimensions are supported")
    if not tensor.numel():
        return tensor
    noise = normal_(tensor.new_empty(tensor.shape).flatten(1), generator=generator).double().numpy()
    wide = noise.shape[0] < noise.shape[1]
    q, r = np.linalg.qr(noise.T if wide else noise)
    q *= np.sign(r.diagonal())  # without this, the factorisation favours some directions
    return tensor.copy_(ops.tensor((q.T if wide else q).reshape(tensor.shape))).mul_(gain)


@no_grad()
def sparse_(tensor: Tensor, sparsity: float, std: float = 0.01, generator: Generator | None = None) -> Tensor:
    """Fill a matrix with normal values, and then zero that fraction of each column."""
    _check_matrix(tensor)
    rows = len(normal_(tensor, 0.0, std, generator))
    for column in tensor.unbind(1):
        column[ops.randperm(rows)[: math.ceil(sparsity * rows)]] = 0
    return tensor


def _deprecated(fill: Any) -> Callable[..., Tensor]:
    new, old = fill.__name__, fill.__name__.removesuffix("_")

    def alias(*args: Any, **kwargs: Any) -> Tensor:
        warn(f"`nn.init.{old}` is now deprecated in favor of `nn.init.{new}`.", FutureWarning)
        return fill(*args, **kwargs)

    return named(alias, old, f"The deprecated name of `{new}`.")


uniform, normal, constant, eye, dirac = map(_deprecated, [uniform_, normal_, constant_, eye_, dirac_])
xavier_uniform, xavier_normal, orthogonal = map(_deprecated, [xavier_uniform_, xavier_normal_, orthogonal_])
kaiming_uniform, kaiming_normal, sparse = map(_deprecated, [kaiming_uniform_, kaiming_normal_, sparse_])
