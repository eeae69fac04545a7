"""A module's state as a flat dictionary, and back."""

from __future__ import annotations

import contextlib
import copy
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from ...autograd.grad_mode import no_grad
from ...core.foreign import refuse_pytorchs
from ...core.hooks import Hooks, RemovableHandle, register
from ...core.tensor import Tensor
from ..parameter import Parameter, is_lazy
from .members import Members

EXTRA_STATE = "_extra_state"


class _IncompatibleKeys(NamedTuple):
    """What `load_state_dict` did not find, and what it found no place for."""

    missing_keys: list[str]
    unexpected_keys: list[str]

    def __repr__(self) -> str:
        if not (self.missing_keys or self.unexpected_keys):
            return "<All keys matched successfully>"
        return f"_IncompatibleKeys(missing_keys={self.missing_keys}, unexpected_keys={self.unexpected_keys})"


def _without_module(hook: Callable[..., Any], module: Any, *args: Any) -> Any:
    return hook(*args)


def _in_place_only(hook: Callable[..., Any], *args: Any) -> None:
    if hook(*args) is not None:
        raise RuntimeError("state_dict post-hook must return None")


class Stateful(Members):
    """The part of `Module` that saves and loads."""

    _version = 1  # saved with the state, so that `_load_from_state_dict` can convert an older layout
    _state_dict_pre_hooks: Hooks
    _state_dict_hooks: Hooks
    _load_state_dict_pre_hooks: Hooks
    _load_state_dict_post_hooks: Hooks

    def register_state_dict_pre_hook(self, hook: Callable[..., None]) -> RemovableHandle:
        """Call `hook(module, prefix, keep_vars)` before this module's state is collected."""
        return register(self._state_dict_pre_hooks, hook)

    def register_state_dict_post_hook(self, hook: Callable[..., None]) -> RemovableHandle:
        """Call `hook(module, state_dict, prefix, local_metadata)` afterwards. It may edit the dictionary."""
        return self._register_state_dict_hook(partial(_in_place_only, hook))

    def _register_state_dict_hook(self, hook: Callable[..., Any]) -> RemovableHandle:
        return register(self._state_dict_hooks, hook)

    def register_load_state_dict_pre_hook(self, hook: Callable[..., None]) -> RemovableHandle:
        """Call `hook(module, *arguments)` with the arguments of `_load_from_state_dict`, before it loads."""
        return register(self._load_state_dict_pre_hooks, hook)

    def _register_load_state_dict_pre_hook(
        self, hook: Callable[..., None], with_module: bool = False
    ) -> RemovableHandle:
        return self.register_load_state_dict_pre_hook(hook if with_module else partial(_without_module, hook))

    def register_load_state_dict_post_hook(self, hook: Callable[..., None]) -> RemovableHandle:
        """Call `hook(module, incompatible_keys)` once this module has loaded. It may edit the two lists."""
        return register(self._load_state_dict_post_hooks, hook)

    def get_extra_state(self) -> Any:
        """Override this and `set_extra_state` to keep something other than tensors in the `state_dict`."""
        raise RuntimeError(f"{type(self).__name__} does not define get_extra_state()")

    def set_extra_state(self, state: Any) -> None:
        """Take back what `get_extra_state` gave."""
        raise RuntimeError(f"{type(self).__name__} does not define set_extra_state()")

    def _overrides(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Stateful, method)

    def _persistent_tensors(self) -> dict[str, Tensor]:
        members = self._parameters | self._buffers
        return {k: v for k, v in members.items() if v is not None and k not in self._non_persistent_buffers_set}

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        """Add this module's own state, without that of its submodules."""
        for name, tensor in self._persistent_tensors().items():
            destination[prefix + name] = tensor if keep_vars or is_lazy(tensor) else tensor.detach()
        if self._overrides("get_extra_state"):
            destination[prefix + EXTRA_STATE] = self.get_extra_state()

    def state_dict(self, destination: Any = None, prefix: str = "", keep_vars: bool = False) -> dict[str, Any]:
        """All parameters and persistent buffers by dotted path. They share the module's memory."""
        if destination is None:
            destination = OrderedDict()
            vars(destination)["_metadata"] = OrderedDict()
        metadata = {"version": self._version}
        getattr(destination, "_metadata", {})[prefix[:-1]] = metadata
        for hook in self._state_dict_pre_hooks.values():
            hook(self, prefix, keep_vars)
        self._save_to_state_dict(destination, prefix, keep_vars)
        for name, module in self._modules.items():
            if module is not None:
                module.state_dict(destination=destination, prefix=f"{prefix}{name}.", keep_vars=keep_vars)
        for hook in self._state_dict_hooks.values():
            if (replaced := hook(self, destination, prefix, metadata)) is not None:
                destination = replaced
        return destination

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        """Load this module's own state, without that of its submodules, and add any problems to the lists."""
        for hook in self._load_state_dict_pre_hooks.values():
            hook(self, state_dict, prefix, local_metadata, strict, missing_keys, unexpected_keys, error_msgs)
        names = [*self._persistent_tensors(), *[EXTRA_STATE] * self._overrides("set_extra_state")]
        assign = local_metadata.get("assign_to_params_buffers", False)
        for name in names:
            key = prefix + name
            if key not in state_dict:
                missing_keys.extend([key] * strict)
            elif name == EXTRA_STATE:
                self.set_extra_state(state_dict[key])
            elif problem := self._load_tensor(name, key, state_dict[key], assign):
                error_msgs.append(problem)
        for key in state_dict if strict else ():
            name, dot, _ = key.removeprefix(prefix).partition(".")
            if key.startswith(prefix) and name not in (self._modules if dot else names):
                unexpected_keys.append(key)

    @no_grad()
    def _load_tensor(self, name: str, key: str, value: Any, assign: bool) -> str | None:
        """Load one parameter or buffer, or say why not."""
        own = (self._parameters if name in self._parameters else self._buffers)[name]
        copying = f'While copying the parameter named "{key}",'
        if not isinstance(value, Tensor):
            refuse_pytorchs(value)
            return f"{copying} expected torch.Tensor or Tensor-like object from checkpoint but received {type(value)}"
        if is_lazy(own) and is_lazy(value):
            return None
        if own.shape == () and value.shape == (1,):  # old checkpoints have no 0-d tensors
            value = value[0]
        if value.shape != own.shape:
            return (
                f"size mismatch for {key}: copying a param with shape {value.shape} from checkpoint, "
                f"the shape in current model is {own.shape}."
            )
        try:
            if not assign:
                own.copy_(value)
            elif isinstance(own, Parameter):
                parameter = value if isinstance(value, Parameter) else Parameter(value, False)
                setattr(self, name, parameter.requires_grad_(own.requires_grad))
            else:
                setattr(self, name, value)
        except RuntimeError as error:
            return f"{copying} an exception occurred: {error}"
        return None

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> _IncompatibleKeys:
        """Copy the values of a `state_dict` into this module, or with `assign` take over its tensors.

        With `strict`, the keys must match exactly. After an error, the module has the values it had before.
        """
        if not isinstance(state_dict, Mapping):
            raise TypeError(f"Expected state_dict to be dict-like, got {type(state_dict)}.")
        keys, problems = _IncompatibleKeys([], []), list[str]()
        metadata = getattr(state_dict, "_metadata", None) or {}
        with _undone_on_error(self):
            _load(self, OrderedDict(state_dict), "", metadata, assign, keys, problems)
            for kind, names in zip(("Unexpected", "Missing"), keys[::-1]):
                if strict and names:
                    quoted = ", ".join(f'"{name}"' for name in names)
                    problems.insert(0, f"{kind} key(s) in state_dict: {quoted}. ")
            if problems:
                raise RuntimeError(
                    "\n\t".join([f"Error(s) in loading state_dict for {type(self).__name__}:", *problems])
                )
        return keys


def _load(
    module: Stateful,
    state: dict[str, Any],
    prefix: str,
    metadata: Mapping[str, Any],
    assign: bool,
    keys: _IncompatibleKeys,
    problems: list[str],
) -> None:
    local = {**metadata.get(prefix[:-1], {}), **({"assign_to_params_buffers": True} if assign else {})}
    module._load_from_state_dict(state, prefix, local, True, *keys, problems)
    for name, child in module._modules.items():
        if child is not None:
            path = f"{prefix}{name}."
            _load(child, {k: v for k, v in state.items() if k.startswith(path)}, path, metadata, assign, keys, problems)
    for hook in module._load_state_dict_post_hooks.values():
        if hook(module, keys) is not None:
            raise AssertionError("load_state_dict post-hooks are not expected to return new values: edit the keys")


@contextlib.contextmanager
def _undone_on_error(root: Stateful) -> Iterator[None]:
    """Put back all tensors and extra state if the block fails.

    Checking first would not do: hooks and overrides rename keys as the load goes, and read what it has written.
    """
    modules = list(root.modules())
    members = [(module, dict(module._parameters), dict(module._buffers)) for module in modules]
    tensors = [*root.parameters(), *root.buffers()]
    lazy = [(tensor, type(tensor), tensor.data) for tensor in tensors if is_lazy(tensor)]
    values = [(tensor, tensor.detach().clone()) for tensor in tensors if not is_lazy(tensor)]
    extras = [
        (module, copy.deepcopy(module.get_extra_state()))
        for module in modules
        if module._overrides("get_extra_state") and module._overrides("set_extra_state")
    ]
    try:
        yield
    except BaseException:
        for module, parameters, buffers in members:
            module._parameters, module._buffers = parameters, buffers
        for tensor, kind, placeholder in lazy:
            tensor.data, tensor.__class__ = placeholder, kind
        for tensor, value in values:
            if (tensor.shape, tensor.dtype) != (value.shape, value.dtype):
                tensor.data = value
            elif not tensor.equal(value):
                tensor.detach().copy_(value)
        for module, extra in extras:
            module.set_extra_state(extra)
        raise
