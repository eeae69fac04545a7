"""What scripts ask about OpenMP. The kernels have threads of their own."""

from .mkl import is_available as is_available
