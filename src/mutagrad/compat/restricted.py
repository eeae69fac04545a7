"""The unpickler behind `weights_only=True`. It builds data, and the classes that the user has allowed.

A list of names is not enough. A pickle can also call an allowed name with a hostile argument, such as
`bytearray(10**12)`, or set attributes on something that the whole program shares, such as a dtype.
"""

from __future__ import annotations

import codecs
import math
import pickle
import sys
from collections import Counter, OrderedDict
from collections.abc import Iterable
from typing import Any

from ..core import devices
from ..core.shapes import Size
from ..core.tensor import Tensor
from ..nn.parameter import Parameter
from . import names, tensors
from .streams import BadFile, corrupt
from .unpickler import Step, Unpickler

_DATA: dict[names.Name, Any] = {
    ("collections", "OrderedDict"): OrderedDict,
    ("collections", "Counter"): Counter,
    ("_codecs", "encode"): codecs.encode,  # how protocol 2 writes bytes
    **{("builtins", kind.__name__): kind for kind in (set, frozenset, complex, bytes, bytearray)},
}
_PYTHON_2 = {"__builtin__": "builtins", "copy_reg": "copyreg"}
_REBUILDERS = {id(value) for (_, name), value in names.FORMAT.items() if name.startswith("_")}  # they check their own
_NOT_FOR_US = ("torch._utils", "torch.storage")  # allowing a name from these would not help


def _is_plain_call(function: Any, args: tuple[Any, ...]) -> bool:
    """Whether this is a call that pickling plain data gives."""
    match args:
        case ():
            return function in (OrderedDict, Counter, set, frozenset, bytes, bytearray)
        case (list() | tuple() as items,) if function is OrderedDict:
            return all(type(pair) in (list, tuple) for pair in items)
        case (list() | tuple() as items,) if function is Size:
            return all(type(size) is int for size in items)
        case (list() | tuple(),):
            return function in (set, frozenset)
        case (dict(),):
            return function is Counter
        case (bytes(),):
            return function is bytearray
        case (str(), "latin1" | "latin-1"):
            return function in (codecs.encode, bytearray)
        case (float(), float()):
            return function is complex
        case (str(),) | (str(), int()):
            return function is devices.device
        case (Tensor(),) | (Tensor(), bool()):
            return function is Parameter
    return False


def refusal(what: str, wanted: str | None = None) -> BadFile:
    """PyTorch's error for something that `weights_only` does not allow, with the ways out."""
    message = f"Weights only load failed. {what}."
    if wanted is not None:
        message += (
            f"\n  If you trust it, allow it with `torch.serialization.add_safe_globals([{wanted}])`, "
            f"or within `with torch.serialization.safe_globals([{wanted}]):`."
        )
    return BadFile(f"{message}\n  If you trust the whole file, pass `weights_only=False`: it can then run any code.")


def _by_name(allowed: Iterable[Any]) -> dict[str, Any]:
    table = {}
    for entry in allowed:
        if isinstance(entry, tuple):
            table[entry[1]] = entry[0]
        else:
            table[f"{entry.__module__}.{entry.__qualname__}"] = entry
    return table


class Restricted(Unpickler):
    """Runs no code but that of `allowed`: classes and functions, or pairs of one and its name in the file."""

    damage = (Exception,)

    def __init__(self, *args: Any, allowed: Iterable[Any], file_size: int, **options: Any) -> None:
        super().__init__(*args, **options)
        self.allowed = _by_name(allowed)
        self.trusted = {id(value) for value in self.allowed.values()}
        self.allowance = 8 * max(file_size, self.most_visits)

    def find_class(self, module: str, name: str) -> Any:
        module = _PYTHON_2.get(module, module)
        if (known := names.FORMAT.get((module, name), _DATA.get((module, name)))) is not None:
            return known
        path = f"{module}.{name}"
        if path in self.allowed:
            return self.allowed[path]
        if names.within(module, "torch"):
            for value in self.allowed.values():
                if names.pytorch_name(value) == (module, name) or self._is_at(value, names.homes(module, name)):
                    return value
            if module in _NOT_FOR_US or (module == "torch" and name not in vars(sys.modules["mutagrad"])):
                raise names.lacking(module, name)
        raise refusal(f"Unsupported global: GLOBAL {path} was not an allowed global by default", path)

    @staticmethod
    def _is_at(value: Any, places: list[names.Name]) -> bool:
        return any(module in sys.modules and vars(sys.modules[module]).get(name) is value for module, name in places)

    def _spend(self, values: Iterable[Any], tensors_too: bool = False) -> None:
        """Count what a step may copy. A pickle can use one long value again and again, at a few bytes a time."""
        for value in values:
            if isinstance(value, str | bytes | list | tuple | dict):
                self.allowance -= len(value)
                if type(value) is tuple:
                    self._spend(value, tensors_too)
            elif tensors_too and isinstance(value, Tensor):
                self.allowance -= value.dtype.itemsize * math.prod(size or 1 for size in value.shape)
            if self.allowance < 0:
                raise corrupt("its pickle builds far more than the file could hold")

    def _reduce(self, step: Step) -> None:
        function, args = self.stack[-2:]
        if type(args) is not tuple or not callable(function):
            raise corrupt("its pickle holds a malformed call")
        if id(function) not in self.trusted:
            if id(function) not in _REBUILDERS and not _is_plain_call(function, args):
                name = getattr(function, "__name__", type(function).__name__)
                raise refusal(f"The file calls {name} in a way that plain data does not need")
            self._spend(args, tensors_too=any(item is tensors.rebuild_sparse for item in (function, *args[:1])))
        step(self)

    def _require_trusted(self, cls: Any, action: str) -> None:
        if id(cls) not in self.trusted:
            path = f"{cls.__module__}.{cls.__qualname__}" if isinstance(cls, type) else type(cls).__name__
            raise refusal(f"The file {action} an instance of {path}, which is not an allowed class", path)

    def _new(self, step: Step) -> None:
        self._require_trusted(self.stack[-2], "creates")
        step(self)

    def _new_with_keywords(self, step: Step) -> None:
        self._require_trusted(self.stack[-3], "creates")
        step(self)

    def _set_state(self, step: Step) -> None:
        target, state = self.stack[-2:]
        if type(target) is not OrderedDict or type(state) is not dict:  # a state_dict has `_metadata`
            self._require_trusted(type(target), "sets the attributes of")
        elif any(name.startswith("__") or hasattr(OrderedDict, name) for name in map(tensors.text, state)):
            raise refusal("The file replaces a method of an OrderedDict")
        self._spend([state])
        step(self)

    def _fill(self, target: Any, step: Step, *kinds: type) -> None:
        if type(target) not in kinds:
            self._require_trusted(type(target), "adds items to")
        step(self)

    metastack: list[list[Any]]  # the stacks below each mark
    dispatch = (
        Unpickler.dispatch.without(pickle.INST, pickle.OBJ)
        .wrapped(_reduce, pickle.REDUCE)
        .wrapped(_new, pickle.NEWOBJ)
        .wrapped(_new_with_keywords, pickle.NEWOBJ_EX)
        .wrapped(_set_state, pickle.BUILD)
        .wrapped(lambda self, step: self._fill(self.stack[-2], step, list), pickle.APPEND)
        .wrapped(lambda self, step: self._fill(self.metastack[-1][-1], step, list), pickle.APPENDS)
        .wrapped(lambda self, step: self._fill(self.stack[-3], step, dict, OrderedDict), pickle.SETITEM)
        .wrapped(lambda self, step: self._fill(self.metastack[-1][-1], step, dict, OrderedDict), pickle.SETITEMS)
        .wrapped(lambda self, step: self._fill(self.metastack[-1][-1], step, set), pickle.ADDITEMS)
    )
