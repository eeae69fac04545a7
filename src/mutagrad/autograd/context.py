"""The `ctx` of a custom Function, which is also its node in the graph."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any, ClassVar

from ..core import errors
from ..core.gradients import Bundle, fit
from ..core.history import edge_of, is_parameter
from ..core.lines import cite
from ..core.node import Edges, Fork, Freed, Node, Output
from ..core.packing import RawSaved
from ..core.saving import hold, save_apart, unpack
from ..core.shapes import broadcasts_to
from ..core.state import call_user, thread
from ..core.storage import Saved
from ..core.targets import USE_NO_GRAD
from ..core.tensor import Tensor
from ..core.xp import TENSORS, Namespace
from .attributes import Attributes
from .hooks import from_user, to_user


class FunctionCtx(Fork):
    """What a custom Function's `forward` leaves for its `backward`.

    Tensors and arrays set as attributes are released once backward has run, unless the graph is retained.
    """

    _forward_cls: ClassVar[Any]
    needs_input_grad: tuple[bool, ...]
    _is_tensor_argument: list[bool]
    _outputs: list[Any]  # the shape and dtype of each, or None for what is not a tensor
    _output_edges: dict[int, weakref.ref[Output]]
    _kept_histories: list[Node | int | None]  # an edge, or a position among the outputs

    _to_save: Sequence[Tensor | None] = ()
    _marked_dirty: Sequence[Tensor] = ()
    _marked_non_differentiable: Sequence[Tensor] = ()
    _for_jvp: tuple[Tensor | None, ...] = ()
    _in_jvp = False
    _materializes = True
    _attributes: Attributes | None = None
    _FIELDS: ClassVar[frozenset[str]]  # the names above, which are not the user's

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keep tensors for `saved_tensors`, protected from later writes."""
        self._to_save = _tensors("save_for_backward", tensors)

    def save_for_forward(self, *tensors: Tensor | None) -> None:
        """Keep tensors for `jvp`, which reads them as `saved_tensors`."""
        self._for_jvp = _tensors("save_for_forward", tensors)

    def mark_dirty(self, *tensors: Tensor) -> None:
        """Declare the inputs that `forward` writes to. It must return them."""
        for tensor in _tensors("mark_dirty", tensors):
            if any(self._edges) and is_parameter(tensor):
                reason = "a leaf Variable that requires grad has been used in an in-place operation."
                raise errors.refused_write(reason, tensor, USE_NO_GRAD, leaf=tensor._meta.line)
        self._marked_dirty = tensors

    def mark_non_differentiable(self, *tensors: Tensor) -> None:
        """Declare the outputs that have no gradient."""
        self._marked_non_differentiable = _tensors("mark_non_differentiable", tensors)

    def set_materialize_grads(self, value: bool) -> None:
        """Whether `backward` gets zeros, the default, or None for an output that was not used."""
        self._materializes = value

    def release(self, *names: str) -> None:
        """In `backward`: drop these attributes now, unless the graph is retained and will need them again."""
        backward = thread.state.backward
        if backward is None or self._attributes is None:
            raise RuntimeError("ctx.release() is for use in backward, after the last use of an attribute")
        self._attributes.release(self, names, backward.freed)

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        """What `save_for_backward` was given, with the values that it had when `forward` returned."""
        if self._in_jvp:
            return self._for_jvp
        if type(self._kept) is Freed:
            raise errors.second_time(self, self._kept)
        return tuple([self._inspect(slot) for slot in range(len(self._kept))])

    @property
    def _raw_saved_tensors(self) -> tuple[RawSaved, ...]:
        return tuple(RawSaved(self, slot) for slot in range(len(self.saved_tensors)))

    def _holdings(self) -> list[tuple[str, Any]]:
        kept = () if type(self._kept) is Freed else self._kept
        entries = self._attributes.entries if self._attributes else {}
        return [
            *((f"saved_tensors[{slot}]", saved) for slot, saved in enumerate(kept) if saved is not None),
            *((f"ctx.{name}", entry) for name, entry in entries.items() if entry.is_held()),
        ]

    def _inspect(self, slot: int) -> Tensor | None:
        saved = self._kept[slot]
        return saved and self._unpack_value(saved, self._kept_histories[slot])

    def _unpack_value(self, saved: Any, history: Node | int | None) -> Tensor:
        if isinstance(history, int):
            return unpack(saved, self, self._result_edge(history), is_input=False)
        return unpack(saved, self, history)

    def _history_of(self, tensor: Tensor, outputs: Sequence[Any]) -> Node | int | None:
        # The edge of an output leads here, so holding it would be a cycle.
        own = (position for position in self._output_edges if outputs[position] is tensor)
        position = next(own, None)
        return edge_of(tensor) if position is None else position

    def _save_value(self, tensor: Tensor, history: Node | int | None, checked: bool) -> Saved:
        saved = save_apart(tensor, checked)
        return saved if isinstance(history, int) else hold(saved, tensor)

    def _own_edge(self, position: int) -> Output:
        ref = self._output_edges.get(position)
        edge = ref() if ref else None
        if edge is None:
            edge = Output(self, position, *self._outputs[position])
            self._output_edges[position] = weakref.ref(edge)
        return edge

    def _keep_for_backward(self, outputs: Sequence[Any]) -> None:
        """`forward` has returned: turn what it left here into saved values."""
        packer = thread.state.packer
        self._kept, self._kept_histories = [], []
        for tensor in self._to_save:
            history = None if tensor is None else self._history_of(tensor, outputs)
            self._kept_histories.append(history)
            if tensor is None:
                self._kept.append(None)
            else:
                self._kept.append(packer(tensor) if packer else self._save_value(tensor, history, True))
        self._to_save = self._marked_dirty = self._marked_non_differentiable = ()
        self._attributes = Attributes(self, outputs)

    def __getattr__(self, name: str) -> Any:
        if self._attributes is None or name not in self._attributes.entries:
            return object.__getattribute__(self, name)  # raises the usual error
        return self._attributes.read(self, name)

    def __delattr__(self, name: str) -> None:
        if self._attributes is None or not self._attributes.delete(name) or name in vars(self):
            object.__delattr__(self, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(self._attributes.entries if self._attributes else ())]

    def _backward(self, xp: Namespace, grad: Any, edges: Edges) -> Sequence[Any]:
        if type(grad) is not Bundle:  # from the CopySlices around a dirty view
            grad = Bundle.fromkeys(self._output_edges, grad)
        given = [to_user(xp, grad.get(position)) for position in range(len(self._outputs))]
        for position, form in enumerate(self._outputs):
            if given[position] is None and form is not None and self._materializes:
                given[position] = TENSORS.zeros(*form)
        grad.clear()
        assert self._attributes is not None
        with self._attributes.in_backward(self):
            returned = call_user(self._forward_cls._backward_method(), self, *given)
        tensors = self._checked(returned if isinstance(returned, tuple) else (returned,))
        return [
            None if edge is None or tensor is None else fit(xp, from_user(xp, tensor), edge)
            for edge, tensor in zip(edges, tensors)
        ]

    def _checked(self, returned: tuple[Any, ...]) -> list[Tensor | None]:
        """The gradients that belong to tensor arguments, once each is known to fit."""
        name, count = type(self).__name__, len(self._is_tensor_argument)

        def at_call(message: str) -> str:
            return message + cite("called at", self._line)

        if len(returned) < count or any(extra is not None for extra in returned[count:]):
            problem = f"an incorrect number of gradients (expected {count}, got {len(returned)})"
            raise RuntimeError(at_call(f"function {name} returned {problem}"))
        tensors = []
        for position, (grad, is_tensor) in enumerate(zip(returned, self._is_tensor_argument)):
            if not is_tensor and grad is not None:
                problem = f"at position {position + 1}, but the corresponding forward input was not a Variable"
                raise RuntimeError(at_call(f"function {name} returned a gradient different than None {problem}"))
            if grad is not None and not isinstance(grad, Tensor):
                raise TypeError(at_call(f"expected Variable or None (got {type(grad).__name__}) from {name}"))
            if is_tensor:
                tensors.append(grad)
        for index, (grad, edge) in enumerate(zip(tensors, self._edges)):
            if grad is not None and edge is not None and not broadcasts_to(edge._out_shape, grad._array.shape):
                problem = f"got {list(grad.shape)} but expected shape compatible with {list(edge._out_shape)}"
                raise RuntimeError(
                    at_call(f"Function {name} returned an invalid gradient at index {index} - {problem}")
                )
        return tensors


FunctionCtx._FIELDS = frozenset(FunctionCtx.__annotations__)


def _tensors(function: str, values: tuple[Any, ...]) -> tuple[Any, ...]:
    for position, value in enumerate(values):
        if not isinstance(value, Tensor) and (value is not None or function.startswith("mark")):
            raise TypeError(
                f"{function} can only save variables, but argument {position} is of type {type(value).__name__}"
            )
    return values
