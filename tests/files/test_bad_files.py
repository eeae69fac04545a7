"""A bad file gets an error that names the cause, and costs little memory."""

import io
import pickle
import random
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest
import torch as pytorch
from files.exchange import loaded, saved

import mutagrad


def zipped(pickled, storage=bytes(16), method=zipfile.ZIP_STORED, **others):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, data in {"data.pkl": b"\x80\x02" + pickled + b".", "data/0": storage, **others}.items():
            archive.writestr(f"archive/{name}", data)
    return file.getvalue()


def literal(value):
    """The opcodes for a value."""
    return pickle.dumps(value, 2)[2:-1]


def call(name, *args):
    return b"c" + name.replace(" ", "\n").encode() + b"\n(" + b"".join(args) + b"tR"


def tensor(size=(4,), stride=(1,), offset=0, count=4, key="0", kind="Float"):
    storage = b"(" + literal("storage") + f"ctorch\n{kind}Storage\n".encode()
    storage += literal(key) + literal("cpu") + literal(count) + b"tQ"
    return call("torch._utils _rebuild_tensor_v2", storage, *map(literal, (offset, size, stride, False, None)))


def sparse(indices, values):
    layout = call("torch.serialization _get_layout", literal("torch.sparse_coo"))
    return call("torch._utils _rebuild_sparse_tensor", layout, b"(" + indices + values + literal((0,)) + b"t")


def claiming(size, data):
    """The same archive, with another size for its last record."""
    at = data.rindex(b"PK\x01\x02") + 24
    return data[:at] + struct.pack("<I", size) + data[at + 4 :]


def written(write):
    write(file := io.BytesIO())
    return file.getvalue()


HUGE = 2**40
EXPANDED = tensor((HUGE,), (0,))
GOOD = zipped(tensor())
LEGACY = saved(mutagrad, mutagrad.zeros(77), _use_new_zipfile_serialization=False)

DAMAGED = {
    "empty": (b"", "empty"),
    "text": (b"hello world", "not a PyTorch file.*hello"),
    "lfs": (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "html": (b"\n<!DOCTYPE html>", "HTML"),
    "pickle": (pickle.dumps([1]), "plain pickle"),
    "npy": (written(lambda file: np.save(file, [1])), "numpy.load"),
    "npz": (written(lambda file: np.savez(file, a=[1])), "no data.pkl.*a.npy"),
    "torchscript": (zipped(b"N", **{"constants.pkl": b""}), "TorchScript"),
    "big-endian": (zipped(b"N", byteorder=b"big"), "byte order"),
    "cut zip": (GOOD[:-30], "truncated"),
    "two zips": (GOOD + GOOD, "zip directory"),
    "cut legacy": (LEGACY[:-1], "truncated"),
    "flipped bit": (GOOD.replace(bytes(16), b"\1" + bytes(15), 1), "checksum"),
    "missing record": (zipped(tensor(key="9")), "data/9 is missing"),
    "size": (zipped(tensor(size=(5,))), r"sizes \[5\].*out of bounds"),
    "stride": (zipped(tensor(stride=(HUGE,))), "out of bounds"),
    "offset": (zipped(tensor(offset=1)), "out of bounds"),
    "negative stride": (zipped(tensor(stride=(-1,), offset=3)), "stride is negative"),
    "negative offset": (zipped(tensor(offset=-1)), "offset is negative"),
    "rank": (zipped(tensor(stride=(1, 1))), "but the strides"),
    "overflow": (zipped(tensor((HUGE, HUGE), (0, 0))), "overflow"),
    "storage": (zipped(tensor(count=HUGE)), "claims .* holds 16"),
    "legacy storage": (LEGACY.replace(b"KMN", literal(HUGE) + b"N"), "claims .* holds 77"),
    "legacy count": (
        LEGACY.replace(b"KMN", literal(HUGE) + b"N").replace(struct.pack("<Q", 77), struct.pack("<Q", HUGE)),
        "truncated",
    ),
    "record": (claiming(2**31, GOOD), "more than a file of .* could hold"),
    "compressed claim": (claiming(2**31, zipped(tensor(), method=zipfile.ZIP_DEFLATED)), "compressed records claim"),
    "zip bomb": (zipped(tensor(count=2**23), bytes(2**25), zipfile.ZIP_DEFLATED), "compressed records claim"),
    "bzip2": (zipped(tensor(), method=zipfile.ZIP_BZIP2), "other than deflate"),
    "long string": (zipped(b"X\xff\xff\xff\x7fa"), "truncated"),
    "long bytes": (zipped(b"\x8e" + struct.pack("<Q", HUGE)), "truncated"),
    "long bytearray": (zipped(b"\x96" + struct.pack("<Q", HUGE)), "truncated"),
    "long frame": (zipped(b"\x95" + struct.pack("<Q", HUGE)), "truncated"),
    "opcode": (zipped(b"\xff"), "unsupported opcode"),
    "empty stack": (zipped(b"R"), "corrupt"),
    "deep tuples": (zipped(b"})" + b"\x85" * 10**5 + b"Ns"), "nested more than"),
    "deep lists": (zipped(b"]" * 2000 + b"a" * 1999), "nested more than"),
    "doubling tuples": (zipped(b"})" + b"2\x86" * 80 + b"Ns"), "unfold"),
}

HOSTILE = {
    "bytearray": (call("__builtin__ bytearray", literal(HUGE)), "calls bytearray"),
    "Tensor": (call("torch Tensor", literal(HUGE)), "calls Tensor"),
    "new Tensor": (b"ctorch\nTensor\n" + literal((HUGE,)) + b"\x81", "creates an instance"),
    "set of a tensor": (call("__builtin__ set", EXPANDED), "calls set"),
    "pairs of a tensor": (call("collections OrderedDict", b"]" + EXPANDED + b"a"), "calls OrderedDict"),
    "codec": (call("_codecs encode", literal("a"), literal("hex")), "calls encode"),
    "shared dtype": (b"ctorch\nfloat32\n" + literal({"name": "x"}) + b"b", "sets the attributes"),
    "shared class": (b"ctorch\nTensor\n" + literal((None, {"sum": 1})) + b"b", "sets the attributes"),
    "method of a dict": (call("collections OrderedDict") + literal({"items": set}) + b"b", "replaces a method"),
    "append to a dict": (call("collections OrderedDict") + literal(HUGE) + b"a", "adds items"),
    "items of a tensor": (EXPANDED + b"K\0K\0s", "adds items"),
    "slots of a tensor": (
        call("torch._utils _rebuild_parameter_with_state", tensor(), b"\x89N", literal((None, {"_array": 1}))),
        "attribute _array",
    ),
    "dotted name": (b"ctorch\nserialization.os.getcwd\n", "mutagrad lacks"),
    "old-style call": (b"(icollections\nOrderedDict\n", "unsupported opcode"),
    "copies": (
        b"c_codecs\nencode\nq\x08" + literal(("a" * 10**5, "latin1")) + b"q\x09" + b"h\x08h\x09R" * 10**4,
        "far more than the file could hold",
    ),
    "sparse size": (sparse(tensor((1, HUGE), (0, 0), count=2, kind="Long"), EXPANDED), "far more than"),
    "sparse index": (sparse(tensor((1, 1), (1, 1), count=2, kind="Long"), tensor((1,))), "index|indices"),
}


def refused(data, cause, **options):
    tracemalloc.start()
    try:
        with pytest.raises(pickle.UnpicklingError, match=cause) as caught:
            loaded(data, **options)
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()
    assert isinstance(caught.value, RuntimeError)


@pytest.mark.parametrize("weights_only", [True, False])
@pytest.mark.parametrize("name", DAMAGED)
def test_damaged(name, weights_only):
    refused(*DAMAGED[name], weights_only=weights_only)


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile(name):
    pickled, cause = HOSTILE[name]
    refused(zipped(pickled), cause)


def test_large_numbers_that_cost_nothing():
    assert loaded(zipped(EXPANDED)).shape == (HUGE,)
    assert loaded(zipped(b"Nr\xff\xff\xff\x7f")) is None  # a memo index


@pytest.mark.parametrize("zip_format", [True, False])
def test_any_cut_and_random_damage(zip_format):
    state = pytorch.nn.Linear(2, 2).state_dict()
    data, rng = saved(pytorch, state, _use_new_zipfile_serialization=zip_format), random.Random(0)
    for length in range(0, len(data), 3):
        with pytest.raises(pickle.UnpicklingError):
            loaded(data[:length])
    for _ in range(1000):
        damaged = bytearray(data)
        damaged[rng.randrange(len(data))] = rng.randrange(256)
        try:
            loaded(damaged, map_location="cpu")
        except pickle.UnpicklingError:
            continue


def test_bad_arguments(torch, tmp_path):
    with pytest.raises(RuntimeError, match=r"Parent directory .* does not exist"):
        torch.save(1, tmp_path / "missing" / "x.pt")
    with pytest.raises(AttributeError, match="'write' attribute"):
        torch.save(1, 3)
    with pytest.raises(AttributeError, match="seekable"):
        torch.load(3)
    with pytest.raises(FileNotFoundError):
        torch.load(tmp_path / "x.pt")
    with pytest.raises(EOFError):
        loaded(b"", torch)
    with pytest.raises(ValueError, match="must be a file path"):
        loaded(saved(torch, 1), torch, mmap=True)
    (tmp_path / "x.pt").write_bytes(LEGACY)
    with pytest.raises(RuntimeError, match="mmap can only be used"):
        torch.load(tmp_path / "x.pt", mmap=True)
