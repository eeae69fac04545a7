"""What scripts ask about the processor."""

from . import settings


def get_cpu_capability() -> str:
    """The vector instructions that the kernels use: "AVX512", "AVX2" or "DEFAULT"."""
    target = settings.target()
    return {64: "AVX512", 32: "AVX2"}.get(target.vector_bytes if target else 0, "DEFAULT")
