"""safetensors files, with the signatures of `safetensors.torch`. That library reads and writes the format."""

from __future__ import annotations

import itertools
from collections.abc import Mapping

import numpy as np
import safetensors

from .compat.streams import BadFile
from .core import dtypes, geometry
from .core.capture import refuse
from .core.devices import DeviceLike, check_device, layout
from .core.files import FilePath, write_whole
from .core.tensor import Tensor, wrap

__all__ = ["load", "load_file", "save", "save_file"]

_DTYPES = {
    "BOOL": "bool", "BF16": "bfloat16", "C64": "complex64",
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}  # fmt: skip


def _check(tensors: Mapping[str, Tensor]) -> None:
    """Refuse what the format could not give back as it was."""
    if not isinstance(tensors, Mapping):
        raise ValueError(f"Expected a dict of [str, torch.Tensor] but received {type(tensors)}")
    for name, tensor in tensors.items():
        if not isinstance(tensor, Tensor):
            raise ValueError(f"Key `{name}` is invalid, expected torch.Tensor but received {type(tensor)}")
        if tensor.layout is not layout.strided:
            raise ValueError(f"You are trying to save a sparse tensor: `{name}`. Call `.to_dense()` on it first.")
        if not tensor.is_contiguous():
            raise ValueError(f"You are trying to save a non contiguous tensor: `{name}`. Call `.contiguous()` on it.")
    places = sorted((each.data_ptr(), each._array.nbytes, name) for name, each in tensors.items() if each.numel())
    for (start, length, name), (following, _, other) in itertools.pairwise(places):
        if following < start + length:
            raise RuntimeError(
                f"Some tensors share memory, and would not once loaded: `{name}` and `{other}`. "
                "Clone one or leave it out, or use torch.save, which keeps shared memory."
            )


def save(tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None) -> bytes:
    """The bytes of a file that holds these contiguous tensors, and any text in `metadata`."""
    _check(tensors)
    refuse("it saves tensors")
    specs = {
        name: safetensors.TensorSpec(
            dtype=tensor.dtype.name,
            shape=list(tensor.shape),
            data_ptr=geometry.address(tensor._array),
            data_len=tensor._array.nbytes,
        )
        for name, tensor in tensors.items()
    }
    return safetensors.serialize(specs, metadata)


def save_file(tensors: Mapping[str, Tensor], filename: FilePath, metadata: dict[str, str] | None = None) -> None:
    """Write contiguous tensors to a file, which is replaced in one step or not at all."""
    write_whole(filename, save(tensors, metadata))


def _numpy_dtype(name: str, code: str) -> np.dtype:
    if code not in _DTYPES:
        raise BadFile(f"tensor `{name}` has the dtype {code}, which mutagrad lacks")
    return dtypes.BY_NAME[_DTYPES[code]].numpy


def load(data: bytes) -> dict[str, Tensor]:
    """The tensors in the bytes of a file."""
    return {
        name: wrap(np.frombuffer(entry["data"], _numpy_dtype(name, entry["dtype"])).reshape(entry["shape"]))
        for name, entry in sorted(safetensors.deserialize(data))
    }


def load_file(filename: FilePath, device: DeviceLike = "cpu", *, backend: str = "mmap") -> dict[str, Tensor]:
    """The tensors in a file, each in memory of its own. `backend` says how they are read: "mmap" or "pread"."""
    check_device(device)
    with safetensors.safe_open(filename, "numpy", backend=backend) as file:
        names = file.offset_keys()
        for name in names:
            _numpy_dtype(name, file.get_slice(name).get_dtype())  # this also teaches NumPy bfloat16
        return {name: wrap(file.get_tensor(name)) for name in names}
