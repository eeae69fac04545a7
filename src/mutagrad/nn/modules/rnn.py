"""Recurrent layers, and their single steps."""

from __future__ import annotations

import math
from numbers import Real
from typing import Any, ClassVar

from ... import ops
from ...core.devices import DeviceLike
from ...core.dtypes import dtype as DType
from ...core.lines import warn
from ...core.tensor import Tensor, check_tensor
from .. import init
from ..functional import recurrent
from ..functional.dropouts import dropout
from ..functional.recurrent import GATES, State, Weights
from ..parameter import Parameter
from ..utils.rnn import PackedSequence
from .module import Module

_RNN_MODES = {"tanh": "RNN_TANH", "relu": "RNN_RELU"}


class _Recurrent(Module):
    """What the layers and the cells share."""

    mode: str
    input_size: int
    hidden_size: int
    _shown: ClassVar[dict[str, Any]]  # the settings that the `repr` lists unless they have these values

    def _create_weights(
        self, suffix: str, gates: int, inputs: int, proj_size: int, device: DeviceLike, dtype: DType | None
    ) -> list[str]:
        rows = gates * self.hidden_size
        shapes = {"weight_ih": [rows, inputs], "weight_hh": [rows, proj_size or self.hidden_size]}
        if self.bias:
            shapes.update(bias_ih=[rows], bias_hh=[rows])
        if proj_size:
            shapes.update(weight_hr=[proj_size, self.hidden_size])
        for name, shape in shapes.items():
            setattr(self, name + suffix, Parameter(ops.empty(shape, device=device, dtype=dtype)))
        return [name + suffix for name in shapes]

    def _weights(self, suffix: str = "") -> Weights:
        # Read at each call, because parametrizations and `functional_call` replace them.
        return Weights._make([getattr(self, name + suffix, None) for name in Weights._fields])

    def reset_parameters(self) -> None:
        """Draw all parameters afresh, uniformly within `1 / sqrt(hidden_size)` of 0."""
        bound = 1 / math.sqrt(self.hidden_size) if self.hidden_size else 0
        for parameter in self.parameters():
            init.uniform_(parameter, -bound, bound)

    def _as_state(self, hx: Any) -> State:
        if self.mode == "LSTM" and len(hx) != 2:
            raise RuntimeError(f"{self._get_name()} expects two hidden states, (h, c), but got {len(hx)}")
        state = tuple(hx) if self.mode == "LSTM" else (hx,)
        for part in state:
            check_tensor(part, self._get_name(), "hx")
        return state

    def extra_repr(self) -> str:
        changed = [f"{name}={value}" for name, usual in self._shown.items() if (value := getattr(self, name)) != usual]
        return ", ".join([f"{self.input_size}, {self.hidden_size}", *changed])


class RNNBase(_Recurrent):
    """A stack of recurrent layers, over (step, batch, features), one sequence, or a `PackedSequence`.

    A call returns the last layer's output at every step, and the last state of every layer and direction.
    """

    num_layers: int
    batch_first: bool
    dropout: float
    bidirectional: bool
    proj_size: int
    _all_weights: list[list[str]]  # the names of the parameters of each layer and direction
    _shown: ClassVar = {
        "proj_size": 0, "num_layers": 1, "bias": True, "batch_first": False, "dropout": 0, "bidirectional": False,
    }  # fmt: skip

    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: DeviceLike = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__()
        if isinstance(dropout, bool) or not isinstance(dropout, Real) or not 0 <= dropout <= 1:
            raise ValueError(f"dropout should be a number in range [0, 1], but got {dropout!r}")
        self.mode, self.input_size, self.hidden_size, self.num_layers = mode, input_size, hidden_size, num_layers
        self.bias, self.batch_first, self.dropout = bias, batch_first, float(dropout)
        self.bidirectional, self.proj_size = bidirectional, proj_size
        self._check_settings()
        self._all_weights = []
        for layer in range(num_layers):
            inputs = (proj_size or hidden_size) * (2 if bidirectional else 1) if layer else input_size
            for suffix in self._suffixes(layer):
                self._all_weights.append(self._create_weights(suffix, GATES[mode], inputs, proj_size, device, dtype))
        self._flat_weights_names: list[str] = [name for names in self._all_weights for name in names]
        self.reset_parameters()

    def _check_settings(self) -> None:
        for name, kind in {"bias": bool, "batch_first": bool, "input_size": int, "hidden_size": int}.items():
            if not isinstance(value := getattr(self, name), kind):
                raise TypeError(f"{name} should be of type {kind.__name__}, got: {type(value).__name__}")
        for name in "input_size", "hidden_size", "num_layers":
            if getattr(self, name) <= 0:
                raise ValueError(f"{name} must be greater than zero")
        if self.mode not in GATES:
            raise ValueError(f"Unrecognized RNN mode: {self.mode}")
        if self.proj_size and self.mode != "LSTM":
            raise ValueError("proj_size argument is only supported for LSTM, not RNN or GRU")
        if self.proj_size < 0:
            raise ValueError("proj_size should be a positive integer or zero to disable projections")
        if self.proj_size >= self.hidden_size:
            raise ValueError("proj_size has to be smaller than hidden_size")
        if self.dropout and self.num_layers == 1:
            warn(
                "dropout option adds dropout after all but last recurrent layer, so non-zero dropout expects "
                f"num_layers greater than 1, but got dropout={self.dropout} and num_layers=1"
            )

    def _suffixes(self, layer: int) -> list[str]:
        return [f"_l{layer}", f"_l{layer}_reverse"] if self.bidirectional else [f"_l{layer}"]

    @property
    def all_weights(self) -> list[list[Parameter]]:
        """The parameters of each layer and direction."""
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    def flatten_parameters(self) -> None:
        """Do nothing, as PyTorch does on a CPU: only cuDNN wants the weights in one block."""

    def _check_input(self, input: Tensor, ranks: tuple[int, ...]) -> None:
        check_tensor(input, self._get_name())
        if input.ndim not in ranks:
            expected = " or ".join(f"{rank}D" for rank in ranks)
            raise ValueError(f"{self._get_name()}: Expected input to be {expected}, got {input.ndim}D instead")
        if input.size(-1) != self.input_size:
            raise RuntimeError(
                f"input.size(-1) must be equal to input_size. Expected {self.input_size}, got {input.size(-1)}"
            )

    def _initial_state(self, hx: Any, input: Tensor, batch: int, batched: bool) -> State:
        sizes = [self.proj_size or self.hidden_size, self.hidden_size][: 2 if self.mode == "LSTM" else 1]
        shapes = [(len(self._all_weights), batch, size) for size in sizes]
        if hx is None:
            return tuple(input.new_zeros(shape) for shape in shapes)
        state, rank = self._as_state(hx), 3 if batched else 2
        for position, (part, shape) in enumerate(zip(state, shapes)):
            if part.ndim != rank:
                raise RuntimeError(
                    f"For {'' if batched else 'un'}batched {rank}-D input, {'hx and cx' if state[1:] else 'hx'} "
                    f"should also be {rank}-D but got {part.ndim}-D tensor"
                )
            if part.shape != (expected := shape if batched else shape[::2]):
                which = f"[{position}]" if state[1:] else ""
                raise RuntimeError(f"Expected hidden{which} size {expected}, got {list(part.shape)}")
        return state if batched else tuple(part.unsqueeze(1) for part in state)

    def _run(self, rows: Tensor, batch_sizes: list[int], initial: State) -> tuple[Tensor, State]:
        ends: list[State] = []
        for layer in range(self.num_layers):
            rows, outputs = dropout(rows, self.dropout, self.training and layer > 0), []
            for direction, weights in enumerate(map(self._weights, self._suffixes(layer))):
                if rows.dtype is not (dtype := weights.weight_ih.dtype):
                    raise ValueError(f"RNN input dtype ({rows.dtype}) does not match weight dtype ({dtype}).")
                start = tuple(part[len(ends)] for part in initial)
                output, end = recurrent.run_layer(self.mode, rows, batch_sizes, start, weights, direction == 1)
                outputs.append(output)
                ends.append(end)
            rows = ops.cat(outputs, 1) if self.bidirectional else outputs[0]
        return rows, tuple(ops.stack(parts) for parts in zip(*ends))

    def _run_packed(self, input: PackedSequence, hx: Any) -> tuple[PackedSequence, State]:
        self._check_input(input.data, (2,))
        batch_sizes = input.batch_sizes.tolist()
        initial = self._initial_state(hx, input.data, batch_sizes[0], True)
        rows, state = self._run(input.data, batch_sizes, _reordered(initial, input.sorted_indices))
        return input._replace(data=rows), _reordered(state, input.unsorted_indices)

    def _run_padded(self, input: Tensor, hx: Any) -> tuple[Tensor, State]:
        self._check_input(input, (2, 3))
        batched = input.ndim == 3
        input = input.unsqueeze(1) if not batched else input.transpose(0, 1) if self.batch_first else input
        steps, batch, _ = input.shape
        if not steps:
            raise RuntimeError("Expected sequence length to be larger than 0 in RNN")
        rows, state = self._run(input.flatten(0, 1), [batch] * steps, self._initial_state(hx, input, batch, batched))
        if not batched:
            return rows, tuple(part.squeeze(1) for part in state)
        output = rows.view(steps, batch, rows.size(1))
        return output.transpose(0, 1) if self.batch_first else output, state

    def forward(self, input: Tensor | PackedSequence, hx: Any = None) -> tuple[Any, Any]:
        run: Any = self._run_packed if isinstance(input, PackedSequence) else self._run_padded
        output, state = run(input, hx)
        return output, state if self.mode == "LSTM" else state[0]


def _reordered(state: State, order: Tensor | None) -> State:
    return state if order is None else tuple(part.index_select(1, order) for part in state)


class RNN(RNNBase):
    """Elman's layers: `h = tanh(W_ih x + b_ih + W_hh h + b_hh)`, or the same with "relu"."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        if nonlinearity not in _RNN_MODES:
            raise ValueError(f"Unknown nonlinearity '{nonlinearity}'. Select from 'tanh' or 'relu'.")
        super().__init__(_RNN_MODES[nonlinearity], input_size, hidden_size, num_layers, *args, **kwargs)
        self.nonlinearity = nonlinearity


class LSTM(RNNBase):
    """Long short-term memory. Its state is a pair `(h, c)`, and its gates are input, forget, cell and output."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("LSTM", *args, **kwargs)


class GRU(RNNBase):
    """Gated recurrent units. Their gates are reset, update and new."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("GRU", *args, **kwargs)


class RNNCellBase(_Recurrent):
    """One step of a recurrent layer, on (batch, features) or (features,). A call returns the next state."""

    _shown: ClassVar = {"bias": True}

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool,
        num_chunks: int,
        device: DeviceLike = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__()
        self.input_size, self.hidden_size, self.bias = input_size, hidden_size, bias
        self._create_weights("", num_chunks, input_size, 0, device, dtype)
        for name in () if bias else ("bias_ih", "bias_hh"):
            self.register_parameter(name, None)
        self.reset_parameters()

    def _as_batch(self, tensor: Tensor, name: str) -> Tensor:
        if tensor.ndim not in (1, 2):
            raise ValueError(f"{self._get_name()}: Expected {name} to be 1D or 2D, got {tensor.ndim}D instead")
        return tensor if tensor.ndim == 2 else tensor.unsqueeze(0)

    def forward(self, input: Tensor, hx: Any = None) -> Any:
        mode, rows, weights = self.mode, self._as_batch(input, "input"), self._weights()
        batch, features = rows.shape
        if features != self.input_size:
            raise RuntimeError(f"input has inconsistent input_size: got {features} expected {self.input_size}")
        if hx is None:
            state = (rows.new_zeros(batch, self.hidden_size),) * (2 if mode == "LSTM" else 1)
        else:
            state = tuple(self._as_batch(part, "hidden") for part in self._as_state(hx))
        for at, (count, size) in enumerate([part._array.shape for part in state]):
            if count != batch:
                raise RuntimeError(f"Input batch size {batch} doesn't match hidden{at} batch size {count}")
            if size != self.hidden_size:
                raise RuntimeError(f"hidden{at} has inconsistent hidden_size: got {size}, expected {self.hidden_size}")
        state = recurrent.run_cell(mode, rows, state, weights)
        state = state if input.ndim == 2 else tuple(part.squeeze(0) for part in state)
        return state if mode == "LSTM" else state[0]


class RNNCell(RNNCellBase):
    """One step of an `RNN`."""

    _shown: ClassVar = {"bias": True, "nonlinearity": "tanh"}

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: DeviceLike = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 1, device, dtype)
        self.nonlinearity = nonlinearity

    @property
    def mode(self) -> str:  # type: ignore[override]
        if self.nonlinearity not in _RNN_MODES:
            raise RuntimeError(f"Unknown nonlinearity: {self.nonlinearity}")
        return _RNN_MODES[self.nonlinearity]


class _GatedCell(RNNCellBase):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: DeviceLike = None,
        dtype: DType | None = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, GATES[self.mode], device, dtype)


class LSTMCell(_GatedCell):
    """One step of an `LSTM`."""

    mode = "LSTM"


class GRUCell(_GatedCell):
    """One step of a `GRU`."""

    mode = "GRU"
