"""The loader: a dataset, an order to visit it in, and a way to make batches."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, Self

from ...core.lines import warn
from ...ops.generator import Generator
from .collate import default_collate, default_convert
from .dataset import Dataset, IterableDataset, T_co
from .fetch import Fetcher, get_worker_info
from .sampler import BatchSampler, RandomSampler, Sampler, SequentialSampler, batch_count, draw_seed

__all__ = ["DataLoader", "Dataset", "Sampler", "default_collate", "default_convert", "get_worker_info"]

_FIXED = ("batch_size", "batch_sampler", "sampler", "drop_last", "dataset", "persistent_workers")


class DataLoader(Generic[T_co]):
    """Iterates over a dataset in batches, which `num_workers` other processes prepare if that is not 0.

    `pin_memory` and `pin_memory_device` only matter to a GPU.
    """

    _initialized = False

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[list[Any]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: Any = None,
        generator: Generator | None = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
    ) -> None:
        _check_workers(num_workers, timeout, prefetch_factor, persistent_workers)
        if isinstance(dataset, IterableDataset):
            for name, value in ("shuffle", shuffle or None), ("sampler", sampler), ("batch_sampler", batch_sampler):
                if value is not None:
                    raise ValueError(
                        f"DataLoader with IterableDataset: expected unspecified {name} option, but got {name}={value}"
                    )
            sampler = itertools.repeat(None)
        if sampler is not None and shuffle:
            raise ValueError("sampler option is mutually exclusive with shuffle")
        if batch_sampler is not None:
            if batch_size != 1 or shuffle or sampler is not None or drop_last:
                raise ValueError(
                    "batch_sampler option is mutually exclusive with batch_size, shuffle, sampler, and drop_last"
                )
            batch_size = None
        elif batch_size is None and drop_last:
            raise ValueError("batch_size=None option disables auto-batching and is mutually exclusive with drop_last")
        if sampler is None:
            sampler = RandomSampler(dataset, generator=generator) if shuffle else SequentialSampler(dataset)
        if batch_size is not None:
            batch_sampler = BatchSampler(sampler, batch_size, drop_last)
        if collate_fn is None:
            collate_fn = default_convert if batch_sampler is None else default_collate
        self.dataset, self.batch_size, self.drop_last, self.collate_fn = dataset, batch_size, drop_last, collate_fn
        self.sampler, self.batch_sampler, self.generator = sampler, batch_sampler, generator
        self.num_workers, self.timeout, self.worker_init_fn = num_workers, timeout, worker_init_fn
        self.prefetch_factor = prefetch_factor or (2 if num_workers else None)
        self.persistent_workers, self.in_order = persistent_workers, in_order
        self.multiprocessing_context = _checked_context(multiprocessing_context, num_workers)
        self.pin_memory, self.pin_memory_device = pin_memory, pin_memory_device
        self._iterator: Any = None  # kept from epoch to epoch, with its workers, if they are persistent
        self._initialized = True

    def __setattr__(self, name: str, value: Any) -> None:
        if self._initialized and name in _FIXED:
            raise ValueError(f"{name} attribute should not be set after {type(self).__name__} is initialized")
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_iterator": None}

    @property
    def _index_sampler(self) -> Any:
        return self.sampler if self.batch_sampler is None else self.batch_sampler

    def __len__(self) -> int:
        if not isinstance(dataset := self.dataset, IterableDataset):
            return len(self._index_sampler)
        return batch_count(len(dataset), self.batch_size or 1, self.drop_last)  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[Any]:
        if self.pin_memory:
            warn("'pin_memory' argument is set as true but no accelerator is found, so memory is not pinned.")
        if not self.num_workers:
            return _SingleProcessDataLoaderIter(self)
        from .pool import _MultiProcessingDataLoaderIter  # multiprocessing is slow to import

        iterator = self._iterator
        if iterator is None or not iterator.running:
            iterator = _MultiProcessingDataLoaderIter(self)
        self._iterator = iterator if self.persistent_workers else None
        iterator.start_epoch()
        return iterator


class _BaseDataLoaderIter:
    """One pass over a loader. It does not refer to the loader, which may keep it."""

    def __init__(self, loader: DataLoader[Any]) -> None:
        self._sampler = loader._index_sampler
        self._indices = iter(self._sampler)
        self._base_seed = draw_seed(loader.generator)  # also without workers, as PyTorch does
        batched = loader.batch_sampler is not None
        self._fetcher = Fetcher(loader.dataset, loader.collate_fn, batched, loader.batch_size, loader.drop_last)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self._sampler)


class _SingleProcessDataLoaderIter(_BaseDataLoaderIter):
    def __init__(self, loader: DataLoader[Any]) -> None:
        super().__init__(loader)
        if loader.timeout:
            raise AssertionError("a timeout needs num_workers > 0")
        self._fetcher.restart()

    def __next__(self) -> Any:
        return self._fetcher.fetch(next(self._indices))


def _check_workers(count: int, timeout: float, prefetch_factor: int | None, persistent: bool) -> None:
    if count < 0:
        raise ValueError("num_workers option should be non-negative; use num_workers=0 to disable multiprocessing.")
    if timeout < 0:
        raise ValueError("timeout option should be non-negative")
    if prefetch_factor is not None and not count:
        raise ValueError("prefetch_factor option could only be specified in multiprocessing: let num_workers > 0.")
    if prefetch_factor is not None and prefetch_factor < 1:
        raise ValueError("prefetch_factor option should be non-negative, and not 0")
    if persistent and not count:
        raise ValueError("persistent_workers option needs num_workers > 0")


def _checked_context(given: Any, num_workers: int) -> Any:
    if given is None:
        return None
    import multiprocessing.context

    if not num_workers:
        raise ValueError("multiprocessing_context can only be used with multi-process loading (num_workers > 0)")
    methods = multiprocessing.get_all_start_methods()
    if isinstance(given, multiprocessing.context.BaseContext):
        return given
    if given in methods:
        return multiprocessing.get_context(given)
    raise (ValueError if isinstance(given, str) else TypeError)(
        f"multiprocessing_context option should specify a valid start method in {methods} or a context, not {given!r}"
    )
