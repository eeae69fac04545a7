"""A module's parameters, buffers and submodules: how they are registered, found and walked."""

from __future__ import annotations

import weakref
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any

from ...core.foreign import refuse_pytorchs
from ...core.hooks import Hooks, RemovableHandle, register
from ...core.storage import gone
from ...core.tensor import Tensor
from ..parameter import Buffer, Parameter

if TYPE_CHECKING:
    from .module import Module


class Table(dict[str, Any]):
    """One kind of a module's members. Every change is mirrored in the module's own `__dict__`.

    That makes `self.weight` an ordinary attribute read. A `__getattr__` would slow down all of them.
    """

    __slots__ = ("_owner",)

    def __init__(self, owner: object, members: Mapping[str, Any]) -> None:
        self._owner: Callable[[], Any] = weakref.ref(owner)  # or module and table would be a cycle
        self.update(members)

    def _mirror(self) -> dict[str, Any]:
        return getattr(self._owner(), "__dict__", {})

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        self._mirror()[name] = value

    def __delitem__(self, name: str) -> None:
        super().__delitem__(name)
        self._mirror().pop(name, None)

    # The methods of `dict` itself would bypass the two above.
    update, setdefault, clear = MutableMapping.update, MutableMapping.setdefault, MutableMapping.clear

    def pop(self, name: str, *default: Any) -> Any:
        if name in self:
            self._mirror().pop(name, None)
        return super().pop(name, *default)

    def popitem(self) -> tuple[str, Any]:
        name, value = super().popitem()
        self._mirror().pop(name, None)
        return name, value

    def __ior__(self, other: Any) -> Table:  # type: ignore[override,misc]
        self.update(other)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


TABLES = {"_parameters": "parameter", "_buffers": "buffer", "_modules": "child module"}
_REGISTRATION_HOOKS: dict[str, Hooks] = {table: OrderedDict() for table in TABLES}


def register_module_parameter_registration_hook(hook: Callable[..., Any]) -> RemovableHandle:
    """Call `hook(module, name, parameter)` whenever any module gets a parameter. It may return another."""
    return register(_REGISTRATION_HOOKS["_parameters"], hook)


def register_module_buffer_registration_hook(hook: Callable[..., Any]) -> RemovableHandle:
    """Call `hook(module, name, buffer)` whenever any module gets a buffer. It may return another."""
    return register(_REGISTRATION_HOOKS["_buffers"], hook)


def register_module_module_registration_hook(hook: Callable[..., Any]) -> RemovableHandle:
    """Call `hook(module, name, submodule)` whenever any module gets a submodule. It may return another."""
    return register(_REGISTRATION_HOOKS["_modules"], hook)


def joined(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


class Members:
    """The part of `Module` that keeps its members."""

    _parameters: dict[str, Any]
    _buffers: dict[str, Any]
    _modules: dict[str, Any]
    _non_persistent_buffers_set: set[str]

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def _register(self, table: str, name: str, value: Any, kind: type, expected: str) -> None:
        what = TABLES[table].removeprefix("child ")
        if table not in vars(self):
            raise AttributeError(f"cannot assign {what} before Module.__init__() call")
        if not isinstance(name, str):
            raise TypeError(f"{what} name should be a string. Got {type(name).__name__}")
        if "." in name:
            raise KeyError(f'{what} name can\'t contain ".", got: {name}')
        if not name:
            raise KeyError(f'{what} name can\'t be empty string ""')
        if hasattr(self, name) and name not in vars(self)[table]:
            raise KeyError(f"attribute '{name}' already exists")
        if value is not None and not isinstance(value, kind):
            refuse_pytorchs(value)
            given = value.type() if isinstance(value, Tensor) else type(value).__name__
            raise TypeError(f"cannot assign '{given}' as {TABLES[table]} '{name}' ({expected} or None expected)")
        self._store(table, name, value)

    def _store(self, table: str, name: str, value: Any) -> None:
        for hook in () if value is None and table == "_parameters" else list(_REGISTRATION_HOOKS[table].values()):
            value = value if (other := hook(self, name, value)) is None else other
        self._own(table)[name] = value

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Add a parameter, as assigning it to an attribute does. None reserves the name."""
        if isinstance(param, Parameter) and param.grad_fn is not None:
            raise ValueError(f"Cannot assign non-leaf Tensor to parameter '{name}'. Compute it in forward() instead.")
        self._register("_parameters", name, param, Parameter, "torch.nn.Parameter")

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Add a tensor that is not trained. It follows `to`, and if `persistent` it is in the `state_dict`."""
        self._register("_buffers", name, tensor, Tensor, "torch.nn.Buffer, torch.Tensor")
        if persistent:
            self._non_persistent_buffers_set.discard(name)
        else:
            self._non_persistent_buffers_set.add(name)

    def add_module(self, name: str, module: Module | None) -> None:
        """Add a submodule, as assigning it to an attribute does."""
        self._register("_modules", name, module, Members, "a Module subclass, torch.nn.Module")

    register_module = add_module

    def _table_of(self, name: str) -> str | None:
        attributes = vars(self)
        for table in TABLES:
            if name in attributes.get(table, ()):
                return table
        return None

    def __setattr__(self, name: str, value: Any) -> None:
        held = self._table_of(name)
        if isinstance(value, Parameter) or held == "_parameters":
            table = "_parameters"
        elif isinstance(value, Members) or held == "_modules":
            table = "_modules"
        elif isinstance(value, Buffer) or held == "_buffers":
            table = "_buffers"
        else:
            refuse_pytorchs(value)
            if name in TABLES:
                value = self._replace_table(name, value)
            return super().__setattr__(name, value)
        if table not in vars(self):
            raise AttributeError(f"cannot assign {table[1:]} before Module.__init__() call")
        if held != table and name in vars(self):
            delattr(self, name)
        if table == "_parameters":
            self.register_parameter(name, value)
        elif table == "_buffers":
            persistent = value.persistent if isinstance(value, Buffer) else name not in self._non_persistent_buffers_set
            self.register_buffer(name, value, persistent)
        elif isinstance(value, Members):
            self._store(table, name, value)  # PyTorch does not check the name here
        else:
            self.add_module(name, value)

    def _own(self, table: str) -> Table:
        """A table to write to. One that came in with a copied `__dict__` does not mirror into this module yet."""
        members = vars(self)[table]
        if type(members) is not Table or members._owner() is not self:
            setattr(self, table, members)
        return vars(self)[table]

    def _replace_table(self, table: str, members: Mapping[str, Any]) -> Table:
        old = vars(self).get(table)
        if old is not None:
            for name in old:
                vars(self).pop(name, None)
            if type(old) is Table and old._owner() is self:
                old._owner = gone  # whoever still holds it no longer speaks for this module
        return Table(self, members)

    def __delattr__(self, name: str) -> None:
        if table := self._table_of(name):
            del self._own(table)[name]
            self._non_persistent_buffers_set.discard(name)
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if not name[0].isdigit()]

    def _attribute(self, name: str) -> Any:
        if not hasattr(self, name):
            raise AttributeError(f"{type(self).__name__} has no attribute `{name}`")
        return getattr(self, name)

    def get_submodule(self, target: str) -> Module:
        """The submodule at a dotted path, such as "encoder.0". The empty path is this module."""
        module: Any = self
        for name in target.split(".") if target else ():
            module = module._attribute(name)
            if not isinstance(module, Members):
                raise AttributeError(f"`{name}` is not an nn.Module")
        return module

    def set_submodule(self, target: str, module: Module, strict: bool = False) -> None:
        """Put `module` at a dotted path. With `strict`, only in place of one that is there."""
        if not target:
            raise ValueError("Cannot set the submodule without a target name!")
        if not isinstance(module, Members):
            raise ValueError(f"`module` is not an nn.Module, found {type(module)}")
        path, _, name = target.rpartition(".")
        parent = self.get_submodule(path)
        if strict or hasattr(parent, name):
            parent.get_submodule(name)
        setattr(parent, name, module)

    def get_parameter(self, target: str) -> Parameter:
        """The parameter at a dotted path."""
        path, _, name = target.rpartition(".")
        parameter = self.get_submodule(path)._attribute(name)
        if not isinstance(parameter, Parameter):
            raise AttributeError(f"`{name}` is not an nn.Parameter")
        return parameter

    def get_buffer(self, target: str) -> Tensor:
        """The buffer at a dotted path."""
        path, _, name = target.rpartition(".")
        module = self.get_submodule(path)
        buffer = module._attribute(name)
        if name not in module._buffers:
            raise AttributeError(f"`{name}` is not a buffer")
        return buffer

    def named_children(self) -> Iterator[tuple[str, Module]]:
        """Each direct submodule once, with its name."""
        seen = set()
        for name, module in self._modules.items():
            if module is not None and id(module) not in seen:
                seen.add(id(module))
                yield name, module

    def children(self) -> Iterator[Module]:
        """Each direct submodule once."""
        return (module for _, module in self.named_children())

    def named_modules(
        self, memo: set[Any] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Module]]:
        """This module and all below it, with their dotted paths. Those in `memo` are skipped."""
        memo = set() if memo is None else memo
        if self not in memo:
            if remove_duplicate:
                memo.add(self)
            yield prefix, self  # type: ignore[misc]
            for name, module in self._modules.items():
                if module is not None:
                    yield from module.named_modules(memo, joined(prefix, name), remove_duplicate)

    def modules(self, remove_duplicate: bool = True) -> Iterator[Module]:
        """This module and all below it."""
        return (module for _, module in self.named_modules(remove_duplicate=remove_duplicate))

    def _named_tensors(self, table: str, prefix: str, recurse: bool, remove_duplicate: bool) -> Iterator[Any]:
        seen = set()
        modules = self.named_modules(prefix=prefix, remove_duplicate=remove_duplicate) if recurse else [(prefix, self)]
        for path, module in modules:
            for name, tensor in getattr(module, table).items():
                if tensor is not None and id(tensor) not in seen:
                    if remove_duplicate:
                        seen.add(id(tensor))
                    yield joined(path, name), tensor

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        """The parameters, with their dotted paths."""
        return self._named_tensors("_parameters", prefix, recurse, remove_duplicate)

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        """Each parameter once, those of submodules included unless `recurse` is false."""
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """The buffers, with their dotted paths."""
        return self._named_tensors("_buffers", prefix, recurse, remove_duplicate)

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        """Each buffer once, those of submodules included unless `recurse` is false."""
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))
