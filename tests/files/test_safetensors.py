"""safetensors files go both ways, and published weights give PyTorch's numbers."""

from pathlib import Path

import pytest
import safetensors.torch
import torch as pytorch
from files.exchange import facts, loaded

import mutagrad
from mutagrad.core.dtypes import BY_NAME

FUNCTIONS = {mutagrad: mutagrad.safetensors, pytorch: safetensors.torch}
ROOT = Path(__file__).parents[2]


def tensors(torch):
    typed = {name: torch.arange(6).reshape(2, 3).to(getattr(torch, name)) for name in BY_NAME if name != "complex128"}
    return typed | {"scalar": torch.tensor(1.5), "empty": torch.zeros(0, 2)}


def test_both_ways(libraries, tmp_path):
    writer, reader = libraries
    value, path = tensors(writer), tmp_path / "x.safetensors"
    FUNCTIONS[writer].save_file(value, path, metadata={"format": "pt"})
    data = FUNCTIONS[writer].save(value, {"format": "pt"})
    assert data == path.read_bytes()
    ways = FUNCTIONS[reader].load_file(path), FUNCTIONS[reader].load(data), mutagrad.load(path), loaded(data)
    for result in ways:
        assert {name: facts(x) for name, x in result.items()} == {name: facts(x) for name, x in value.items()}


def test_loaded_tensors_own_their_memory(tmp_path):
    mutagrad.safetensors.save_file({"x": mutagrad.arange(4.0, requires_grad=True)[2:]}, path := tmp_path / "x")
    for x in mutagrad.load(path)["x"], mutagrad.safetensors.load(path.read_bytes())["x"]:
        y = x * mutagrad.ones(2, requires_grad=True)
        assert y.grad_fn._saved_self.data_ptr() == x.data_ptr()
        assert x.add_(1).tolist() == [3, 4]


def test_refusals(torch, tmp_path):
    functions, x = FUNCTIONS[torch], torch.ones(2, 2)
    for value, error, phrase in [
        ([x], ValueError, "Expected a dict"),
        ({"a": 1}, ValueError, "Key `a` is invalid"),
        ({"a": x.t()}, ValueError, "non contiguous"),
        ({"a": x, "b": x[1]}, RuntimeError, "share memory"),
    ]:
        with pytest.raises(error, match=phrase):
            functions.save(value)
    (tmp_path / "cut.safetensors").write_bytes(functions.save({"a": x})[:-1])
    with pytest.raises(safetensors.SafetensorError, match="not fully covered"):
        functions.load_file(tmp_path / "cut.safetensors")


def test_what_mutagrad_lacks(tmp_path):
    safetensors.torch.save_file({"a": pytorch.ones(1).to(pytorch.float8_e5m2)}, tmp_path / "x")
    with pytest.raises(RuntimeError, match="`a` has the dtype F8_E5M2"):
        mutagrad.load(tmp_path / "x")
    with pytest.raises(RuntimeError, match="cuda"):
        mutagrad.safetensors.load_file(tmp_path / "x", device="cuda")


def test_resnet18_gives_pytorchs_logits():
    def logits(source):
        exec(source, names := {"__name__": "resnet18"})
        return names["main"]()

    source = (ROOT / "examples" / "resnet18.py").read_text()
    ours = logits(source)
    theirs = logits(source.replace("import mutagrad as torch", "import torch").replace("from mutagrad", "from torch"))
    assert isinstance(ours, mutagrad.Tensor) and isinstance(theirs, pytorch.Tensor)
    assert abs(ours.numpy() - theirs.numpy()).max() < 1e-4
