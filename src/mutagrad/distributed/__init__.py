"""Communication between processes, through MPI."""


def is_available() -> bool:
    """Whether this package's names exist, which they always do."""
    return True


def is_initialized() -> bool:
    """Whether there is a process group."""
    return False
