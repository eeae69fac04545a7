"""bfloat16 for the ops that know nothing of it: convert to float32, run the op, and round its results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from . import dtypes
from .tensor import Tensor
from .xp import TENSORS


def _is_bfloat16(value: Any) -> bool:
    return isinstance(value, Tensor) and value._array.dtype.kind == "V"


def is_among(args: Sequence[Any]) -> bool:
    return any(map(_is_bfloat16, args))


def in_float32(op: Callable[..., Any], args: Sequence[Any]) -> Any:
    """`op(*args)`. The conversions are recorded too, so the op's rules only ever see float32."""
    results = op(*[TENSORS.cast(arg, dtypes.FLOAT32) if _is_bfloat16(arg) else arg for arg in args])
    dtype = dtypes.common([arg._array for arg in args if isinstance(arg, Tensor)])
    if dtype.kind != "V":
        return results

    def rounded(result: Tensor) -> Tensor:
        return TENSORS.cast(result, dtype) if result._array.dtype == dtypes.FLOAT32 else result

    return tuple(map(rounded, results)) if type(results) is tuple else rounded(results)
