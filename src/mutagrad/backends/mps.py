"""What scripts ask about Apple's GPUs, which are not used."""

from .mkl import is_available

is_built = is_available
