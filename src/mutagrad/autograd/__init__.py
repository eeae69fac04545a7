"""Automatic differentiation, to any order."""

from typing import TYPE_CHECKING

from ..lazy import on_first_use
from .anomaly_mode import detect_anomaly, set_detect_anomaly
from .differentiate import backward, grad
from .grad_mode import enable_grad, inference_mode, no_grad, set_grad_enabled
from .gradcheck import GradcheckError, gradcheck, gradgradcheck
from .tensors import Variable

if TYPE_CHECKING:
    from . import forward_ad, functional, graph
    from .function import Function
else:
    __getattr__ = on_first_use(__name__, Function="function")

__all__ = [
    "Function", "GradcheckError", "Variable", "backward", "detect_anomaly", "enable_grad", "forward_ad", "functional",
    "grad", "gradcheck", "gradgradcheck", "graph", "inference_mode", "no_grad", "set_detect_anomaly",
    "set_grad_enabled",
]  # fmt: skip
