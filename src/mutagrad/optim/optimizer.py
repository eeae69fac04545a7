"""The base of all optimizers: parameter groups, state and hooks."""

from __future__ import annotations

import copy
import functools
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from ..core.foreign import refuse_pytorchs
from ..core.hooks import Hooks, RemovableHandle, register
from ..core.lines import warn
from ..core.tensor import Tensor

Group = dict[str, Any]
StateDict = dict[str, Any]
ParamsT = Iterable[Tensor] | Iterable[Group] | Iterable[tuple[str, Tensor]]


class _Required:
    def __repr__(self) -> str:
        return "<required parameter>"

    def __reduce__(self) -> str:
        return "required"


required = _Required()  # as a default, it means that every group must give a value


def _with_hooks(step: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(step)
    def hooked(self: Optimizer, *args: Any, **kwargs: Any) -> Any:
        if not self._opt_called:
            self._opt_called = True
        if self._hooks is None or self._stepping:  # `super().step()` must not run the hooks again
            return step(self, *args, **kwargs)
        args = (self, *args)
        for hook in self._hooks_for("step_pre"):
            result = hook(self, args, kwargs)
            if result is not None:
                if not (isinstance(result, tuple) and len(result) == 2):
                    raise RuntimeError(f"{hook} must return None or a tuple of (new_args, new_kwargs), not {result}.")
                args, kwargs = result
        self._stepping = True
        try:
            loss = step(*args, **kwargs)
        finally:
            self._stepping = False
        for hook in self._hooks_for("step_post"):
            hook(self, args, kwargs)
        return loss

    hooked.runs_hooks = True  # type: ignore[attr-defined]
    return hooked


class Optimizer:
    """Updates parameters from their gradients. A subclass passes its `defaults` and defines `step`.

    `params` holds tensors, (name, tensor) pairs, or groups: dicts with "params" and any options of their own.
    """

    _hooks: dict[str, Hooks] | None = None
    _stepping = False
    _opt_called = False  # schedulers warn if they are stepped first

    def __init__(self, params: ParamsT, defaults: dict[str, Any]) -> None:
        if isinstance(params, Tensor):
            raise TypeError(
                "params argument given to the optimizer should be an iterable of Tensors or dicts, but got "
                + params.type()
            )
        self.defaults = defaults
        self.state: defaultdict[Tensor, Any] = defaultdict(dict)
        self.param_groups: list[Group] = []
        given: list[Any] = list(params)
        if not given:
            raise ValueError("optimizer got an empty parameter list")
        for group in given if isinstance(given[0], dict) else [{"params": given}]:
            self.add_param_group(group)

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if not hasattr(cls.step, "runs_hooks"):
            cls.step = _with_hooks(cls.step)  # type: ignore[method-assign]

    def __getstate__(self) -> dict[str, Any]:
        return {"defaults": self.defaults, "state": self.state, "param_groups": self.param_groups}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def __repr__(self) -> str:
        lines = [f"{type(self).__name__} ("]
        for index, group in enumerate(self.param_groups):
            lines += [""] * (index > 0) + [f"Parameter Group {index}"]
            lines += [f"    {key}: {group[key]}" for key in sorted(group) if key != "params"]
        return "\n".join([*lines, ")"])

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Update the parameters once. A `closure` computes the loss and the gradients, and its loss is returned."""
        raise NotImplementedError

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the gradients, or fill them with zeros."""
        for group in self.param_groups:
            for param in group["params"]:
                meta = param._meta
                if meta is None:
                    continue
                if set_to_none:
                    meta.grad = None
                elif meta.grad is not None:
                    if meta.grad.requires_grad:  # a view cannot drop its history in place
                        meta.grad = meta.grad.detach() if meta.grad._is_view() else meta.grad.detach_()
                    meta.grad.zero_()

    def add_param_group(self, param_group: Group) -> None:
        """Optimize more parameters. Options that the group leaves out take their defaults."""
        if not isinstance(param_group, dict):
            raise TypeError(f"param_group must be a dict, but got {type(param_group)}")
        params, names = _tensors_and_names(param_group["params"])
        if self.param_groups and bool(names) != ("param_names" in self.param_groups[0]):
            raise ValueError(
                "all optimizer param groups should be with/without names. "
                f"cannot add param group {'with' if names else 'without'} names to the optimizer"
            )
        if not set(params).isdisjoint(param for group in self.param_groups for param in group["params"]):
            raise ValueError("some parameters appear in more than one parameter group")
        if len(set(params)) < len(params):
            warn("optimizer contains a parameter group with duplicate parameters, which are updated more than once")
        param_group["params"] = params
        if names:
            param_group["param_names"] = names
        for name, default in self.defaults.items():
            if param_group.setdefault(name, default) is required:
                raise ValueError(f"parameter group didn't specify a value of required optimization parameter {name}")
        self.param_groups.append(param_group)

    def state_dict(self) -> StateDict:
        """The "state" and the "param_groups", with each parameter replaced by its number. Tensors are not copied."""
        for hook in self._hooks_for("state_dict_pre"):
            hook(self)
        numbers: dict[Any, int] = {}
        for number, param in enumerate(param for group in self.param_groups for param in group["params"]):
            numbers.setdefault(param, number)
        groups = [
            {key: value for key, value in group.items() if key != "params"}
            | {"params": [numbers[param] for param in group["params"]]}
            for group in self.param_groups
        ]
        state = {numbers[key] if isinstance(key, Tensor) else key: value for key, value in self.state.items()}
        return self._revised("state_dict_post", {"state": state, "param_groups": groups})

    def load_state_dict(self, state_dict: StateDict) -> None:
        """Take over a copy of the state and the options that `state_dict()` gave. Parameters are matched by order."""
        state_dict = self._revised("load_state_dict_pre", dict(state_dict))
        groups = copy.deepcopy(state_dict["param_groups"])
        if len(groups) != len(self.param_groups):
            raise ValueError("loaded state dict has a different number of parameter groups")
        params: dict[Any, Tensor] = {}
        for loaded, own in zip(groups, self.param_groups):
            if len(loaded["params"]) != len(own["params"]):
                raise ValueError(
                    "loaded state dict contains a parameter group that doesn't match the size of optimizer's group"
                )
            params.update(zip(loaded["params"], own["params"]))
            loaded["params"] = own["params"]
            for key, value in own.items():  # the names, and options that are newer than the checkpoint
                if key == "param_names" or key in self.defaults:
                    loaded.setdefault(key, value)
        state: defaultdict[Any, Any] = defaultdict(dict)
        for key, value in state_dict["state"].items():
            state[params.get(key, key)] = _adopted(value, params[key]) if key in params else value
        self.__setstate__({"state": state, "param_groups": groups})
        for hook in self._hooks_for("load_state_dict_post"):
            hook(self)

    def _hooks_for(self, event: str) -> list[Callable[..., Any]]:
        return [] if self._hooks is None else list(self._hooks.get(event, {}).values())

    def _revised(self, event: str, state_dict: StateDict) -> StateDict:
        for hook in self._hooks_for(event):
            result = hook(self, state_dict)
            state_dict = state_dict if result is None else result
        return state_dict

    def _register(self, event: str, hook: Callable[..., Any], prepend: bool = False) -> RemovableHandle:
        if self._hooks is None:
            self._hooks = defaultdict(OrderedDict)
        handle = register(self._hooks[event], hook)
        self._hooks[event].move_to_end(handle.id, last=not prepend)
        return handle

    def register_step_pre_hook(self, hook: Callable[..., Any]) -> RemovableHandle:
        """Call `hook(optimizer, args, kwargs)` before each step. It may return new `(args, kwargs)`."""
        return self._register("step_pre", hook)

    def register_step_post_hook(self, hook: Callable[..., Any]) -> RemovableHandle:
        """Call `hook(optimizer, args, kwargs)` after each step."""
        return self._register("step_post", hook)

    def register_state_dict_pre_hook(self, hook: Callable[..., Any], prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer)` before `state_dict`."""
        return self._register("state_dict_pre", hook, prepend)

    def register_state_dict_post_hook(self, hook: Callable[..., Any], prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer, state_dict)` after `state_dict`. It may edit the result, or return another."""
        return self._register("state_dict_post", hook, prepend)

    def register_load_state_dict_pre_hook(self, hook: Callable[..., Any], prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer, state_dict)` before loading. It may edit what is loaded, or return another."""
        return self._register("load_state_dict_pre", hook, prepend)

    def register_load_state_dict_post_hook(self, hook: Callable[..., Any], prepend: bool = False) -> RemovableHandle:
        """Call `hook(optimizer)` after loading."""
        return self._register("load_state_dict_post", hook, prepend)


def _tensors_and_names(given: Any) -> tuple[list[Tensor], list[str]]:
    """The checked contents of a group's "params"."""
    if isinstance(given, set):
        raise TypeError(
            "optimizer parameters need to be organized in ordered collections, but the ordering of tensors in sets "
            "will change between runs. Please use a list instead."
        )
    entries = [given] if isinstance(given, Tensor) else list(given)
    params = [entry[1] if isinstance(entry, tuple) else entry for entry in entries]
    names = [entry[0] for entry in entries if isinstance(entry, tuple)]
    if 0 < len(names) < len(params):
        raise ValueError("all optimizer params should be with/without names. Some param names are missing")
    for param in params:
        if not isinstance(param, Tensor):
            refuse_pytorchs(param)
            raise TypeError(f"optimizer can only optimize Tensors, but one of the params is {type(param).__name__}")
        if not (param.is_leaf or param.retains_grad):
            raise ValueError("can't optimize a non-leaf Tensor")
    return params, names


def _adopted(value: Any, param: Tensor, key: Any = None) -> Any:
    """A copy of loaded state, with its tensors in the dtype of their parameter."""
    if isinstance(value, Tensor):
        converts = key != "step" and param.is_floating_point()
        return value.detach().to(param.dtype if converts else value.dtype, copy=True)
    if isinstance(value, dict):
        return {name: _adopted(item, param, name) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_adopted(item, param) for item in value)
    return copy.deepcopy(value)
