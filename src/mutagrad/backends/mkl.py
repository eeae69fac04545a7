"""What scripts ask about Intel's MKL."""


def is_available() -> bool:
    """Whether mutagrad's kernels are built on this library. They are not."""
    return False
