"""Pickles and copies keep layout, flags, attributes and sharing."""

import copy
import inspect
import pickle
import pickletools

import numpy as np
import pytest
from tensors.twins import agree, both_refuse, lines

import mutagrad as t


class Tagged(t.Tensor):
    __slots__ = ("tag",)


def through_pickle(value, protocol=None):
    return pickle.loads(pickle.dumps(value, protocol))


DEEP = [copy.deepcopy, through_pickle, lambda value: through_pickle(value, 2)]

TENSORS = """
[t.ones(2, dtype=d) for d in (t.bool, t.uint8, t.int32, t.int64, t.float16, t.float64, t.complex64)]
t.tensor(2.0), t.zeros(0, 3), t.ones(4)[4:], t.ones(3, requires_grad=True)
t.arange(24.0).view(2, 3, 4).permute(2, 0, 1)[1::2], t.arange(3).expand(2, 3), t.arange(5).unfold(0, 3, 1)
t.from_numpy(np.arange(24.0).reshape(4, 6).T[1:, ::2]), t.ones(2, 3).t() * 2
t.nn.Parameter(t.ones(2)), t.nn.Parameter(t.ones(2), requires_grad=False)
t.Size([2, 3]), t.float64, t.bool, t.device("cuda:1"), t.channels_last, t.strided
"""


@pytest.mark.parametrize("duplicate", [*DEEP[:2], copy.copy])
@pytest.mark.parametrize("code", lines(TENSORS))
def test_copies_match_pytorch(code, duplicate):
    agree(f"[duplicate(x) for x in ({code})]", duplicate=duplicate)


@pytest.mark.parametrize("duplicate", DEEP)
def test_sharing_survives_and_writes_stay_safe(duplicate):
    base = t.arange(6.0)
    whole, part, bits = duplicate([base, base[2:4], base.view(t.int32)])
    weight = t.ones(2, requires_grad=True)
    loss = (weight * part).sum()
    whole.zero_()
    loss.backward()
    assert (part.tolist(), bits.tolist(), weight.grad.tolist()) == ([0, 0], [0] * 6, [2, 3])
    assert base.tolist() == [0, 1, 2, 3, 4, 5]
    assert whole._array.dtype is t.float32.numpy


@pytest.mark.parametrize("duplicate", DEEP)
def test_subclass_attributes_and_cycles(duplicate):
    x = t.ones(2).as_subclass(Tagged)
    x.tag, x.notes = "slot", [x]
    y = duplicate(x)
    assert (type(y), y.tag) == (Tagged, "slot") and y.notes[0] is y


def test_only_deepcopy_carries_the_gradient():
    code = "x = t.ones(2, requires_grad=True); x.sum().backward(); [f(x).grad for f in ways]"
    agree(code, ways=[*DEEP, copy.copy])
    x = t.ones(2, requires_grad=True)
    x.sum().backward()
    copy.deepcopy(x).sum().backward()
    assert x.grad.tolist() == [1, 1]


def test_shallow_copy_shares_memory_but_not_the_version():
    agree("import copy; x = t.ones(2); y = copy.copy(x); y.add_(1); x, x._version")


def test_non_leaves():
    both_refuse("import copy; copy.deepcopy(t.ones(2, requires_grad=True) * 2)", "support the deepcopy protocol")
    agree("duplicate(t.ones(2, requires_grad=True) * 2)", duplicate=through_pickle)


@pytest.mark.parametrize("duplicate", DEEP)
def test_a_copy_of_read_only_memory_is_writable(duplicate):
    assert duplicate(t.from_numpy(np.broadcast_to(np.ones(2), (2,)))).add_(1).tolist() == [2, 2]


def test_out_of_band_buffers_alias_nothing():
    x, buffers = t.ones(1000), []
    y = pickle.loads(pickle.dumps(x, 5, buffer_callback=buffers.append), buffers=buffers)
    y.zero_()
    assert not buffers and x.sum().item() == 1000


def test_pickles_name_only_top_level_names():
    data = pickle.dumps([t.ones(2), t.Generator(), t.float32, t.device("cpu"), t.Size([1]), t.channels_last], 3)
    modules = {name.split()[0] for code, name, _ in pickletools.genops(data) if code.name == "GLOBAL"}
    assert modules <= {"mutagrad", "builtins"}


# [x, x[1:]] for x = tensor([1, 2, 3], dtype=int16)
KEPT = (
    b"\x80\x03](cmutagrad\n_rebuild_tensor\nq\x00(cmutagrad\n_rebuild_storage\nC\x06\x01\x00\x02\x00\x03\x00"
    b"X\x05\x00\x00\x00int16q\x01K\x03\x85K\x02\x85\x87q\x02\x86Rq\x03K\x00h\x02\x89NtR"
    b"h\x00(h\x03K\x02h\x01K\x02\x85K\x02\x85\x87\x89NtRe."
)


def test_a_kept_pickle_still_loads():
    whole, tail = pickle.loads(KEPT)
    tail.mul_(2)
    assert (whole.tolist(), whole.dtype) == ([1, 4, 6], t.int16)


def test_a_damaged_pickle_cannot_reach_other_memory():
    with pytest.raises(ValueError):
        pickle.loads(KEPT.replace(b"h\x03K\x02", b"h\x03K\x04"))


@pytest.mark.parametrize("path", ["", ".nn.functional", ".special", ".linalg", ".Tensor"])
def test_every_function_pickles_as_itself(path):
    holder = eval(f"t{path}")
    found = [getattr(holder, name) for name in dir(holder) if not name.startswith("_")]
    functions = [each for each in found if inspect.isfunction(each)]
    assert len(functions) > 20 and all(pickle.loads(pickle.dumps(each)) is each for each in functions)
