"""Calling a module with other tensors than its own."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, MutableMapping, Sequence
from typing import TYPE_CHECKING, Any

from ...core.tensor import Tensor

if TYPE_CHECKING:
    from ..modules.module import Module

_ABSENT: Any = object()


def _merged(tables: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    if not isinstance(tables, tuple | list) or not all(isinstance(table, Mapping) for table in tables):
        raise ValueError(f"Expected parameter_and_buffer_dicts to be a dict, or a list/tuple of dicts, got {tables}")
    counts = Counter(name for table in tables for name in table)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise ValueError(f"{repeated} appeared in multiple dictionaries; behavior of functional call is ambiguous")
    return {name: value for table in tables for name, value in table.items()}


def _members(module: Module) -> dict[str, Tensor]:
    return dict([*module.named_parameters(remove_duplicate=False), *module.named_buffers(remove_duplicate=False)])


def _with_ties(module: Module, given: Mapping[str, Any]) -> dict[str, Any]:
    """The replacements, each also under every other name of the tensor that it replaces."""
    groups, result = defaultdict(list), dict(given)
    for name, tensor in _members(module).items():
        groups[id(tensor)].append(name)
    for names in groups.values():
        values = {id(given[name]): given[name] for name in names if name in given}
        if len(values) > 1:
            raise ValueError(
                f"functional_call got multiple values for keys {sorted(names)}, which are tied. "
                "Consider using tie_weights=False"
            )
        for value in values.values():
            result.update(dict.fromkeys(names, value))
    return result


def _check_names(module: Module, given: Mapping[str, Any]) -> None:
    own = _members(module).keys()
    wrong = {"Unexpected": given.keys() - own, "Missing": own - given.keys()}
    if problems := [f"{kind} key(s): {', '.join(map(repr, sorted(keys)))}." for kind, keys in wrong.items() if keys]:
        raise RuntimeError("\n\t".join([f"Error(s) in reparametrizing for {module._get_name()}:", *problems]))


def _swap(owner: Module, name: str, value: Any) -> Any:
    """Put `value` in the place of a parameter, buffer or plain attribute, and return what was there."""
    old, table = getattr(owner, name, _ABSENT), owner._table_of(name)
    if table is not None:
        owner._own(table)[name] = value  # assignment would insist on a Parameter
    elif value is not _ABSENT:
        object.__setattr__(owner, name, value)
    elif old is not _ABSENT:
        delattr(owner, name)
    return old


def functional_call(
    module: Module,
    parameters_and_buffers: Mapping[str, Any] | Sequence[Mapping[str, Any]],
    args: Any = None,
    kwargs: dict[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    """Call `module` with the given tensors in the places that their dotted names say, and then put its own back.

    With `tie_weights`, a tensor that has several names is replaced under all. With `strict`, all must be given.
    """
    given = parameters_and_buffers if isinstance(parameters_and_buffers, Mapping) else _merged(parameters_and_buffers)
    replacements = _with_ties(module, given) if tie_weights else given
    if strict:
        _check_names(module, replacements)
    places = {}
    for path, value in replacements.items():
        if value is not None and not isinstance(value, Tensor):
            raise TypeError(f"{value} is not an instance of torch.Tensor")
        prefix, _, name = path.rpartition(".")
        owner = module.get_submodule(prefix)
        if not isinstance(old := getattr(owner, name, None), Tensor | None):
            raise TypeError(f"attribute `{name}`: {old} is not an instance of torch.Tensor")
        places[path] = owner, name
    originals = {}
    try:
        for path, place in places.items():
            originals[path] = _swap(*place, replacements[path])
        return module(*(() if args is None else args if isinstance(args, tuple) else (args,)), **(kwargs or {}))
    finally:
        for path, original in reversed(originals.items()):
            last = _swap(*places[path], original)
            if isinstance(given, MutableMapping) and path in given and last is not given[path] and last is not _ABSENT:
                given[path] = last  # the module assigned to it
