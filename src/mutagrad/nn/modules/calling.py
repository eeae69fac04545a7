"""Calling a module, and the hooks around the call: its own, and those on all modules."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from ...core.hooks import Hooks, RemovableHandle
from ...core.lines import warn
from .backward_hooks import BackwardHook, hook_last_node

Hook = Callable[..., Any]

# A table whose name goes on from another's marks those of its hooks that were registered with that option.
CALL_TABLES = (
    "_forward_pre_hooks",
    "_forward_pre_hooks_with_kwargs",
    "_forward_hooks",
    "_forward_hooks_with_kwargs",
    "_forward_hooks_always_called",
    "_backward_pre_hooks",
    "_backward_hooks",
)


class _HookTables:
    """The hooks of one module, or those for all."""

    _forward_pre_hooks: Hooks
    _forward_pre_hooks_with_kwargs: OrderedDict[int, bool]
    _forward_hooks: Hooks
    _forward_hooks_with_kwargs: OrderedDict[int, bool]
    _forward_hooks_always_called: OrderedDict[int, bool]
    _backward_pre_hooks: Hooks
    _backward_hooks: Hooks
    _is_full_backward_hook: bool | None = None

    def _add_hook(self, table: str, hook: Hook, prepend: bool = False, **flags: bool) -> RemovableHandle:
        hooks, marks = getattr(self, table), [getattr(self, f"{table}_{flag}") for flag, on in flags.items() if on]
        if self is _EVERY_MODULE:
            marks.append(_GLOBAL_IDS)
        elif table.startswith("_backward"):
            self._rare_hooks: Any = True
        handle = RemovableHandle(hooks, *marks)
        hooks[handle.id] = hook
        hooks.move_to_end(handle.id, last=not prepend)
        for mark in marks:
            mark[handle.id] = True
        return handle

    def _add_backward_hook(self, hook: Hook, full: bool, prepend: bool = False) -> RemovableHandle:
        if self._backward_hooks and self._is_full_backward_hook != full:
            raise RuntimeError("Cannot use both regular backward hooks and full backward hooks. Use only one kind.")
        self._is_full_backward_hook = full
        return self._add_hook("_backward_hooks", hook, prepend)


_EVERY_MODULE = _HookTables()
vars(_EVERY_MODULE).update({table: OrderedDict() for table in CALL_TABLES})
_GLOBAL_IDS: OrderedDict[int, bool] = OrderedDict()


class Hooked(_HookTables):
    """The part of `Module` that calls `forward`."""

    forward: Callable[..., Any]
    # One test for all the rare kinds: true while there are global hooks, and on a module that got a backward hook.
    _rare_hooks: Any

    def _note_rare_hooks(self) -> None:
        vars(self)["_rare_hooks"] = bool(self._backward_hooks or self._backward_pre_hooks) or _GLOBAL_IDS

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._forward_hooks or self._forward_pre_hooks or self._rare_hooks:
            return self._call_with_hooks(args, kwargs)
        return self.forward(*args, **kwargs)

    def _hooks_in(self, table: str) -> list[tuple[Any, int, Hook]]:
        """The global hooks and then its own, each with its owner and key. A hook may then remove itself."""
        return [(owner, key, hook) for owner in (_EVERY_MODULE, self) for key, hook in getattr(owner, table).items()]

    def _backward_hooks_of(self, full: bool) -> list[Hook]:
        return [hook for owner, _, hook in self._hooks_in("_backward_hooks") if owner._is_full_backward_hook == full]

    def _call_with_hooks(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        result, done, backward = None, set(), None
        if self._rare_hooks:
            hooks, pre_hooks = (
                self._backward_hooks_of(True),
                [hook for *_, hook in self._hooks_in("_backward_pre_hooks")],
            )
            backward = BackwardHook(self, hooks, pre_hooks) if hooks or pre_hooks else None

        def after(owner: _HookTables, key: int, hook: Hook) -> Any:
            done.add(key)
            changed = hook(self, args, *[kwargs] * (key in owner._forward_hooks_with_kwargs), result)
            return result if changed is None else changed

        try:
            for owner, key, hook in self._hooks_in("_forward_pre_hooks"):
                if key not in owner._forward_pre_hooks_with_kwargs:
                    if (changed := hook(self, args)) is not None:
                        args = changed if isinstance(changed, tuple) else (changed,)
                elif (changed := hook(self, args, kwargs)) is not None:
                    if not (isinstance(changed, tuple) and len(changed) == 2):
                        raise RuntimeError("forward pre-hook must return None or a tuple of (new_args, new_kwargs)")
                    args, kwargs = changed
            args = backward.on_inputs(args) if backward else args
            result = self.forward(*args, **kwargs)
            for entry in self._hooks_in("_forward_hooks"):
                result = after(*entry)
        except Exception:
            for owner, key, hook in self._hooks_in("_forward_hooks"):
                if key in owner._forward_hooks_always_called and key not in done:
                    try:
                        result = after(owner, key, hook)
                    except Exception as error:
                        warn(f"a forward hook with always_call=True raised an exception that was silenced: {error}")
            raise
        result = backward.on_result(result) if backward else result
        if self._rare_hooks and (hooks := self._backward_hooks_of(False)):
            hook_last_node(self, hooks, result)
        return result

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Call `hook(module, args)` before each `forward`. It may return other arguments.

        With `with_kwargs` it is `hook(module, args, kwargs)`, and may return a pair of both.
        """
        return self._add_hook("_forward_pre_hooks", hook, prepend, with_kwargs=with_kwargs)

    def register_forward_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False, always_call: bool = False
    ) -> RemovableHandle:
        """Call `hook(module, args, output)` after each `forward`. It may return another output.

        With `with_kwargs` it is `hook(module, args, kwargs, output)`. With `always_call` it runs after an error too.
        """
        return self._add_hook("_forward_hooks", hook, prepend, with_kwargs=with_kwargs, always_called=always_call)

    def register_full_backward_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, grad_output)` when backward reaches the outputs. It may return another `grad_output`."""
        return self._add_hook("_backward_pre_hooks", hook, prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Call `hook(module, grad_input, grad_output)` when backward has been through the module.

        It may return another `grad_input`. Both are of the values as they were passed, whatever was written later.
        """
        return self._add_backward_hook(hook, True, prepend)

    def register_backward_hook(self, hook: Hook) -> RemovableHandle:
        """The deprecated form of `register_full_backward_hook`, which gets the gradients of the last op alone."""
        return self._add_backward_hook(hook, False)


def register_module_forward_pre_hook(hook: Hook) -> RemovableHandle:
    """`Module.register_forward_pre_hook` for all modules. Global hooks run before a module's own."""
    return _EVERY_MODULE._add_hook("_forward_pre_hooks", hook)


def register_module_forward_hook(
    hook: Hook, *, with_kwargs: bool = False, always_call: bool = False
) -> RemovableHandle:
    """`Module.register_forward_hook` for all modules."""
    return _EVERY_MODULE._add_hook("_forward_hooks", hook, with_kwargs=with_kwargs, always_called=always_call)


def register_module_full_backward_pre_hook(hook: Hook) -> RemovableHandle:
    """`Module.register_full_backward_pre_hook` for all modules."""
    return _EVERY_MODULE._add_hook("_backward_pre_hooks", hook)


def register_module_full_backward_hook(hook: Hook) -> RemovableHandle:
    """`Module.register_full_backward_hook` for all modules."""
    return _EVERY_MODULE._add_backward_hook(hook, True)


def register_module_backward_hook(hook: Hook) -> RemovableHandle:
    """`Module.register_backward_hook` for all modules."""
    return _EVERY_MODULE._add_backward_hook(hook, False)
