"""What autograd says when it refuses: PyTorch's key phrase, the user's lines, and the fix."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from . import dtypes
from .audit import noted
from .lines import Line, cite, first_time, locate, place, user_line, warn
from .node import Fork, Freed, Node
from .shapes import Shape
from .state import State, call_user
from .storage import Saved, Write
from .tensor import Tensor, view_lines

AT_THE_WRITE = "It takes effect at the write, so it has to be active there, not at backward."


NAME_SOURCES: list[Callable[[], dict[int, str]]] = []  # `nn` adds one


def names() -> dict[int, str]:
    """The names that tensors have in models, by the tensor's id."""
    return {key: name for source in NAME_SOURCES for key, name in source().items()}


def name_of(tensor: Tensor | None) -> str | None:
    return None if tensor is None else names().get(id(tensor))


def _label(shape: Shape, dtype: np.dtype) -> str:
    return f"[torch.{dtypes.title(dtype)}Tensor {list(shape)}]"


def describe(tensor: Tensor) -> str:
    """Its type and shape, and its name in a model or that of its base."""
    label, name = _label(tensor._array.shape, tensor._array.dtype), name_of(tensor)
    if name is None and tensor._view is not None and name_of(tensor._view.base):
        return f"{label}, a view of {describe(tensor._view.base)}"
    return label if name is None else f"'{name}' {label}"


def op_name(node: Node) -> str:
    """`Sqrt` for SqrtBackward0."""
    name = type(node._public()[0]).__name__
    return name.rstrip("0123456789").removesuffix("Backwards").removesuffix("Backward")


def _describe_saved(saved: Saved, edge: Node | None) -> str:
    if saved.memory is not None:
        return _label(saved.memory.shape, saved.memory.dtype)
    return "a tensor" if edge is None else _label(edge._out_shape, edge._out_dtype)


def _parameter(saved: Saved) -> str:
    leaf = saved.counter.parameter()
    return "a parameter" if leaf is None else f"the parameter {describe(leaf)}"


def _parameters_of(node: Node) -> str:
    """The named parameters that a node took directly, or through one view such as `weight.t()`."""
    edges = [edge._edges[0] if hasattr(edge, "_path") else edge for edge in node._edges if edge is not None]
    leaves = [getattr(edge, "variable", None) for edge in edges if edge is not None and not edge._edges]
    named = [describe(leaf) for leaf in leaves if leaf is not None and name_of(leaf)]
    return f", with {' and '.join(named)}" if named else ""


def _cite_views(label: str, lines: Sequence[Line], beside: Line | None) -> str:
    """Each line of a chain of views once. One that is cited `beside` anyway, as in `v[0] = 1`, is left out."""
    places = {locate(line): line for line in lines}
    if len(places) > 1 and beside is not None:
        places.pop(locate(beside), None)
    return "".join(cite(label, line) for line in places.values())


def _cite_write(label: str, write: Write) -> str:
    return cite(label, write.line) + _cite_views("through the view made at", write.view_lines, write.line)


def _saved_by(node: Node) -> str:
    return f"that {op_name(node)} saved for backward at {place(node._line)}"


def note_overwrite(write: Write, node: Node) -> bool:
    """In an audit, note what `overwritten` would raise. False outside one."""
    if write.stale:
        return noted("refused", f"it updates a parameter {_saved_by(node)}; mutagrad refuses this too", write.line)
    return noted("refused", f"it writes to a tensor {_saved_by(node)}", write.line)


def overwritten(saved: Saved, write: Write, node: Node, edge: Node | None) -> RuntimeError:
    source = edge is not None and edge._edges and edge._public()
    origin = f", which is output {source[1]} of {op_name(edge)}," if edge and source else ""
    message = (
        "one of the variables needed for gradient computation has been modified by an inplace operation: "
        f"{_describe_saved(saved, edge)}{origin} is at version {saved.counter.version}; "
        f"expected version {saved.version} instead."
    )
    if write.stale:
        return RuntimeError(
            f"{message}\nIt is {_parameter(saved)}, which was updated after the forward pass used it."
            + cite(f"used by {op_name(node)} at", node._line)
            + _cite_write("updated at", write)
            + "\nFix: call backward before the update, or run the forward pass again after it.\nIf a state is "
            "carried between steps, detach() it.\nTo use the old value on purpose, make the "
            f"update under mutagrad.allow_stale_parameters().\n{AT_THE_WRITE}"
        )
    name = name_of(saved.tensor())
    return RuntimeError(
        (f"{message} It is '{name}'." if name else message)
        + cite(f"saved by {op_name(node)} at", node._line)
        + _cite_write("written at", write)
        + "\nFix: write to a clone(), or use the out-of-place op.\nPyTorch refuses this, and so does "
        f"mutagrad.strict(); without it the gradient is right.\n{AT_THE_WRITE}"
    )


def warn_unseen(saved: Saved, write: Write | None, node: Node, edge: Node | None) -> None:
    """Backward is about to use an old value where PyTorch would silently use the new one."""
    if State.faults is not None:
        changed = f"it changes a value {_saved_by(node)}" if write else "NumPy later changes a value that it saves"
        noted("wrong", changed, write.line if write else node._line)
    elif first_time(node._line, write and write.line):
        subject = (
            f"The value of {_parameter(saved)}"
            if saved.counter.parameter() is not None
            else _describe_saved(saved, edge)
        )
        call_user(
            warn,
            f"{subject} was changed after it was saved for backward. mutagrad uses the "
            "old value, which the forward pass saw; PyTorch would use the new one."
            + cite(f"saved by {op_name(node)} at", node._line)
            + (_cite_write("written at", write) if write else "\n  written through a NumPy array"),
        )


def second_time(node: Node, freed: Freed, what: str = "The values saved") -> RuntimeError:
    result = "" if isinstance(node, Fork) else f", which made {_label(node._out_shape, node._out_dtype)}"
    return RuntimeError(
        "Trying to backward through the graph a second time (or directly access saved tensors after they "
        f"have already been freed).\n{what} by {op_name(node)}{result}{_parameters_of(node)}, went with an "
        "earlier backward."
        + cite("saved at", node._line)
        + cite("freed by the backward at", freed.line)
        + "\nFix: if a tensor is carried from one step to the next, such as a hidden state, detach() it.\n"
        "To run backward twice on one graph, pass retain_graph=True the first time."
    )


def refused(reason: str, fix: str, **lines: Line | None) -> RuntimeError:
    """An error at the line that is running. `lines` are others involved, as `made_at=`."""
    cited = "".join(cite(label.replace("_", " "), line) for label, line in lines.items())
    return RuntimeError(f"{reason}{cite('at', user_line())}{cited}\nFix: {fix}")


def refused_write(reason: str, target: Tensor, fix: str, leaf: Line | None = None) -> RuntimeError:
    """`leaf` is the line where the leaf was made, if one is the cause."""
    return RuntimeError(
        f"{reason} The target is {describe(target)}."
        + cite("written at", user_line())
        + _cite_views("view made at", view_lines(target), user_line())
        + cite("leaf made at", leaf)
        + f"\nFix: {fix}"
    )


def outdated_view(reason: str, view: Tensor, write: Write | None, fix: str) -> RuntimeError:
    return RuntimeError(
        f"{reason} The view is {describe(view)}."
        + _cite_views("view made at", view_lines(view), user_line())
        + cite("written at", write.line if write else None)
        + cite("used at", user_line())
        + f"\nFix: {fix}"
    )
