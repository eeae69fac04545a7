"""`tensor[key]` and `tensor[key] = value` against PyTorch, on generated keys."""

from dataclasses import dataclass

import numpy as np
import pytest
import torch
from ops.judging import array, assert_all_close, assert_close, attempt, generator, gradients, noted, on_both, tensor

import mutagrad

pytestmark = pytest.mark.filterwarnings("ignore:Using a non-tuple sequence")

SHAPES = [(), (4,), (3, 4), (2, 3, 4), (2, 1, 3, 2), (3, 0, 2)]
KEYS_PER_SHAPE = 400


@dataclass
class AsTensor:
    """An index that each library gets as a tensor of its own."""

    values: np.ndarray


def _spelt(rng, values):
    """The same index as a tensor, an array or a list."""
    form = rng.integers(4)
    return values if form == 0 else values.tolist() if form == 1 and values.size else AsTensor(values)


def _item(rng, sizes):
    """An index for the first of `sizes`, now and then a wrong one, and how many of them it covers."""
    size = sizes[0] if sizes else 1
    reach = max(size, 1) + (rng.random() < 0.05)

    def bound():
        return None if rng.random() < 0.4 else int(rng.integers(-size - 1, size + 2))

    match rng.choice(
        ["int", "slice", "None", "...", "bool", "array", "mask"], p=[0.2, 0.25, 0.1, 0.05, 0.05, 0.25, 0.1]
    ):
        case "int":
            at = rng.integers(-reach, reach)
            return [int(at), at, AsTensor(np.array(at))][rng.integers(3)], 1
        case "slice":
            return slice(bound(), bound(), [None, 1, 2, 3][rng.integers(4)]), 1
        case "None":
            return None, 0
        case "...":
            return ..., max(len(sizes) - 1, 0)
        case "bool":
            flag = bool(rng.random() < 0.8)
            return flag if rng.random() < 0.5 else AsTensor(np.array(flag)), 0
        case "array":
            shape = [(2,), (2,), (1,), (3, 1), (3, 2), (0,)][rng.integers(6)]
            return _spelt(rng, rng.integers(-reach, reach, shape).astype(rng.choice(["int64", "int32"]))), 1
        case _:
            shape = sizes[: rng.integers(1, 3)] or (1,)
            mask = rng.random(shape) < 0.6  # PyTorch counts the dimensions only of a mask that is a tensor
            return _spelt(rng, mask) if mask.ndim == 1 else AsTensor(mask), mask.ndim


def keys(shape):
    rng = generator("keys", shape)
    for _ in range(KEYS_PER_SHAPE):
        items, dim = [], 0
        while rng.random() < (0.85 if dim < len(shape) else 0.15):
            item, covered = _item(rng, shape[dim:])
            if item is not ... or not any(earlier is ... for earlier in items):
                items.append(item)
                dim += covered
        key = items[0] if len(items) == 1 and rng.random() < 0.7 else tuple(items)
        if not _only_we_check(shape, key):
            yield key


def _only_we_check(shape, key):
    """PyTorch does not check index arrays against the bounds where the result is empty."""
    ours = attempt(lambda library: library.zeros(shape)[key_for(library, key)], mutagrad)
    return (
        isinstance(ours, IndexError)
        and "out of bounds" in str(ours)
        and (named := positions(shape, key)) is not None
        and not named.size
    )


def key_for(library, key):
    if isinstance(key, tuple):
        return tuple(key_for(library, item) for item in key)
    return tensor(library, key.values) if isinstance(key, AsTensor) else key


def read(library, values, key):
    x = tensor(library, values, True)
    result = x[key_for(library, key)]
    return result, result._is_view(), *gradients(library, [result], [x])


def positions(shape, key):
    """The flat position of each element that a key names. None if PyTorch refuses it."""
    try:
        return array(torch.arange(np.prod(shape, dtype=int)).reshape(shape)[key_for(torch, key)])
    except (IndexError, RuntimeError):
        return None


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_reading(shape):
    values = generator(shape).normal(size=shape)
    for key in keys(shape):
        with noted(key):
            if pair := on_both(lambda library, key=key: read(library, values, key)):
                assert_all_close(*pair)


def write(library, values, key, stored):
    x, source = tensor(library, values, True), tensor(library, stored, True)
    target = x.clone()
    target[key_for(library, key)] = source
    return target, *gradients(library, [target], [x, source])


def last_write_wins(library, values, named, stored):
    """What `write` should give, one element at a time."""
    x, source = tensor(library, values, True), tensor(library, stored, True)
    target = x.flatten().clone()
    for position, value in zip(named.ravel(), source.expand(named.shape).flatten()):
        target[position] = value
    target = target.view(x.shape)
    return target, *gradients(library, [target], [x, source])


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_writing(shape):
    rng = generator("writing", shape)
    values = rng.normal(size=shape)
    for key in keys(shape):
        with noted(key):
            named = positions(shape, key)
            if named is None:
                with pytest.raises(IndexError):
                    write(mutagrad, values, key, 1.0)
                continue
            stored = rng.normal(size=[named.shape, named.shape[1:], ()][rng.integers(3)])
            assert_all_close(write(mutagrad, values, key, stored), last_write_wins(torch, values, named, stored))
            if len(np.unique(named)) == named.size:
                assert_close(write(mutagrad, values, key, stored)[0], write(torch, values, key, stored)[0])


def test_of_repeated_indices_the_last_write_alone_gets_gradient():
    values = mutagrad.tensor([1.0, 2.0, 3.0], requires_grad=True)
    index = mutagrad.tensor([0, 1, 0])
    for store in (
        lambda x: x.index_put((index - 2,), values),
        lambda x: x.scatter(0, index, values),
        lambda x: x.index_copy(0, index, values),
    ):
        result = store(mutagrad.zeros(2))
        assert result.tolist() == [3, 2]
        assert mutagrad.autograd.grad(result.sum(), values)[0].tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    "key",
    [(0, slice(None), [0, 1]), [[0, 1], [1, 0]], [], [True, False], range(2), np.array([1], np.uint32), (..., ...)],
    ids=str,
)
def test_unusual_keys(key):
    assert_close(*on_both(lambda library: library.arange(24).reshape(2, 3, 4)[key]))


@pytest.mark.parametrize("key", [0, slice(1, None), [0, 1], np.array([True, False])], ids=str)
@pytest.mark.parametrize("value", [2.7, True, np.float64(3), np.int64(-1)], ids=repr)
def test_a_number_is_converted_when_stored(key, value):
    def store(library):
        x = library.arange(6).reshape(2, 3)
        x[key] = value
        return x

    assert_close(*on_both(store))


def test_a_write_may_read_its_own_target():
    x = mutagrad.tensor([1, 2, 0])
    x[x] = x
    assert x.tolist() == [0, 1, 2]
