"""Factories, `tensor()` and the legacy types, against PyTorch."""

import pytest
from tensors.twins import agree, both_refuse, lines, refusals

import mutagrad

WORKS = """
t.zeros(2, 3), t.ones((2, 3)), t.zeros([]), t.zeros(size=(2,)), t.ones(t.Size([2])), t.empty(0, 3), t.zeros(())
t.zeros(np.int64(2), t.tensor(3)), t.ones((np.int32(2), t.tensor(1))), t.zeros(np.zeros((2, 1)).shape)
t.ones(2, dtype=t.bool), t.ones(2, dtype=int), t.ones(2, dtype=float), t.ones(2, dtype=bool), t.ones(1, dtype=complex)
t.ones(2, device="cpu", layout=t.strided, requires_grad=True, pin_memory=False), t.ones(1, device=t.device("cpu:0"))
t.zeros(2, out=t.ones(2).long()), t.arange(3, out=t.ones(0)), t.eye(2, out=t.ones(2, 2).double())
t.empty(2, 3, 4, 5, memory_format=t.channels_last).zero_()
t.full((2,), 1), t.full([2], 1.5), t.full((), True), t.full((1,), 1j), t.full((1,), 2.7, dtype=t.int32)
t.full((2,), np.float64(2)), t.full((2,), np.int32(2)), t.full((2,), t.tensor(2.5)), t.full(size=(1,), fill_value=3)
x = t.ones(2, 3, 4).permute(2, 0, 1); t.zeros_like(x), t.ones_like(x[::2]), t.full_like(x, 2, dtype=t.int8)
x = t.ones(2, 3).t(); t.zeros_like(x, memory_format=t.contiguous_format), t.ones_like(t.ones(3).expand(2, 3))
t.zeros_like(t.ones(2, 3, 4, 5), memory_format=t.channels_last), t.ones_like(t.ones((), requires_grad=True))
x = t.ones(1).short(); x.new_zeros(2), x.new_ones((1, 2), dtype=t.half), x.new_full((2,), 3.5), x.new_tensor([1.5])
x = t.ones(1).double(); x.new(), x.new([1, 2]), x.new(2, 3).shape, x.new_empty(0, 2), x.new_zeros(size=())
t.arange(5), t.arange(5.0), t.arange(1, 4), t.arange(1, 2.5, 0.5), t.arange(5, 0, -2), t.arange(0), t.arange(end=2)
t.arange(0, 1, 0.1), t.arange(1, 1.3, 0.1), t.arange(3, dtype=t.float64), t.arange(start=1, end=7, step=3)
t.arange(np.int64(3)), t.arange(t.tensor(3)), t.arange(np.float64(2)), t.arange(2**60, 2**60 + 2), t.arange(True)
t.arange(0, 5, 1.5, dtype=t.int64), t.arange(0.5, 3.7, dtype=t.int32), t.arange(300, dtype=t.uint8)
t.linspace(0, 1, 5), t.linspace(3, -3, steps=7), t.linspace(0, 1, 1), t.linspace(0, 1, 0), t.linspace(0, 1j, 3)
t.linspace(0, 10, 4, dtype=t.int64), t.linspace(t.tensor(0.0), t.tensor(2), 3), t.linspace(0, 1, np.int64(3))
t.eye(3), t.eye(2, 3), t.eye(0), t.eye(2, dtype=t.bool)
t.tensor(1), t.tensor(1.0), t.tensor(True), t.tensor(1j), t.tensor([]), t.tensor([[], []]), t.tensor(range(3))
t.tensor([1, 2.5]), t.tensor([True, 2]), t.tensor([1, 1j]), t.tensor(((1, 2), [3, 4])), t.tensor([2**62, 1])
t.tensor(np.ones(2)), t.tensor(np.ones((2, 3), "i2").T), t.tensor(np.float64(1)), t.tensor(np.array(True))
t.tensor([np.float64(1), 2.0]), t.tensor([np.float32(1), 2]), t.tensor([np.int32(1), 2]), t.tensor([np.int8(1)])
t.tensor([np.ones(2), np.zeros(2)]), t.tensor([np.ones(2, "f4"), [1, 2]]), t.tensor([np.True_, False])
t.tensor([t.tensor(1), t.tensor(2.5)]), t.tensor([t.ones(1), t.ones(1)]), t.tensor([t.tensor(1.0).double(), 2])
t.tensor([1.7, -1.7], dtype=t.int32), t.tensor([0, 2], dtype=t.bool), t.tensor([1], dtype=t.half), t.tensor([1e300])
t.tensor([2**63], dtype=t.uint64), t.tensor([2**70], dtype=t.float64), t.tensor([-1], dtype=t.int8)
t.tensor(np.array([300.0]), dtype=t.int16), t.tensor(np.array([300]), dtype=t.uint8), t.tensor([2**70, 0.5])
t.tensor(t.ones(2, requires_grad=True)), t.tensor([1.0], requires_grad=True), t.tensor(t.Size([2, 3]))
t.tensor([2**64 - 1, 1], dtype=t.uint64), t.tensor([], dtype=t.int32), t.tensor(bytearray(b"ab"))
import collections, array; t.tensor(collections.deque([1, 2])), t.tensor(array.array("d", [1, 2]))
a = np.zeros(2); x, y, z = t.tensor(a), t.as_tensor(a), t.as_tensor(a, dtype=t.float32); a += 1; x, y, z
x = t.ones(2, requires_grad=True); t.as_tensor(x) is x, t.as_tensor(x, dtype=t.float64), t.as_tensor([1, 2])
t.Tensor(), t.Tensor([1, 2]), t.Tensor(2, 3).shape, t.Tensor(t.Size([2, 3])).shape, t.Tensor((2, 3)), t.Tensor([[True]])
t.Tensor(np.ones(2)), t.Tensor(t.ones(2).long()), t.Tensor(np.int64(2)).shape, t.Tensor(size=(2, 3)).shape
a = np.zeros(2, "f4"); x = t.Tensor(a); a += 1; x
t.FloatTensor([1]), t.DoubleTensor(0), t.LongTensor([1.5]), t.IntTensor(np.ones(2)), t.BoolTensor([0, 2])
t.ByteTensor([1]), t.CharTensor([1]), t.ShortTensor([1]), t.HalfTensor([1]), t.FloatTensor(t.ones(2))
x = t.ones(1); isinstance(x, t.FloatTensor), isinstance(x, t.LongTensor), isinstance(1, t.FloatTensor)
t.LongTensor.dtype, t.is_tensor(t.ones(1)), t.is_tensor(np.ones(1))
"""
REFUSED = """
t.zeros()
t.zeros(2.0)
t.zeros(2, -1)
t.zeros(2, None)
t.zeros(2, dtype=np.float32)  # must be torch.dtype
t.zeros(2, dtype="float32")
t.zeros(2, colour=1)
t.zeros(2, requires_grad=1)
t.zeros(2, device="gpu")  # device type at start of device string
t.zeros(2, dtype=t.int64, requires_grad=True)  # Only Tensors of floating point and complex dtype
t.zeros(2, dtype=t.int64, out=t.ones(2))  # does not match dtype of out parameter
t.zeros(2**55)  # can't allocate memory
t.zeros_like([1])  # must be Tensor, not list
t.full((2,), "a")
t.full((2,), 300, dtype=t.uint8)  # without overflow
t.full((2,), 1e300)  # without overflow
t.arange()
t.arange(0, 1, 0)  # step must be nonzero
t.arange(1, 0)  # inconsistent with step sign
t.arange(float("inf"))  # unsupported range
t.linspace(0, 1, -1)  # number of steps must be non-negative
t.linspace(0, 1, 2.5)
t.eye(-1)
t.tensor([[1, 2], [3]])  # expected sequence of length 2 at dim 1 (got 1)
t.tensor([[[1], [2]], [[3], []]])  # expected sequence of length 1 at dim 2 (got 0)
t.tensor([[1], 2])  # not a sequence
t.tensor([1, [2]])
t.tensor("a")  # invalid data type 'str'
t.tensor(["a"])  # too many dimensions 'str'
t.tensor(None)  # Could not infer dtype of NoneType
t.tensor({1: 2})  # Could not infer dtype of dict
t.tensor(x for x in [1])  # Could not infer dtype of generator
t.tensor([2**63])  # Overflow
t.tensor([300], dtype=t.uint8)  # without overflow
t.tensor([float("nan")], dtype=t.int32)  # without overflow
t.tensor([1j], dtype=t.float32)  # not complex
t.tensor(np.array(["a"]))  # can't convert np.ndarray of type
t.tensor(np.array([None]))  # can't convert np.ndarray of type
x = []; x.append(x); t.tensor(x)
t.Tensor(1.5)  # must be a sequence
t.Tensor([1], [2])
t.LongTensor(t.ones(2))  # expected
"""


@pytest.mark.parametrize("code", lines(WORKS))
def test_works_as_in_pytorch(code):
    agree(code, tolerance=1)


@pytest.mark.parametrize(("code", "phrase"), refusals(REFUSED))
def test_refused_as_in_pytorch(code, phrase):
    both_refuse(code, phrase)


def test_default_dtype():
    made = "t.tensor(1.0), t.tensor(1j), t.ones(1), t.arange(2.0), t.Tensor([1]), t.tensor([1]) / 2, t.rand(0)"
    agree(f"t.set_default_dtype(t.float64); made = {made}; t.set_default_dtype(t.float32); made")
    both_refuse("t.set_default_dtype(t.int64)", "only floating-point types")


def test_other_devices_are_refused():
    with pytest.raises(RuntimeError, match="runs on the CPU"):
        mutagrad.zeros(1, device="cuda")
