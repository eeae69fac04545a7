"""What autograd says when it refuses: PyTorch's key phrase, the user's lines, and the fix."""

from __future__ import annotations

import numpy as np

from . import dtypes
from .lines import Line, cite, first_time, user_line, warn
from .node import Freed, Node
from .shapes import Shape
from .state import call_user
from .storage import Saved, Write
from .tensor import Tensor

AT_THE_WRITE = "It takes effect at the write, so it has to be active there, not at backward."


def _label(shape: Shape, dtype: np.dtype, tensor: Tensor | None = None) -> str:
    return f"[torch.{dtypes.title(dtype)}Tensor {list(shape)}]"


def describe(tensor: Tensor) -> str:
    return _label(tensor._array.shape, tensor._array.dtype, tensor)


def op_name(node: Node) -> str:
    """`Sqrt` for SqrtBackward0."""
    name = type(node._public()[0]).__name__
    return name.rstrip("0123456789").removesuffix("Backward")


def _describe_saved(saved: Saved, edge: Node | None) -> str:
    owner = saved.counter.parameter()
    if saved.memory is not None:
        return _label(saved.memory.shape, saved.memory.dtype, owner)
    return "a tensor" if edge is None else _label(edge._out_shape, edge._out_dtype, owner)


def _cite_write(label: str, write: Write) -> str:
    return cite(label, write.line) + cite("through the view made at", write.view_line)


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
            f"{message}\nA parameter was updated after the forward pass used it."
            + cite(f"used by {op_name(node)} at", node._line)
            + _cite_write("updated at", write)
            + "\nFix: call backward before the update, or run the forward pass again after it. If a state is "
            "carried between steps, detach() it. To differentiate with the old value on purpose, make the "
            f"update under mutagrad.allow_stale_parameters(). {AT_THE_WRITE}"
        )
    return RuntimeError(
        message
        + cite(f"saved by {op_name(node)} at", node._line)
        + _cite_write("written at", write)
        + "\nFix: write to a clone(), or use the out-of-place op. PyTorch refuses this, and so does "
        f"mutagrad.strict(); without it the gradient is right. {AT_THE_WRITE}"
    )


def warn_unseen(saved: Saved, write: Write | None, node: Node, edge: Node | None) -> None:
    """Backward is about to use an old value where PyTorch would silently use the new one."""
    if first_time(node._line, write and write.line):
        call_user(
            warn,
            f"{_describe_saved(saved, edge)} was changed after it was saved for backward. mutagrad uses the "
            "old value, which the forward pass saw; PyTorch would use the new one."
            + cite(f"saved by {op_name(node)} at", node._line)
            + (_cite_write("written at", write) if write else "\n  written through a NumPy array"),
        )


def second_time(node: Node, freed: Freed, what: str = "The values saved") -> RuntimeError:
    return RuntimeError(
        "Trying to backward through the graph a second time (or directly access saved tensors after they "
        f"have already been freed). {what} by {op_name(node)} went with an earlier backward."
        + cite("saved at", node._line)
        + cite("freed by the backward at", freed.line)
        + "\nFix: if a tensor is carried from one step to the next, such as a hidden state, detach() it. "
        "To run backward twice on one graph, pass retain_graph=True the first time."
    )


def refused_write(reason: str, target: Tensor, fix: str, **made: Line | None) -> RuntimeError:
    """`made` gives the lines where the things involved, such as `view=` and `leaf=`, were made."""
    return RuntimeError(
        f"{reason} The target is {describe(target)}."
        + cite("written at", user_line())
        + "".join(cite(f"{thing} made at", line) for thing, line in made.items())
        + f"\nFix: {fix}"
    )


def outdated_view(reason: str, view: Tensor, made: Line, write: Write | None, fix: str) -> RuntimeError:
    return RuntimeError(
        f"{reason} The view is {describe(view)}."
        + cite("view made at", made)
        + cite("written at", write and write.line)
        + cite("used at", user_line())
        + f"\nFix: {fix}"
    )
