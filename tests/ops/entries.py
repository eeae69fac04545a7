"""How a line of a catalogue is written, and the tensors that it stands for."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import torch


class X:
    """An operand of random values in `domain`. It takes each dtype and layout under test."""

    def __init__(self, *shape, domain=(-2, 2), grad=True):
        self.shape, self.domain, self.grad = shape, domain, grad

    def resized(self, shape):
        return X(*shape, domain=self.domain, grad=self.grad)

    def draw(self, rng, dtype):
        dtype, (low, high) = np.dtype(dtype), self.domain
        if dtype.kind == "b":
            return np.asarray(rng.random(self.shape) < 0.6)
        if dtype.kind in "iu":
            low = max(low, 0) if dtype.kind == "u" else low
            return np.asarray(rng.integers(np.ceil(low), np.ceil(high) + 1, self.shape), dtype)
        values = rng.uniform(low, high, self.shape)
        return np.asarray(values + 1j * rng.uniform(-1, 1, self.shape) if dtype.kind == "c" else values, dtype)


class Fixed:
    """An operand that keeps its values and dtype: an index, a mask, labels."""

    grad = False

    def __init__(self, values, dtype=None):
        self.values = np.array(values, dtype)
        self.shape = self.values.shape

    def resized(self, shape):
        return Fixed(np.resize(self.values, shape))

    def draw(self, rng, dtype):
        return self.values.copy()


@dataclass(frozen=True)
class Case:
    """`function(library, *tensors)` returns a tensor or a tuple. So do its variants, where it has them.

    `but` maps what is not to be checked to the reason. Its keys are names of dtypes, of layouts or of
    checks, or "strides", "aliasing", "gradient" (against PyTorch's), "finite_differences",
    "second_derivative" and "strict".
    """

    name: str
    function: Callable
    operands: tuple
    in_place: Callable | None = None  # writes to the first tensor
    with_out: Callable | None = None  # takes the keyword `out`
    method: Callable | None = None
    but: Mapping[str, str] = field(default_factory=dict)
    slack: float = 1  # multiplies the tolerances

    def resized(self, shapes):
        return replace(self, operands=tuple(operand.resized(shape) for operand, shape in zip(self.operands, shapes)))


def case(name, function, *operands, **details):
    """An entry for any expression: `case("x @ x.T", lambda torch, x: x @ x.T, X(2, 3))`."""
    return Case(name, function, operands, **details)


def _substitute(item, take):
    if isinstance(item, X | Fixed):
        return take(item)
    if isinstance(item, dict):
        return {key: _substitute(value, take) for key, value in item.items()}
    if isinstance(item, list | tuple):
        return type(item)(_substitute(part, take) for part in item)
    return take(item) if isinstance(item, _Dtype) else item


class _Dtype(str):
    """The name of a dtype. A call that holds nothing of PyTorch's can be compiled."""


def _find(root, path):
    try:
        return operator.attrgetter(path)(root)
    except AttributeError:
        return None


def call(path, *args, but=None, slack=1, **keywords):
    """An entry for one call: `call("sum", X(2, 3), 1, keepdim=True)`, `call("nn.functional.gelu", X(3))`.

    The method, the in-place form and `out=` are checked too, where PyTorch has them. A PyTorch dtype
    among the arguments stands for each library's own.
    """
    operands = []
    args = tuple(_Dtype(each) if isinstance(each, torch.dtype) else each for each in args)
    keywords = {key: _Dtype(each) if isinstance(each, torch.dtype) else each for key, each in keywords.items()}

    def describe(item):
        if not isinstance(item, _Dtype):
            operands.append(item)
        return getattr(item, "shape", item)

    shown, named = _substitute((args, keywords), describe)
    name = f"{path}({','.join([*map(str, shown), *(f'{k}={v}' for k, v in named.items())])})".replace(" ", "")

    def calling(target):
        def run(library, *tensors, **extra):
            supply = iter(tensors)

            def take(item):
                return getattr(library, str(item).split(".")[1]) if isinstance(item, _Dtype) else next(supply)

            given, given_keywords = _substitute((args, keywords), take)
            return operator.attrgetter(target)(library)(*given, **given_keywords, **extra)

        return run if callable(_find(torch, target)) else None

    on_tensor = bool(args) and isinstance(args[0], X | Fixed)
    function, method = calling(path), calling(f"Tensor.{path}") if on_tensor else None
    in_place = calling(f"Tensor.{path}_") if on_tensor else None
    return Case(name, function or method, tuple(operands), in_place, function, function and method, but or {}, slack)
