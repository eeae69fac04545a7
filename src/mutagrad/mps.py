"""What scripts ask when they choose a device. There is never one of this kind."""


def is_available() -> bool:
    """False."""
    return False


def device_count() -> int:
    """0."""
    return 0
