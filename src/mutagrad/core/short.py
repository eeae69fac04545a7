"""The short paths: `Op.general`, `OpNode._backward` and `InPlace.general`, written out for one op.

Python's cost is in the bytecodes that it runs, so each op gets source text with the loops over its operands unrolled,
and with only the branches that its declaration can take. Anything unusual goes back to the general code.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache, lru_cache, partial
from inspect import CO_VARARGS
from itertools import count
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any, Literal
from weakref import ref

import numpy as np

from ..backends.fusion import LARGE
from . import dtypes, templates
from .dtypes import FLOAT32, FLOAT64, Array
from .gradients import HANDED_OVER, SPENT, Partial, fit, handed
from .history import edge_of, requires_grad
from .lines import user_line
from .node import DeadEnd, Freed, next_order
from .protection import announce_write
from .rules import OpNode, Rule, same
from .saving import UNUSED, arrays_of, read, save, save_other, save_version, unpack
from .state import thread
from .storage import INFERENCE, Saved
from .targets import check_writable
from .tensor import DERIVED, PLAIN, Tensor, new
from .xp import ARRAYS

if TYPE_CHECKING:
    from .op import Op

PATIENCE = 40  # calls: compiling the text takes about as long as the general code does for twice as many

# The usual path of a pointwise op hands on operands in half precision, and those of several dtypes.
Path = Literal["usual", "halves", "mixed"]


def _each(text: str, slots: Iterable[int], between: str = ", ") -> str:
    return between.join([text.format(n=slot) for slot in slots])


def _block(statements: Iterable[str]) -> str:
    return "\n    ".join(statements)


def _counted(op: Op) -> bool:
    """Whether every call gives exactly the declared options, so that the text can name them. A star is slower."""
    if op.promoted:
        return True
    code = op.forward.__code__ if type(op.forward) is FunctionType and not op.forward.__defaults__ else None
    return code is not None and code.co_argcount == op.arity + len(op.options) and not code.co_flags & CO_VARARGS


def _signature(op: Op, path: Path, otherwise: str) -> dict[str, str]:
    """The parts that a call and a write have in common: the arguments, and how the operands become arrays.

    `otherwise` is the function for operands of several dtypes.
    """
    rest = _each(", o{n}", range(len(op.options)), "") if _counted(op) else ", *options"
    arguments, values = (_each(name, op.operand_slots) + rest for name in ("x{n}", "a{n}"))
    steps = _promoting(op, arguments) if path == "mixed" else _of_one_dtype(op, arguments, path == "halves", otherwise)
    forward = "op.fusion.on_halves" if path == "halves" else "forward"
    return {"arguments": arguments, "values": values, "operands": _block(steps), "forward": forward}


def _promoting(op: Any, arguments: str) -> list[str]:
    steps = [templates.ANY_OPERAND.format(n=n, arguments=arguments) for n in op.operand_slots]
    steps.append(templates.PROMOTION.format(forms=_each("f{n}", op.operand_slots), arguments=arguments))
    if op.validate is not None:
        steps.append(f"op.validate({_each('a{n}', op.operand_slots)})")
    return steps + [templates.PROMOTED.format(n=n) for n in op.promoted]


def _of_one_dtype(op: Any, arguments: str, halves: bool, otherwise: str) -> list[str]:
    not_float = "True" if "f" in op.refuses else "dtype is not FLOAT32 and dtype is not FLOAT64"
    shared = {
        "arguments": arguments,
        "unusual": "dtype.char not in 'eE'" if halves else f"{not_float} and dtype.kind not in op.other_kinds",
        "for_unusual": "for_halves" if _takes_halves(op) and not halves else otherwise,
        "working": (working := "FLOAT32" if halves else "dtype"),
    }
    steps = []
    for n in op.operand_slots:
        parts = {
            "alike": " is not None",
            "other": f"x{n} is None or type(x{n}) is tuple",
            "array": f"x{n} and arrays_of(x{n})",
        }
        if n in op.promoted[1:]:
            parts["alike"] = ".dtype is dtype"
            parts["other"] = f"type(x{n}) is float and dtype.kind in 'fV' or type(x{n}) is int and dtype.kind != 'b'"
            parts["array"] = f"(shared_number if x{n} or type(x{n}) is int else new_number)(x{n}, {working})"
        elif op.promoted:
            parts["other"] = "False"
        casts = n in op.promoted and op.validate is None  # a mask, or integers, as floats
        text = templates.LEADING if n in op.promoted[:1] else templates.OPERAND
        steps.append(text.format(n=n, casts=casts, otherwise=otherwise, **shared, **parts))
    if op.widens:
        among = _each("type(a{n}) is ndarray and a{n}.dtype.kind == 'V'", op.operand_slots, " or ") or "False"
        steps.append(f"if BFLOAT16.in_use and ({among}): return general({arguments})")
    if op.validate is not None:
        steps.append(f"if {halves} or dtype.kind != 'f': op.validate({_each('a{n}', op.operand_slots)})")
    return steps


def _wanted(op: Op, positions: list[int], some_will: bool = True) -> str:
    """The condition that one of these rules will run."""
    if some_will and len(positions) == len(op.rules):
        return "True"
    return _each("e{n} is not None", [op.differentiable[position] for position in positions], " or ") or "False"


def _keeping(op: Op, path: Path) -> str:
    """What `Op.record` and `Op.keep_results` save, as one expression with a condition for each slot."""
    everyone, items, first = list(range(len(op.rules))), [], ""
    keepers: set[int] = set()
    for n in range(len(op.slots)):
        readers = _readers(op, n)
        checkers = [] if n not in op.checks else everyone if (edge := op.checks[n]) is None else [edge]
        keepers.update(readers, checkers)
        if n < op.arity:
            saved = f"(save(x{n}) if type(x{n}) in PLAIN else save_other(x{n}, a{n}))"
            if n in op.promoted[:1] and path != "mixed":
                saved = f"(x{n}._saved if x{n}._saved.array is a{n} else save(x{n}))"
            checked = f"save_version(x{n}) if ({_wanted(op, checkers)}) and type(x{n}) in PLAIN"
        else:
            result = "result" if n == op.arity else f"results[{n - op.arity}]"
            saved, checked = f"save({result})", f"save_version({result}) if {_wanted(op, checkers)}"
        if n == op.arity and readers == everyone:
            first, saved = templates.SAVED_RESULT, "saved"
        item = f"{checked} else UNUSED" if checkers else "UNUSED"
        items.append(f"{saved} if {_wanted(op, readers)} else {item}" if readers else item)
    return f"{first}node._kept = ({', '.join(items)}) if {_wanted(op, sorted(keepers))} else ()"


def _takes_halves(op: Any) -> bool:
    """Whether the op has a second short path, on which it computes in float32 and rounds its result."""
    return bool(op.promoted) and not op.exact and "f" not in op.refuses


def _call_text(op: Op, path: Path) -> str:
    parts = _signature(op, path, "for_mixed" if op.promoted else "general")
    parts |= {"returned": "results" if op.extras else "result", "compute": "FLOAT32" if path == "halves" else "None"}
    options = [f"o{n}" for n in range(len(op.options))] if _counted(op) else ["*options"]
    if op.reads_shapes:
        read = [f"{name}_shape" in op.reads for name in op.operands]
        options += [f"getattr(a{n}, 'shape', None)" if read[n] else "None" for n in op.operand_slots]
    results = "results" if op.extras else "(result,)"
    result = templates.RESULT.format(finishes=op.always_finishes, tensors=_each("x{n}", op.operand_slots))
    if op.extras:
        slots = range(1 + len(op.extras))
        result = templates.RESULTS.format(
            each=_each(templates.ONE_OF_THE_RESULTS, slots, "\n    "), every=_each("r{n}", slots)
        )
    return templates.CALL.format(
        results=result,
        untracked=_each("e{n} is None", op.differentiable, " and ") or "True",
        edges=_block(templates.EDGE.format(n=n, results=results, **parts) for n in op.differentiable),
        every_edge=f"({_each('e{n},', op.differentiable, ' ')})",
        options="options" if options == ["*options"] else f"({''.join(f'{each},' for each in options)})",
        shape="e0._out_shape" if op.promoted and op.arity == 1 else "out.shape",  # which makes no new tuple
        keep=_keeping(op, path),
        **parts,
    )


def _kept_slots(op: Op) -> list[int]:
    return [n for n, name in enumerate(op.slots) if name in op.reads or n in op.checks]


def _readers(op: Op, slot: int) -> list[int]:
    return [position for position, rule in enumerate(op.rules) if op.slots[slot] in rule.reads]


def _rule_arguments(op: Op, rule: Rule) -> str:
    places, count = [op.names.index(name) for name in rule.reads], len(op.slots)
    return ", ".join(["g", *[f"v{at}" if at < count else f"node._options[{at - count}]" for at in places]])


def _backward_parts(op: Op) -> dict[str, str]:
    return {
        "conjugates": " or node._out_dtype is not FLOAT32 and node._out_dtype.kind == 'c'" * op.holomorphic,
        "every_edge": f"({_each('e{n},', op.differentiable, ' ')})",
        "every_gradient": f"({_each('g{n},', op.differentiable, ' ')})",
    }


def _recorded_text(op: Op) -> str:
    values = [
        templates.TENSOR.format(n=n, wanted=_wanted(op, _readers(op, n), False), is_input=n < op.arity)
        for n in _kept_slots(op)
    ]
    steps = [
        templates.RECORDED_GRADIENT.format(n=n, rule=f"formula{position}(xp, {_rule_arguments(op, rule)})")
        for position, (n, rule) in enumerate(zip(op.differentiable, op.rules))
    ]
    return templates.RECORDED.format(values=_block(values), gradients="\n        ".join(steps), **_backward_parts(op))


def _backward_text(op: Op) -> str:
    steps = []
    for position, (n, rule) in enumerate(zip(op.differentiable, op.rules)):
        # The gradient of a pointwise op's operand has the result's shape, which is quicker to look up.
        shape = "node._out_shape" if op.promoted else f"g{n}.shape"
        steps.append(templates.GRADIENT.format(
            n=n,
            pointwise=bool(op.promoted),
            rule="g" if rule.formula is same else f"rule{position}({_rule_arguments(op, rule)})",
            misshapen="False" if op.promoted and op.arity == 1 else f"{shape} != e{n}._out_shape",
            fresh=rule.formula is not same and (op.fresh or bool(op.promoted)),
            handed=f"handed(g{n})" if op.fresh else f"g{n} if g{n} is g or g{n}.base is not None else handed(g{n})",
        ))  # fmt: skip
    values = _block(
        (templates.POINTWISE_VALUE if op.promoted else templates.VALUE).format(n=n) for n in _kept_slots(op)
    )
    return templates.BACKWARD.format(values=values, gradients=_block(steps), **_backward_parts(op))


def _new_number(number: float, dtype: np.dtype) -> Array:
    array = thread.state.run(dtypes.number_as, number, dtype)
    array.flags.writeable = False
    return array


# What the text can name. A float zero is never shared, since a cache could not tell its two signs apart.
_SCOPE = {
    "ARRAYS": ARRAYS, "BFLOAT16": dtypes.bfloat16, "DERIVED": DERIVED, "FLOAT32": FLOAT32, "FLOAT64": FLOAT64,
    "HANDED_OVER": HANDED_OVER, "INFERENCE": INFERENCE, "PLAIN": PLAIN, "LARGE": LARGE, "UNUSED": UNUSED,
    "ndarray": np.ndarray, "asarray": np.asarray, "new": new, "next_order": next_order,
    "SPENT": SPENT, "cast": dtypes.cast, "default_dtype": dtypes.get_default_dtype, "ref": ref, "thread": thread,
    "new_number": _new_number, "shared_number": lru_cache(256, typed=True)(_new_number),
}  # fmt: skip
for _named in (
    DeadEnd, Freed, Partial, Saved, Tensor, announce_write, arrays_of, check_writable, edge_of, fit, handed, read,
    requires_grad, save, save_other, save_version, unpack, user_line,
):  # fmt: skip
    _SCOPE[_named.__name__] = _named


@cache
def _compiled(text: str) -> CodeType:
    module = compile(text, f"{__file__}:<short path>", "exec")
    return next(each for each in module.co_consts if type(each) is CodeType)


_AT_FIRST = _compiled("def at_first(*args): return become()(*args)")


def _once_used(op: Op, text: Callable[[Path], str], general: Callable, depth: int = 0, path: Path = "usual") -> Any:
    """A function that calls `general` at first, and then takes on the code of `text(path)`."""
    calls = count()

    def become() -> Callable[..., Any]:
        if next(calls) < PATIENCE:
            return general
        scope.update(_SCOPE, op=op, forward=op.forward, node_class=op.node_class, general=general, depth=depth)
        # NumPy finds shapes that do not broadcast, and the general code has the words for it.
        scope.update(mismatch=ValueError if op.promoted else (), nothing=(UNUSED,) * len(op.slots))
        scope.update({f"rule{position}": rule.on_arrays for position, rule in enumerate(op.rules)})
        scope.update({f"formula{position}": rule.formula for position, rule in enumerate(op.rules)})
        scope["for_halves"] = _once_used(op, text, general, depth + 1, "halves")
        scope["for_mixed"] = _once_used(op, text, general, depth + 1, "mixed")
        function.__code__ = _compiled(text(path)).replace()  # a copy, which the interpreter can fit to this op's types
        return function

    scope: dict[str, Any] = {"become": become, "__name__": __name__}
    function = FunctionType(_AT_FIRST, scope)
    return function


def call(op: Op, general: Callable[..., Any], public: bool = False) -> Callable[..., Any]:
    """`general`, behind the op's short path. Unless it is `public`, only the package's own functions may call it."""
    return _once_used(op, partial(_call_text, op), general, 2 if public else 3)


def write(op: Op, general: Callable[..., Tensor], may_repeat: bool) -> Callable[..., Tensor]:
    """The same for the in-place form, whose short path takes the writes that are not recorded."""

    def text(path: Path) -> str:
        tracked = _each("e{n} is not None and requires_grad(x{n})", op.differentiable, " or ") or "False"
        parts = _signature(op, path, "general") | {"or_misshapen": "or out.shape != a0.shape" if op.arity > 1 else ""}
        stage = f"op._stage, {parts['values']}" if hasattr(op, "_stage") else f"op.stage, a0, [{parts['values']}]"
        by_copy = "True" if path == "halves" else f"{bool(op.promoted)} and a0.size < LARGE"
        return templates.WRITE.format(tracked=tracked, may_repeat=may_repeat, by_copy=by_copy, stage=stage, **parts)

    return _once_used(op, text, general, 3)


def backward(op: Op) -> Callable[..., Any]:
    """The `_backward` of the op's nodes."""
    return _once_used(op, lambda _: _backward_text(op), _once_used(op, lambda _: _recorded_text(op), OpNode._backward))
