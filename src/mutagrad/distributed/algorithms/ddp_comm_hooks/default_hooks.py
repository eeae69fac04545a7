"""Hooks that average a bucket, perhaps rounded to 16 bits. Their state is a process group, or None for the world."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ....core import dtypes
from ....core.tensor import Tensor
from ....futures import Future
from ...collectives import all_reduce
from ...grad_bucket import GradBucket, Hook
from ...groups import Group, own


def allreduce_hook(process_group: Group, bucket: GradBucket) -> Future[Tensor]:
    """The mean of the ranks' gradients, which is what DDP gives with no hook."""
    group = own(process_group)
    work = all_reduce(bucket.buffer().div_(group.size()), group=group, async_op=True)
    assert work is not None
    return work.get_future().then(lambda summed: summed.value()[0])


def _rounding(dtype: dtypes.dtype) -> Callable[[Hook], Hook]:
    def wrapper(hook: Hook) -> Hook:
        """A hook that gives `hook` the gradients rounded to 16 bits, and widens its result again."""

        def rounded(state: Any, bucket: GradBucket) -> Future[Tensor]:
            wide = bucket.buffer()
            if wide.is_complex():
                raise TypeError(f"complex gradients cannot be compressed to {dtype}")
            bucket.set_buffer(wide.to(dtype))
            return hook(state, bucket).then(lambda narrow: wide.copy_(narrow.value()))

        return rounded

    return wrapper


fp16_compress_wrapper, bf16_compress_wrapper = _rounding(dtypes.float16), _rounding(dtypes.bfloat16)
fp16_compress_hook, bf16_compress_hook = fp16_compress_wrapper(allreduce_hook), bf16_compress_wrapper(allreduce_hook)
