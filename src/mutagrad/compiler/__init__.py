"""`compile`: capture a step by running it, and replay it in one native call.

`capture` runs the step under a `recorder` of its ops and a `tracer` of its Python. `passes` and `assembly` turn the
`graph` into a native program. A `plan` holds that, its `guards`, and how to make its `results` and their `history`.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from ..backends import settings
from ..core.lines import warn
from ..nn import Module
from .marks import (
    CompileError,
    FallbackWarning,
    allow_in_graph,
    assume_constant_result,
    cudagraph_mark_step_begin,
    is_compiling,
    is_dynamo_compiling,
    is_exporting,
    set_stance,
)
from .marks import disable as disable
from .modules import OptimizedModule

_MODES = (None, "default", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs", "lite")
_EAGER_BACKENDS = ("eager", "aot_eager")


def compile(
    model: Callable[..., Any] | None = None,
    *,
    fullgraph: bool = False,
    dynamic: bool | None = None,
    backend: str = "inductor",
    mode: str | None = None,
    options: dict[str, Any] | None = None,
    name: str | None = None,
    disable: bool = False,
) -> Any:
    """A function or module that does what `model` does, in one native call once it has seen a call like it.

    With `fullgraph`, a call that would run eagerly raises `CompileError`. `dynamic`, `mode`, `options` and `name` are
    hints for PyTorch's compiler. With `disable`, or the backend "eager" or "aot_eager", nothing is compiled.
    """
    if mode not in _MODES:
        raise RuntimeError(f"Unrecognized mode={mode}, should be one of: {', '.join(filter(None, _MODES))}")
    if mode is not None and options is not None:
        raise RuntimeError("Either mode or options can be specified, but both can't be specified at the same time.")
    if backend not in ("inductor", *_EAGER_BACKENDS):
        raise RuntimeError(f"Invalid backend: {backend!r}. There is one compiler, which stands for 'inductor'.")
    if model is None:
        return partial(compile, fullgraph=fullgraph, backend=backend, disable=disable)
    if not callable(model):
        raise TypeError(f"compile() takes a function or a module, not {type(model).__name__}")
    if disable or isinstance(model, OptimizedModule):
        return model
    call = model if backend in _EAGER_BACKENDS else _compiled(model, fullgraph)
    return OptimizedModule(model, call if call is not model else model.__call__) if isinstance(model, Module) else call


def _compiled(function: Callable[..., Any], fullgraph: bool) -> Any:
    if settings.target() is None:
        message = "compile() needs native code, which is switched off or not available here."
        if fullgraph:
            raise CompileError(message)
        warn(f"{message} The function runs eagerly, with the same results.", FallbackWarning)
        return function
    from .function import Compiled

    return Compiled(getattr(function, "_compiled_function", function), fullgraph)


def reset() -> None:
    """Forget the plans of every compiled function."""
    for ref in getattr(sys.modules.get(f"{__name__}.function"), "EVERY", [])[:]:
        if (function := ref()) is not None:
            function.reset()


def list_backends(exclude_tags: Any = ("debug", "experimental")) -> list[str]:
    """The names that `backend` may have. The eager ones count as "debug"."""
    return ["inductor", *(() if "debug" in (exclude_tags or ()) else _EAGER_BACKENDS)]
