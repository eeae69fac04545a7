"""A pointwise rule as one op, for `create_graph`: `g * (1 - out * out)` is recorded once and not three times.

The rule is run on stand-ins, which gives it as a graph of ops. Running those ops' own rules backwards over the graph
gives the rules of the new op, and each of them becomes one op in turn when it is first used. So any order follows from
the declarations, and no derivative is written twice.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, wraps
from itertools import count
from typing import Any

from .dtypes import FLOAT32, FLOAT64
from .op import OPS, Op
from .rules import Rule
from .xp import ARRAYS, TENSORS, Namespace, Value

# The operators, by the names of their ops and of their methods.
_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "true_divide": "/", "pow_fixed": "**"}
_TESTS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!=", "and": "&", "or": "|"}
_METHODS = {"true_divide": "truediv", "pow_fixed": "pow"}

_declared: dict[str, Callable] = {}  # by the text of their formulas, many of which recur from order to order
_serial = count()


class Term:
    """An op and its arguments, which are terms or numbers. Without arguments, it is a parameter."""

    def __init__(self, graph: Graph, name: str, arguments: tuple[Any, ...] = ()) -> None:
        self.graph, self.name, self.arguments = graph, name, arguments

    def __neg__(self) -> Term:
        return self.graph.apply("neg", self)

    def __bool__(self) -> bool:
        raise TypeError("the rule branches on a value")


for _name in (*_ARITHMETIC, *_TESTS):
    _method = _METHODS.get(_name, _name)
    setattr(Term, f"__{_method}__", lambda a, b, name=_name: a.graph.apply(name, a, b))
    setattr(Term, f"__r{_method}__", lambda a, b, name=_name: a.graph.apply(name, b, a))


class Graph:
    """The terms in the order that they were made, each once. It is also the `xp` that makes them."""

    def __init__(self) -> None:
        self.terms: dict[Any, Term] = {}

    def apply(self, name: str, *arguments: Any) -> Term:
        if not all(type(each) in (Term, int, float) for each in arguments):
            raise TypeError("only real numbers can be constants")
        key = name, *[id(each) if type(each) is Term else repr(each) for each in arguments]
        return self.terms.setdefault(key, Term(self, name, arguments))

    def __getattr__(self, name: str) -> Callable[..., Term]:
        if not hasattr(OPS.get(name), "fusion"):
            raise AttributeError(f"{name} is not a pointwise op")
        return partial(self.apply, name)

    def leading_to(self, result: Term) -> list[Term]:
        needed = {id(result)}
        for term in reversed(self.terms.values()):
            if id(term) in needed:
                needed.update(map(id, term.arguments))
        return [term for term in self.terms.values() if id(term) in needed]

    def gradient(self, result: Term, seed: Term, operand: Term) -> Term:
        """Reverse mode. Raises KeyError if `result` does not vary smoothly with `operand`."""
        terms, varying, grads = self.leading_to(result), {id(operand)}, {id(result): seed}
        for term in terms:
            if term.name not in _TESTS and not varying.isdisjoint(map(id, term.arguments)):
                varying.add(id(term))
        for term in reversed(terms):
            if not (term.arguments and id(term) in varying and id(term) in grads):
                continue
            op = OPS[term.name]
            values = dict(zip((*op.operands, *op.options), term.arguments, strict=True), out=term)
            if not varying.isdisjoint(map(id, term.arguments[op.arity :])):
                raise TypeError("an option has no derivative")
            for slot, rule in zip(op.differentiable, op.rules):
                if (key := id(term.arguments[slot])) in varying:
                    part = rule.formula(self, grads[id(term)], *[values[name] for name in rule.reads])
                    grads[key] = grads[key] + part if key in grads else part
        return grads[id(operand)]

    def source(self, result: Term, parameters: Sequence[Term]) -> str:
        """The text of a function that computes `result`. Written out, it runs as fast as a rule made by hand."""
        names = {id(each): each.name for each in parameters}
        lines = [f"def formula(xp, {', '.join(names.values())}):"]
        for term in self.leading_to(result):
            if term.arguments:
                shown = [names.get(id(each)) or f"({each!r})" for each in term.arguments]
                symbol = (_ARITHMETIC | _TESTS).get(term.name)
                call = f"-{shown[0]}" if term.name == "neg" else f"xp.{term.name}({', '.join(shown)})"
                names[id(term)] = f"v{len(lines)}"
                lines.append(f"    {names[id(term)]} = {f' {symbol} '.join(shown) if symbol else call}")
        return "\n".join([*lines, f"    return {names[id(result)]}"])


def _function(source: str) -> Callable[..., Value]:
    scope: dict[str, Any] = {"__name__": __name__, "inf": float("inf"), "nan": float("nan")}
    exec(compile(source, f"{__file__}:<rule>", "exec"), scope)
    return scope["formula"]


def _declare(op: Op, formula: Callable[..., Value], reads: Sequence[str]) -> Callable | None:
    """The call of an op that computes a rule. None for a short rule, which keeps the nodes that PyTorch shows."""
    graph, arity = Graph(), 1 + sum(name not in op.options for name in reads)
    if any(name in op.options for name in reads[: arity - 1]):
        return None
    parameters = [graph.apply(f"x{position}") for position in range(1 + len(reads))]
    result, seed = formula(graph, *parameters), graph.apply("g")
    if sum(bool(term.arguments) for term in graph.leading_to(result)) < max(arity, 3):
        return None
    source = graph.source(result, parameters)
    node = op.node_class.__name__.rstrip("0123456789").replace("BackwardBackward", "Backward") + "Backward0"
    if (key := f"{node} {arity} {source}") not in _declared:
        rules: dict[str, Any] = {}
        for operand in parameters[:arity]:
            grad = graph.gradient(result, seed, operand)
            used = set(map(id, graph.leading_to(grad)))
            rules[operand.name] = _function(graph.source(grad, [seed, *[p for p in parameters if id(p) in used]]))
        name, options = f"{op.name}_backward{next(_serial)}", [each.name for each in parameters[arity:]]
        made: Any = type(op)(name, _function(source), options=options, node=node, **rules)
        del OPS[name], vars(ARRAYS)[name], vars(TENSORS)[name]  # no rule can name it
        made.name = op.name.removesuffix("_backward") + "_backward"
        _declared[key] = made.call
    return _declared[key]


def as_one_op(op: Op, rule: Rule) -> Callable[..., Value]:
    """The rule's formula, which on real tensors of one dtype is one op if it can be."""
    formula, tensors = rule.formula, sum(name not in op.options for name in rule.reads)
    declared: list[Callable | None] = []

    @wraps(formula)
    def recorded(xp: Namespace, g: Value, *values: Any) -> Value:
        if xp is not TENSORS or ((dtype := g._array.dtype) is not FLOAT32 and dtype is not FLOAT64):
            return formula(xp, g, *values)
        if not declared:
            try:
                declared.append(_declare(op, formula, rule.reads))
            except (AttributeError, KeyError, NotImplementedError, TypeError, ValueError):  # beyond stand-ins
                declared.append(None)
        if (call := declared[0]) is None:
            return formula(xp, g, *values)
        for value in values[:tensors]:
            if value._array.dtype is not dtype:
                return formula(xp, g, *values)
        return call(g, *values)

    return recorded
