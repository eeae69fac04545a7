"""Dtypes, promotion, conversions, sizes, devices and subclasses, against PyTorch."""

import weakref

import pytest
from tensors.twins import agree, both_refuse, lines, refusals

import mutagrad

NAMES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64", "complex64", "complex128"]

WORKS = """
x = t.ones(2); [y is x for y in (x.to("cpu"), x.to(t.float32), x.to(x), x.float(), x.cpu(), x.contiguous(), x.to())]
x = t.ones(2); [y is x for y in (x.to(copy=True), x.to(t.float32, False, True), x.to("cpu", t.float32, True, False))]
x = t.ones(2); x.to(t.int8), x.to("cpu", t.int8), x.to(dtype=t.int8, device=None), x.to(x.long()), x.to(float)
x = t.ones(2); x.to(t.device("cpu"), non_blocking=True), x.to(None, t.int8), x.to(device="cpu", dtype=t.half)
x = t.ones(2, requires_grad=True); x.double(), x.long(), x.to(copy=True), x.clone(), x.cfloat(), x.type_as(x.half())
x = t.ones(2, 3).t(); x.double(), x.clone(), x.contiguous(), x.clone(memory_format=t.contiguous_format)
x = t.ones(2, 3).t(); x.to(t.float64, memory_format=t.contiguous_format), x.to(memory_format=t.preserve_format)
x = t.ones(2, 3, 4, 5).to(memory_format=t.channels_last); x, x.is_contiguous(memory_format=t.channels_last), x.half()
x = t.ones(2); x.type(), x.long().type(), x.type(t.int8), x.type("torch.DoubleTensor"), x.type(t.LongTensor)
x = t.tensor([-1.7, 0.0, 2.9]); x.int(), x.bool(), x.char(), x.short(), x.cdouble(), t.tensor([-1, 300]).byte()
t.tensor([1e10]).half(), t.tensor([1j, 0]).bool(), t.ones(3).expand(2, 3).double()
x = t.ones(2, 3); x.numel(), x.nelement(), x.element_size(), x.nbytes, x.itemsize, x.is_cuda, x.is_cpu, x.is_sparse
x = t.ones(2, 3); x.device, x.layout, x.dim(), x.ndim, len(x), x.size(-1), x.stride(), x[1].storage_offset()
x = t.ones(1); x.is_floating_point(), x.is_complex(), x.is_signed()
[(d.is_floating_point, d.is_complex, d.is_signed, d.itemsize, str(d)) for d in (t.bool, t.uint8, t.half, t.cfloat)]
t.float is t.float32, t.long, t.int, t.short, t.double, t.cdouble, isinstance(t.int8, t.dtype), {t.int8: 1}[t.int8]
t.cfloat.to_real(), t.double.to_complex(), t.can_cast(t.float64, t.half), t.can_cast(t.half, t.int64)
[(i.bits, i.eps, i.max, i.min, i.tiny, i.resolution, i.dtype) for i in map(t.finfo, (t.half, t.float, t.double))]
[(i.bits, i.max, i.min, i.dtype) for i in map(t.iinfo, (t.uint8, t.int8, t.int32, t.int64))]
t.finfo(), t.finfo(t.float64), t.finfo(t.cfloat).eps, t.iinfo(t.int32), t.finfo(t.half) == t.finfo(t.half)
s = t.ones(2, 3, 4).shape; s, s[1:], s[-1], s + (1,), (1,) + s, s * 2, s.numel(), s == (2, 3, 4), list(s), str(s)
t.Size(), hash(t.Size([2])) == hash((2,)), t.Size(range(2))
t.device("cpu"), t.device("cuda", 1), t.device("cuda:0").index, str(t.device("cpu:0")), t.device(t.device("mps")).type
t.device("cpu") == t.device("cpu"), t.device("cpu") == t.device("cpu:0"), t.device("cpu") == "cpu"
S = type("S", (t.Tensor,), {}); x = S([1, 2]); [type(y).__name__ for y in (x, x + 1, x[0], x.sum(), x.double())]
S = type("S", (t.Tensor,), {}); x = S([1, 2]); [type(y).__name__ for y in (t.ones(2) * x, x.detach(), t.cat([x, x]))]
S = type("S", (t.Tensor,), {}); x = S([1, 2]); [type(y).__name__ for y in (t.zeros_like(x), x.new_ones(2), x.clone())]
S = type("S", (t.Tensor,), {}); x = t.ones(2, requires_grad=True); x.as_subclass(S).sum().backward(); x.grad
S = type("S", (t.Tensor,), {}); x = t.ones(2); y = t.Tensor._make_subclass(S, x, True); x += 1; y.tolist(), y.is_leaf
x = t.ones(2); x.note = "kept"; x.note, x in {x}, hash(x) == hash(x)
x = t.ones(2, 3); x.sum(axis=1, keepdims=True), t.cat([x, x], axis=1), x.view(np.int64(3), -1), x[np.int64(1)]
x = t.tensor(1); [5, 6][x], list(range(x)), "ab" * x, "%d %.1f" % (x, x), np.float64(2) * x, x * np.float32(2)
"""
REFUSED = """
t.ones(2).to("gpu")  # device type at start of device string
t.ones(2).to("float32")
t.ones(2).to(np.float32)
t.ones(2).to(t.int8, t.int16)
t.ones(2).to(t.int8, dtype=t.int16)
t.ones(2).to([1])
t.ones(2).to(memory_format=t.channels_last)  # required rank 4
t.ones(2).type("torch.Float")  # invalid type
t.ones(2).type_as(1)
t.ones(2, 3).t().contiguous(memory_format=t.preserve_format)
t.ones(2).is_contiguous(memory_format="channels_last")
t.finfo(t.int32)  # requires a floating point input type
t.iinfo(t.float32)  # requires an integer input type
t.device("cpu:x")  # Invalid device string
t.device("cpu", -1)  # must not be negative
t.device(None)
t.promote_types(t.uint64, t.int8)  # not supported
t.result_type(t.ones(1), "a")
len(t.tensor(1))  # len() of a 0-d tensor
np.ones(2) * t.ones(2)
"""


@pytest.mark.parametrize("code", lines(WORKS))
def test_works_as_in_pytorch(code):
    agree(code)


@pytest.mark.parametrize(("code", "phrase"), refusals(REFUSED))
def test_refused_as_in_pytorch(code, phrase):
    both_refuse(code, phrase)


@pytest.mark.parametrize("first", NAMES)
def test_promotion_table(first):
    for second in NAMES:
        if "float16" in (first, second) and "complex" in first + second:
            continue  # PyTorch has complex32 for these
        setup = f"a, b = t.{first}, t.{second}; xs, ys = [[t.ones(s, dtype=d) for s in (1, ())] for d in (a, b)]"
        agree(f"{setup}; t.promote_types(a, b), [(t.result_type(x, y), x * y) for x in xs for y in ys]")
    numbers = "True, 2, 2.5, np.float64(2), np.int32(2)" + ", 1j" * (first != "float16")
    agree(f"[t.ones(shape, dtype=t.{first}) * number for shape in (1, ()) for number in ({numbers})]")


def test_a_weak_reference_dies_with_the_last_name(no_collector):
    x = mutagrad.ones(2, requires_grad=True)
    ref = weakref.ref(x)
    assert ref() is x
    del x
    assert ref() is None
