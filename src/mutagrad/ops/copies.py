"""The view ops without sharing: `*_copy` reads a view, and `*_scatter` writes to a view of a copy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..core import geometry
from ..core.devices import memory_format
from ..core.registry import function, function_and_method, named
from ..core.shapes import wrap_dim
from ..core.tensor import Tensor, check_tensor, storage_of
from .slices import ALL

_VIEWS = (
    "as_strided", "detach", "diagonal", "expand", "narrow", "permute", "select", "split", "split_with_sizes",
    "squeeze", "t", "transpose", "unbind", "unfold", "unsqueeze", "view",
)  # fmt: skip


def _sliced(input: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1) -> Tensor:
    if step <= 0:
        raise RuntimeError("slice step must be positive")
    return input[(ALL,) * wrap_dim(dim, input.ndim) + (slice(start, end, step),)]


def _fresh(view: Tensor) -> Tensor:
    return view.clone(memory_format=memory_format.contiguous_format)


def _declare_copy(name: str, view: Callable[..., Any] | None = None) -> None:
    def copy(input: Tensor, *args: Any, **keywords: Any) -> Any:
        shown = view(input, *args, **keywords) if view else getattr(input, name)(*args, **keywords)
        return tuple(map(_fresh, shown)) if isinstance(shown, tuple) else _fresh(shown)

    publish = function_and_method if name == "narrow" else function
    publish(out=True)(named(copy, f"{name}_copy", f"A contiguous copy of the view that `{name}` gives."))


for _name in _VIEWS:
    _declare_copy(_name)
_declare_copy("alias", lambda input: input)
_declare_copy("slice", _sliced)


def _store(view: Tensor, src: Tensor) -> None:
    check_tensor(src, "scatter", "src")
    if src.shape != view.shape:
        raise RuntimeError(
            f"expected src to have a size equal to the slice of self. src size = {list(src.shape)}, "
            f"slice size = {list(view.shape)}"
        )
    view.copy_(src)


@function_and_method()
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    """A copy with `src` where `select` would read."""
    result = input.clone()
    _store(result.select(dim, index), src)
    return result


@function_and_method(out=True)
def slice_scatter(
    input: Tensor, src: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Tensor:
    """A copy with `src` in a slice of a dimension."""
    result = input.clone()
    _store(_sliced(result, dim, start, end, step), src)
    return result


@function_and_method()
def diagonal_scatter(input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A copy with `src` where `diagonal` would read."""
    result = input.clone()
    _store(result.diagonal(offset, dim1, dim2), src)
    return result


@function_and_method()
def as_strided_scatter(
    input: Tensor, src: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None
) -> Tensor:
    """A copy with `src` where `as_strided` would read."""
    if geometry.overlaps_itself(input._array):
        input = _fresh(input)
    memory = input.new_zeros(geometry.span(storage_of(input).block) // input.element_size())
    result = memory.as_strided(input.shape, input.stride(), input.storage_offset()).copy_(input)
    _store(memory.as_strided(size, stride, input.storage_offset() if storage_offset is None else storage_offset), src)
    return result.clone()
