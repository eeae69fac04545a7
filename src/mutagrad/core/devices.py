"""Where a tensor lives, and the names of its layouts."""

from __future__ import annotations

import enum
from typing import Any

TYPES = ("cpu", "cuda", "mps", "xpu", "meta")


class device:
    """A place for tensors, such as `device("cpu")`. Any can be named; only the CPU holds tensors."""

    type: str
    index: int | None

    def __init__(self, type: str | int | device, index: int | None = None) -> None:
        if not isinstance(type, str | int | device):
            raise TypeError(f"device() takes a string, an index or a device, not {type!r}")
        text = f"cuda:{type}" if isinstance(type, int) else str(type)
        self.type, colon, number = text.partition(":")
        if self.type not in TYPES:
            raise RuntimeError(f"Expected one of {', '.join(TYPES)} device type at start of device string: {text}")
        if colon and (index is not None or not number.isdecimal()):
            raise RuntimeError(f"Invalid device string: '{text}'")
        if index is not None and index < 0:
            raise RuntimeError("Device index must not be negative")
        self.index = int(number) if colon else index

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        return f"device(type='{self.type}'" + (")" if self.index is None else f", index={self.index})")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, device) and (self.type, self.index) == (other.type, other.index)

    def __hash__(self) -> int:
        return hash((self.type, self.index))


CPU = device("cpu")
DeviceLike = str | int | device | None


def is_cpu(given: Any) -> bool:
    """Whether it is one of the usual ways to name the CPU, which need no parsing."""
    return given.type == "cpu" if type(given) is device else type(given) is str and given == "cpu"


def check_device(given: DeviceLike) -> None:
    """Refuse a `device=` argument that does not mean the CPU."""
    if given is not None and not is_cpu(given) and device(given).type != "cpu":
        raise RuntimeError(f"device '{device(given)}' is not available: mutagrad runs on the CPU")


class _Named(enum.Enum):
    def __repr__(self) -> str:
        return f"torch.{self.name}"

    __str__ = __repr__


class memory_format(_Named):
    """The order in which a tensor's dimensions lie in memory."""

    contiguous_format = enum.auto()
    preserve_format = enum.auto()
    channels_last = enum.auto()
    channels_last_3d = enum.auto()


class layout(_Named):
    """How a tensor stores its elements."""

    strided = enum.auto()
    sparse_coo = enum.auto()


def check_layout(given: Any) -> None:
    if given is not None and given is not layout.strided:
        raise TypeError(f"argument 'layout' must be torch.strided, not {given!r}")


def dimension_order(form: memory_format, ndim: int) -> tuple[int, ...]:
    """The dimensions from outermost to innermost."""
    if form is memory_format.contiguous_format:
        return tuple(range(ndim))
    ranks = {memory_format.channels_last: 4, memory_format.channels_last_3d: 5}
    if form not in ranks:
        raise RuntimeError(f"unsupported memory format {form}")
    if ndim != ranks[form]:
        raise RuntimeError(f"required rank {ranks[form]} tensor to use {form.name} format")
    return (0, *range(2, ndim), 1)
