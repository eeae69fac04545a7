"""Activation layers."""

from __future__ import annotations

from ... import ops
from ...core.devices import DeviceLike
from ...core.dtypes import dtype as DType
from ...core.tensor import Tensor
from .. import functional as F
from ..init import constant_
from ..parameter import Parameter
from .layer import Layer
from .module import Module


class _Plain(Layer):
    def __init__(self) -> None:
        super().__init__()

    def forward(self, input: Tensor) -> Tensor:
        return self._function(input)


class _MayWrite(Layer):
    def __init__(self, inplace: bool = False) -> None:
        super().__init__(inplace=inplace)

    def forward(self, input: Tensor) -> Tensor:
        return self._function(input, self.inplace)


class _WithAlpha(Layer):
    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        super().__init__(alpha=alpha, inplace=inplace)


class _OverDim(Layer):
    def __init__(self, dim: int | None = None) -> None:
        super().__init__(dim=dim)


class _Shrink(Layer):
    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__(lambd=lambd)

    def extra_repr(self) -> str:
        return str(self.lambd)


class Hardshrink(_Shrink, function=F.hardshrink):
    """0 within `lambd` of 0, and `x` elsewhere."""


class Softshrink(_Shrink, function=F.softshrink):
    """`x` moved towards 0 by up to `lambd`."""


class Tanhshrink(_Plain, function=F.tanhshrink):
    """`x - tanh(x)`."""


class Tanh(_Plain, function=F.tanh):
    """The hyperbolic tangent."""


class Sigmoid(_Plain, function=F.sigmoid):
    """`1 / (1 + exp(-x))`."""


class LogSigmoid(_Plain, function=F.logsigmoid):
    """`log(sigmoid(x))`."""


class Softsign(_Plain, function=F.softsign):
    """`x / (1 + |x|)`."""


class ReLU(_MayWrite, function=F.relu):
    """`max(x, 0)`."""


class ReLU6(_MayWrite, function=F.relu6):
    """`min(max(x, 0), 6)`."""


class SELU(_MayWrite, function=F.selu):
    """ELU, scaled so that it keeps a mean of 0 and a variance of 1."""


class SiLU(_MayWrite, function=F.silu):
    """`x * sigmoid(x)`."""


class Mish(_MayWrite, function=F.mish):
    """`x * tanh(softplus(x))`."""


class Hardsigmoid(_MayWrite, function=F.hardsigmoid, shown=()):
    """`relu6(x + 3) / 6`."""


class Hardswish(_MayWrite, function=F.hardswish, shown=()):
    """`x * hardsigmoid(x)`."""


class ELU(_WithAlpha, function=F.elu):
    """`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere."""


class CELU(_WithAlpha, function=F.celu):
    """`x` where it is positive, and `alpha * (exp(x / alpha) - 1)` elsewhere."""


class Softmax(_OverDim, function=F.softmax):
    """`exp(x) / exp(x).sum(dim)`."""


class LogSoftmax(_OverDim, function=F.log_softmax):
    """The logarithm of the softmax."""


class Softmin(_OverDim, function=F.softmin):
    """The softmax of `-x`."""


class Softmax2d(Module):
    """The softmax over the channels of (batch, channel, height, width). The batch is optional."""

    def forward(self, input: Tensor) -> Tensor:
        if input.ndim not in (3, 4):
            raise ValueError(f"Softmax2d: expected input to be 3D or 4D, got {input.ndim}D instead")
        return input.softmax(-3)


class Threshold(Layer, function=F.threshold):
    """`x` where it is above `threshold`, and `value` elsewhere."""

    def __init__(self, threshold: float, value: float, inplace: bool = False) -> None:
        super().__init__(threshold=threshold, value=value, inplace=inplace)


class Hardtanh(Layer, function=F.hardtanh):
    """`x` clamped to a range."""

    def __init__(self, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> None:
        if max_val <= min_val:
            raise AssertionError(f"max_val ({max_val}) must be greater than min_val ({min_val})")
        super().__init__(min_val=min_val, max_val=max_val, inplace=inplace)


class LeakyReLU(Layer, function=F.leaky_relu):
    """`x` where it is positive, and `negative_slope * x` elsewhere."""

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        super().__init__(negative_slope=negative_slope, inplace=inplace)


class RReLU(Layer, function=F.rrelu):
    """LeakyReLU with slopes between two bounds: random ones in training, and otherwise their mean."""

    def __init__(self, lower: float = 1 / 8, upper: float = 1 / 3, inplace: bool = False) -> None:
        super().__init__(lower=lower, upper=upper, inplace=inplace)

    def forward(self, input: Tensor) -> Tensor:
        return F.rrelu(input, self.lower, self.upper, self.training, self.inplace)


class GELU(Layer, function=F.gelu):
    """`x` times the normal distribution function of `x`, exactly or by its "tanh" approximation."""

    def __init__(self, approximate: str = "none") -> None:
        super().__init__(approximate=approximate)


class Softplus(Layer, function=F.softplus):
    """`log(1 + exp(beta * x)) / beta`, or just `x` where `beta * x` is above `threshold`."""

    def __init__(self, beta: float = 1.0, threshold: float = 20.0) -> None:
        super().__init__(beta=beta, threshold=threshold)


class GLU(Layer, function=F.glu):
    """The first half along `dim`, times the sigmoid of the second half."""

    def __init__(self, dim: int = -1) -> None:
        super().__init__(dim=dim)


class PReLU(Module):
    """LeakyReLU with a learnt slope: one for all, or one for each channel."""

    def __init__(
        self, num_parameters: int = 1, init: float = 0.25, device: DeviceLike = None, dtype: DType | None = None
    ) -> None:
        super().__init__()
        self.num_parameters, self.init = num_parameters, init
        self.weight = Parameter(ops.empty(num_parameters, device=device, dtype=dtype))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Set every slope to `init`."""
        constant_(self.weight, self.init)

    def forward(self, input: Tensor) -> Tensor:
        return F.prelu(input, self.weight)

    def extra_repr(self) -> str:
        return f"num_parameters={self.num_parameters}"
