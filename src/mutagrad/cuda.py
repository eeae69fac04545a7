"""What scripts ask about GPUs. mutagrad runs on the CPU, so there is never one."""


def is_available() -> bool:
    """Whether tensors can live on a GPU."""
    return device_count() > 0


def device_count() -> int:
    """How many GPUs can be used."""
    return 0


def manual_seed(seed: int) -> None:
    """Seed the current GPU's generator. Without a GPU this does nothing, as in PyTorch."""


def manual_seed_all(seed: int) -> None:
    """Seed every GPU's generator. Without a GPU this does nothing, as in PyTorch."""


def empty_cache() -> None:
    """Release cached GPU memory, of which there is none."""
