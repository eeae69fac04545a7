"""Making sure that the ranks have the same model, with the same values."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, zip_longest

import numpy as np

from ...core.state import modes
from ...core.tensor import Tensor
from ...distributed import payloads, transfers
from ...distributed.process_group import ProcessGroup
from ..modules.module import Module

IGNORED = "_ddp_params_and_buffers_to_ignore"  # the attribute in which a module lists what each rank keeps for itself
CHUNK_BYTES = 64 << 20  # small tensors travel together, up to about this much


def shared(module: Module, parameters: bool = False, buffers: bool = False) -> dict[str, Tensor]:
    """Those of its tensors that the ranks keep alike, by name."""
    ignored = vars(module).get(IGNORED, ())
    named = chain(module.named_parameters() if parameters else (), module.named_buffers() if buffers else ())
    return {name: tensor for name, tensor in named if name not in ignored}


def _outline(module: Module) -> list[str]:
    lines = []
    for name, parameter in shared(module, parameters=True).items():
        state = "trained" if parameter.requires_grad else "frozen"
        lines.append(f"the {state} parameter '{name}', {payloads.describe('DistributedDataParallel', parameter)}")
    for name, buffer in shared(module, buffers=True).items():
        lines.append(f"the buffer '{name}', {payloads.describe('DistributedDataParallel', buffer)}")
    return lines + [f"the module '{name}', a {type(each).__name__}" for name, each in module.named_modules()]


def check_same_model(group: ProcessGroup, module: Module) -> None:
    """Raise on every rank, with the first difference, unless the modules have one structure."""
    label, ours = "DistributedDataParallel(): comparing the models", _outline(module)
    first = group.run(label, transfers.broadcast_object(group.comm, ours, 0))
    difference = next((pair for pair in zip_longest(first, ours, fillvalue="nothing more") if pair[0] != pair[1]), None)
    for rank, found in zip(group.ranks, group.run(label, transfers.all_gather_objects(group.comm, difference))):
        if found:
            raise RuntimeError(
                f"DDP expects same model across all ranks, but the models differ. Where rank {group.ranks[0]} has "
                f"{found[0]}, rank {rank} has {found[1]}."
            )


def _chunks(tensors: Sequence[Tensor]) -> list[list[Tensor]]:
    chunks: list[list[Tensor]] = []
    room = 0
    for tensor in tensors:
        if tensor.nbytes >= room:
            chunks.append([])
            room = CHUNK_BYTES
        chunks[-1].append(tensor)
        room -= tensor.nbytes
    return chunks


def copy_from(group: ProcessGroup, root: int, tensors: Sequence[Tensor], what: str) -> None:
    """Give these tensors the values that they have on one rank. Like a write through `.data`, it bumps no version."""
    for chunk in _chunks(tensors):
        parts = [tensor._array.tobytes() for tensor in chunk]
        data = np.frombuffer(bytearray().join(parts), np.uint8)
        label = f"DistributedDataParallel: broadcasting its {what} ({data.nbytes} bytes)"
        group.run(label, transfers.broadcast(group.comm, data, root))
        start = 0
        for tensor, ours in zip(chunk, parts) if group.rank() != root else ():
            theirs = data[start : (start := start + len(ours))]
            if theirs.tobytes() != ours:  # a constant may be read-only, or saved by a graph
                with modes(interceptor=None):  # a checkpoint around the model is not to repeat this
                    payloads.store([tensor.data], theirs)
