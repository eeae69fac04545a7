"""Array kernels: arrays in, fresh arrays out, and no notion of gradients.

Each kernel has a definition in `portable`, and may have a faster one in `native`.
"""

from typing import TYPE_CHECKING

from ..lazy import on_first_use
from .convolution import conv, conv_bias_grad, conv_input_grad, conv_weight_grad
from .fusion import Fusion, fused
from .geometry import pooled_size
from .pooling import (
    adaptive_avg_pool,
    adaptive_avg_pool_grad,
    adaptive_max_pool,
    avg_pool,
    avg_pool_grad,
    max_pool,
    max_pool_grad,
)
from .products import matmul
from .runtime import get_num_threads, kernel_context, set_num_threads

__all__ = [
    "Fusion",
    "adaptive_avg_pool",
    "adaptive_avg_pool_grad",
    "adaptive_max_pool",
    "avg_pool",
    "avg_pool_grad",
    "conv",
    "conv_bias_grad",
    "conv_input_grad",
    "conv_weight_grad",
    "fused",
    "get_num_threads",
    "kernel_context",
    "matmul",
    "max_pool",
    "max_pool_grad",
    "pooled_size",
    "set_num_threads",
]

if TYPE_CHECKING:  # the switches that PyTorch keeps under this name
    from . import cpu, cuda, cudnn, mkl, mkldnn, mps, openmp
else:
    __getattr__ = on_first_use(__name__)
