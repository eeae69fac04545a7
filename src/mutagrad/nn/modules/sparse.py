"""The embedding layers."""

from __future__ import annotations

from typing import Any, Self

from ... import ops
from ...core.devices import DeviceLike
from ...core.dtypes import dtype as DType
from ...core.tensor import Tensor
from .. import init
from ..functional.lookups import embedding, embedding_bag, padding_row, refuse_sparse
from ..parameter import Parameter
from .layer import Layer


class _Table(Layer):
    """A layer whose `weight` has a row for each index. The row `padding_idx` starts as zeros."""

    def __init__(
        self, rows: int, columns: int, weight: Tensor | None, device: DeviceLike, dtype: DType | None, **settings: Any
    ) -> None:
        refuse_sparse(settings["sparse"])
        super().__init__(**settings | {"padding_idx": padding_row(settings["padding_idx"], rows)})
        self.num_embeddings, self.embedding_dim = rows, columns
        if weight is not None and weight.shape != (rows, columns):
            raise AssertionError("Shape of weight does not match num_embeddings and embedding_dim")
        self.weight = Parameter(
            ops.empty(rows, columns, device=device, dtype=dtype) if weight is None else weight, False
        )
        if weight is None:
            self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the table afresh from the standard normal distribution."""
        init.normal_(self.weight)
        if self.padding_idx is not None:
            self.weight.detach()[self.padding_idx] = 0

    def extra_repr(self) -> str:
        usual = {"padding_idx": None, "max_norm": None, "norm_type": 2, "scale_grad_by_freq": False}
        changed = [
            f"{name}={value!r}" for name in self._shown or () if (value := getattr(self, name)) != usual.get(name)
        ]
        return ", ".join([f"{self.num_embeddings}, {self.embedding_dim}", *changed])


def _table_shape(embeddings: Tensor) -> tuple[int, int]:
    if embeddings.ndim != 2:
        raise AssertionError("Embeddings parameter is expected to be 2-dimensional")
    return embeddings.size(0), embeddings.size(1)


class Embedding(_Table, function=embedding, shown=["padding_idx", "max_norm", "norm_type", "scale_grad_by_freq"]):
    """A table of vectors, looked up by index. The row `padding_idx` starts as zeros, and gets no gradient."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
        _weight: Tensor | None = None,
        _freeze: bool = False,
        device: DeviceLike = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__(
            num_embeddings, embedding_dim, _weight, device, dtype, padding_idx=padding_idx, max_norm=max_norm,
            norm_type=norm_type, scale_grad_by_freq=scale_grad_by_freq, sparse=sparse,
        )  # fmt: skip
        self.weight.requires_grad_(not _freeze)

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        padding_idx: int | None = None,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        sparse: bool = False,
    ) -> Self:
        """A layer on the memory of `embeddings`, which by default is not trained."""
        rows, columns = _table_shape(embeddings)
        return cls(rows, columns, padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse, embeddings, freeze)

    def forward(self, input: Tensor) -> Tensor:
        return embedding(input, self.weight, **self._arguments())


class EmbeddingBag(
    _Table, function=embedding_bag, shown=["max_norm", "norm_type", "scale_grad_by_freq", "mode", "padding_idx"]
):
    """A table of vectors that gives the "sum", "mean" or "max" of each bag of indices."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        _weight: Tensor | None = None,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        device: DeviceLike = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__(
            num_embeddings, embedding_dim, _weight, device, dtype, padding_idx=padding_idx, max_norm=max_norm,
            norm_type=norm_type, scale_grad_by_freq=scale_grad_by_freq, sparse=sparse, mode=mode,
            include_last_offset=include_last_offset,
        )  # fmt: skip
        self.weight.requires_grad_()

    @classmethod
    def from_pretrained(
        cls,
        embeddings: Tensor,
        freeze: bool = True,
        max_norm: float | None = None,
        norm_type: float = 2.0,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
    ) -> Self:
        """A layer on the memory of `embeddings`, which by default is not trained."""
        rows, columns = _table_shape(embeddings)
        settings = max_norm, norm_type, scale_grad_by_freq, mode, sparse, embeddings, include_last_offset, padding_idx
        return cls(rows, columns, *settings).requires_grad_(not freeze)

    def forward(self, input: Tensor, offsets: Tensor | None = None, per_sample_weights: Tensor | None = None) -> Tensor:
        return embedding_bag(input, self.weight, offsets, per_sample_weights=per_sample_weights, **self._arguments())
