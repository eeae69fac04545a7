"""Each library opens the other's files."""

import collections
import gzip
import io
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch as pytorch
from files.exchange import facts, loaded, saved

import mutagrad
from mutagrad.core.dtypes import BY_NAME

both_formats = pytest.mark.parametrize("zipped", [True, False], ids=["zip", "legacy"])


def assorted(torch):
    base = torch.arange(24.0).reshape(2, 3, 4)
    tagged, weight = torch.ones(2), torch.nn.Parameter(torch.ones(2))
    tagged.note = weight.note = "kept"
    return {
        "views": [base, base[1], base.permute(2, 0, 1), base[:, 1:, ::2], base[0, 0, 1], base[0, :1].expand(5, 4)],
        "leaves": [torch.ones(2, requires_grad=True), torch.nn.Parameter(base[1], requires_grad=False), weight, tagged],
        "result": torch.ones(2, requires_grad=True) * 2,
        "empty": [torch.zeros(0), torch.zeros(2, 0, 3)],
        "channels_last": torch.ones(1, 2, 3, 4).contiguous(memory_format=torch.channels_last),
        "descriptions": (
            torch.Size([2, 3]),
            torch.bfloat16,
            torch.device("cpu"),
            torch.device("cuda:1"),
            torch.strided,
        ),
        "plain": [None, True, 2**70, 0.5, 1j, "é", b"\xff", bytearray(b"a"), {1}, collections.Counter("aab")],
        "state": torch.nn.Sequential(torch.nn.Linear(2, 2)).state_dict(),
    }


@both_formats
def test_everything_is_kept(libraries, zipped):
    writer, reader = libraries
    value = assorted(writer)
    result = loaded(saved(writer, value, _use_new_zipfile_serialization=zipped), reader)
    assert facts(result) == facts(value)
    result["views"][0].fill_(7)
    assert all((view == 7).all() for view in [*result["views"], result["leaves"][1]])


@pytest.mark.parametrize("name", BY_NAME)
def test_dtypes(libraries, name):
    writer, reader = libraries
    value = writer.tensor([[0, 1, 2], [3, 4, 100]]).to(getattr(writer, name))[:, 1:]
    assert facts(loaded(saved(writer, value), reader)) == facts(value)


@both_formats
@pytest.mark.parametrize("coalesced", [False, True])
def test_sparse(libraries, zipped, coalesced):
    writer, reader = libraries
    value = writer.sparse_coo_tensor([[1, 0, 1], [2, 0, 2]], [1.0, 2.0, 3.0], (2, 3), check_invariants=True)
    value = value.coalesce() if coalesced else value
    result = loaded(saved(writer, value, _use_new_zipfile_serialization=zipped), reader)
    assert result.is_coalesced() == coalesced
    assert result.to_dense().tolist() == [[2, 0, 0], [0, 0, 4]]


@pytest.mark.parametrize("protocol", [1, 3, 4, 5])
def test_other_protocols(protocol):
    value = assorted(mutagrad)
    for zipped in True, False:
        data = saved(mutagrad, value, pickle_protocol=protocol, _use_new_zipfile_serialization=zipped)
        assert facts(loaded(data)) == facts(value)
        assert facts(loaded(data, pytorch, weights_only=False)) == facts(value)


def test_one_storage_under_two_dtypes(torch):
    z = mutagrad.tensor([1 + 2j, 3 + 4j])
    imag, z = loaded(saved(mutagrad, [z.imag, z]), torch)
    imag.zero_()
    assert z.tolist() == [1, 3]


@both_formats
def test_signs_that_pytorch_keeps_as_flags(zipped):
    z = pytorch.tensor([1 + 2j, 3 + 4j])
    result = loaded(saved(pytorch, [z, z.conj(), z.clone().conj().imag], _use_new_zipfile_serialization=zipped))
    assert [each.tolist() for each in result] == [[1 + 2j, 3 + 4j], [1 - 2j, 3 - 4j], [-2, -4]]


def test_training_resumes_from_a_checkpoint(libraries):
    def make(torch):
        model = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.BatchNorm1d(4), torch.nn.Linear(4, 1))
        return model, torch.optim.Adam(model[2].parameters(), 0.1)

    def train(torch, model, optimizer):
        for _ in range(3):
            optimizer.zero_grad()
            loss = model(torch.randn(5, 3)).square().mean()
            loss.backward()
            optimizer.step()
        return loss.item()

    writer, reader = libraries
    writer.manual_seed(0)
    before, after = make(writer), make(reader)
    train(writer, *before)
    data = saved(writer, [writer.get_rng_state(), *(part.state_dict() for part in before)])
    expected = train(writer, *before)
    rng, *states = loaded(data, reader)
    reader.set_rng_state(rng)
    for part, state in zip(after, states):
        part.load_state_dict(state)
    assert train(reader, *after) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("mmap", [False, True])
def test_loaded_tensors_own_their_memory(tmp_path, mmap):
    path = tmp_path / "x.pt"
    mutagrad.save(mutagrad.ones(100), path)
    x = mutagrad.load(str(path), mmap=mmap)
    y = x * mutagrad.ones(100, requires_grad=True)
    assert y.grad_fn._saved_self.data_ptr() == x.data_ptr()
    x.add_(1)
    assert mutagrad.load(path).sum() == 100
    mutagrad.save(x[:1].clone(), path)  # a mapped file is replaced, never cut short
    assert x.sum() == 200


def test_mapping(tmp_path, libraries):
    writer, reader = libraries
    value = assorted(writer)
    writer.save(value, tmp_path / "x.pt")
    result = reader.load(tmp_path / "x.pt", mmap=True)
    assert facts(result) == facts(value)
    assert result["views"][0].data_ptr() % 64 == result["channels_last"].data_ptr() % 64 == 0


def test_file_objects(libraries, tmp_path):
    writer, reader = libraries
    file = io.BytesIO()
    file.write(b"header")
    for number in range(3):
        writer.save(writer.tensor(number), file, _use_new_zipfile_serialization=number == 2)
    file.seek(6)
    assert [reader.load(file).item() for _ in range(3)] == [0, 1, 2]
    with gzip.open(tmp_path / "x.gz", "wb") as file:
        writer.save(writer.ones(3), file)
    with gzip.open(tmp_path / "x.gz") as file:
        assert reader.load(file).tolist() == [1, 1, 1]


def test_a_file_that_takes_a_little_at_a_time():
    class Slow(io.BytesIO):
        def write(self, data):
            return super().write(data[:7])

    mutagrad.save(mutagrad.ones(9), file := Slow())
    assert file.getvalue() == saved(mutagrad, mutagrad.ones(9))


def test_a_file_that_was_zipped_again(tmp_path):
    value = assorted(pytorch)
    original = zipfile.ZipFile(io.BytesIO(saved(pytorch, value)))
    for method in zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED:
        with zipfile.ZipFile(tmp_path / "x.pt", "w", method) as again:
            for name in original.namelist():
                again.writestr(name, original.read(name))
        assert facts(mutagrad.load(tmp_path / "x.pt", mmap=True)) == facts(value)


def test_a_file_without_checksums():
    pytorch.serialization.set_crc32_options(False)
    try:
        assert loaded(saved(pytorch, pytorch.ones(2))).tolist() == [1, 1]
    finally:
        pytorch.serialization.set_crc32_options(True)


def test_map_location(torch):
    data = saved(pytorch, pytorch.ones(2), _use_new_zipfile_serialization=False)
    data = data.replace(b"X\3\0\0\0cpu", b"X\6\0\0\0cuda:0")
    for way in "cpu", torch.device("cpu"), {"cuda:0": "cpu"}, lambda storage, _: storage, lambda s, _: s.cpu():
        assert loaded(data, torch, map_location=way).tolist() == [1, 1]
    for way in None, "cuda", {"cuda:1": "cpu"}, lambda storage, location: None:
        with pytest.raises(RuntimeError, match=r"^Attempting to .* CUDA .*map_location=torch.device\('cpu'\)"):
            loaded(data, torch, map_location=way)


def test_memory_from_numpy():
    array = np.arange(12.0).reshape(3, 4)[1:, ::2]
    array.flags.writeable = False
    assert loaded(saved(mutagrad, mutagrad.from_numpy(array))).add_(1).tolist() == [[5, 7], [9, 11]]


def test_a_file_from_the_first_release():
    """Users keep their files. Never write this one again."""
    path = Path(__file__).with_name("release-0.1.pt")
    file = mutagrad.load(path, weights_only=False)
    assert file["matrix"].tolist() == [[0, 1, 2], [3, 4, 5]]
    assert facts(file["column"]) == facts(file["matrix"][:, 1])
    assert file["column"].data_ptr() == file["matrix"][0, 1].data_ptr()
    assert [(str(x.dtype), x.item()) for x in file["dtypes"]] == [("torch.bfloat16", 1.5), ("torch.uint16", 7)]
    assert file["descriptions"] == (mutagrad.Size([2]), mutagrad.int8, mutagrad.device("cpu"))
    assert file["state"]._metadata["0"] == {"version": 1}
    assert file["optimizer"]["state"][0]["momentum_buffer"].tolist() == [[1, 1]]
    assert file["model"](mutagrad.tensor([1.0, 2.0])).tolist() == [2]


def test_nothing_is_imported_before_it_is_needed(tmp_path):
    script = """
import sys, mutagrad
assert not {"mutagrad.compat", "zipfile"} & set(sys.modules)
from mutagrad import load, save
save(mutagrad.ones(1), sys.argv[1]), load(sys.argv[1])
assert not {"torch", "safetensors", "ml_dtypes"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "x.pt"], check=True)
