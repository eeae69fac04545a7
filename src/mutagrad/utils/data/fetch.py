"""Making batches, in whichever process that happens."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.tensor import Tensor, wrap
from .collate import default_collate
from .dataset import IterableDataset, Subset, TensorDataset, samples_at
from .sampler import batches


@dataclass(frozen=True)
class WorkerInfo:
    """What a loader's worker process knows about itself. `dataset` is its own copy."""

    id: int
    num_workers: int
    seed: int
    dataset: Any


worker_info: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """Which of a loader's workers this process is, or None if it is none of them."""
    return worker_info


@dataclass
class Fetcher:
    """Turns what the sampler gives into a batch. A stream ignores that, and raises StopIteration at its end."""

    dataset: Any
    collate: Callable[[Any], Any]
    batched: bool
    batch_size: int | None
    drop_last: bool
    stream: Iterator[Any] | None = None

    def restart(self) -> None:
        if isinstance(self.dataset, IterableDataset):
            samples = iter(self.dataset)
            self.stream = batches(samples, self.batch_size, self.drop_last) if self.batch_size else samples

    def fetch(self, index: Any) -> Any:
        if self.stream is not None:
            return self.collate(next(self.stream))
        if not self.batched:
            return self.collate(self.dataset[index])
        if self.collate is default_collate and (batch := _gathered(self.dataset, index)):
            return batch
        return self.collate(samples_at(self.dataset, index))


def _gathered(dataset: Any, indices: Any) -> list[Tensor] | None:
    """The batch of a TensorDataset, or of a subset of one, by one gather for each tensor. None for anything else."""
    while _acts_as(dataset, Subset) and _are_rows(indices):
        chosen = dataset.indices
        indices = chosen[indices].tolist() if isinstance(chosen, Tensor) else [chosen[index] for index in indices]
        dataset = dataset.dataset
    if not (_acts_as(dataset, TensorDataset) and _are_rows(indices)):
        return None
    if not all(type(tensor) is Tensor and not tensor.requires_grad for tensor in dataset.tensors):
        return None
    rows = wrap(np.array(indices, np.int64))
    return [tensor[rows].contiguous() for tensor in dataset.tensors]


def _acts_as(dataset: Any, kind: type) -> bool:
    """Whether this is a `kind` whose class has not changed how samples are read."""
    return type(dataset) is kind or (
        isinstance(dataset, kind)
        and all(getattr(type(dataset), name, 0) is getattr(kind, name, 0) for name in ("__getitem__", "__getitems__"))
    )


def _are_rows(indices: Any) -> bool:
    return type(indices) is list and bool(indices) and {int, np.int64, np.int32}.issuperset(map(type, indices))
