"""Whole objects, and the allow-list that keeps a file from running code."""

import argparse
import inspect
import os
import pickle
import re
import subprocess
import sys
import types

import numpy as np
import pytest
import torch as pytorch
from files.exchange import facts, loaded, saved
from helpers import noise, same

import mutagrad
from mutagrad import nn, serialization

# A layer, and the shape of an input for it.
LAYERS = [
    ("Linear(3, 2, bias=False)", (2, 3)),
    ("Conv2d(2, 2, 3, padding=(1, 2), padding_mode='reflect')", (1, 2, 4, 4)),
    ("Conv1d(2, 2, 2, padding='same', padding_mode='circular')", (1, 2, 4)),
    ("ConvTranspose2d(2, 2, 3, stride=2)", (1, 2, 3, 3)),
    ("Sequential(AvgPool1d(2), ReLU6(), PReLU(), GELU(), MaxPool1d(2), Flatten(), Softmax(1))", (1, 2, 8)),
    ("Sequential(BatchNorm2d(2), GroupNorm(1, 2), InstanceNorm2d(2), LayerNorm(3), Dropout())", (2, 2, 3, 3)),
    ("Sequential(Upsample(scale_factor=2), AdaptiveAvgPool2d(2), ZeroPad2d(1))", (1, 2, 3, 3)),
    ("LSTM(3, 2, 2, bidirectional=True)", (4, 2, 3)),
    ("GRU(3, 2, batch_first=True)", (4, 2, 3)),
    ("utils.spectral_norm(Linear(3, 2))", (2, 3)),
    ("RNNCell(3, 2)", (2, 3)),
    ("TransformerEncoder(TransformerEncoderLayer(4, 2, 8, activation='gelu', batch_first=True), 2)", (2, 3, 4)),
]

NETWORK = """
class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.ModuleList([torch.nn.Linear(2, 2), torch.nn.Linear(2, 2)])
        self.layers[1].weight = self.layers[0].weight
        self.register_buffer("scale", torch.tensor(2.0), persistent=False)
        self.activations = [torch.tanh, torch.nn.functional.gelu]

    def forward(self, x):
        for layer, activation in zip(self.layers, self.activations):
            x = activation(layer(x))
        return x * self.scale

def train(model, optimizer):
    for _ in range(3):
        optimizer.zero_grad()
        (loss := (model(torch.ones(2)) - 1).square().sum()).backward()
        optimizer.step()
    return loss.item()
"""


@pytest.fixture
def define(monkeypatch):
    """Makes the module `network` from the source above, on either library."""

    def define(torch):
        module = types.ModuleType("network")
        module.torch = torch
        exec(NETWORK, vars(module))
        monkeypatch.setitem(sys.modules, "network", module)
        return module

    return define


@pytest.mark.parametrize(("source", "shape"), LAYERS, ids=[source[:24] for source, _ in LAYERS])
def test_layers(libraries, source, shape):
    def results(torch, layer):
        out = layer(noise(*shape, torch=torch))
        out = out[0] if isinstance(out, tuple) else out
        return out, *torch.autograd.grad(out.sin().sum(), list(layer.parameters()) or out)

    writer, reader = libraries
    writer.manual_seed(0)
    names = {name: getattr(writer.nn, name) for name in re.findall(r"\b([A-Z]\w+(?=\()|utils)", source)}
    layer = eval(source, names).double().eval()
    result = loaded(saved(writer, layer), reader, weights_only=False)
    assert isinstance(result, reader.nn.Module)
    assert facts(result.state_dict())[1] == facts(layer.state_dict())[1]
    for actual, expected in zip(results(reader, result), results(writer, layer), strict=True):
        same(actual, expected, 1e-7)
    assert repr(result) == repr(layer)


def built(cls):
    """An instance from small arguments, if they are easily guessed."""
    for count in [5] if cls.__name__ == "Transformer" else range(4):
        try:
            return cls(*[2] * count)
        except (TypeError, ValueError, AssertionError, AttributeError):
            continue
    return None


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_layer_arrives_with_the_attributes_that_its_class_expects(libraries):
    writer, reader = libraries
    missing = {}
    for name in (name for name in dir(pytorch.nn) if not name.startswith("Lazy")):  # they hold hooks of their own
        classes = getattr(writer.nn, name, None), getattr(reader.nn, name, None)
        if all(inspect.isclass(cls) and hasattr(cls, "forward") for cls in classes):
            layer, native = map(built, classes)
            if layer is not None and native is not None:
                result = loaded(saved(writer, layer), reader, weights_only=False)
                missing[name] = [key for key in vars(native) if not hasattr(result, key)]
    assert len(missing) > 40
    assert {name: keys for name, keys in missing.items() if keys} == {}


@pytest.mark.filterwarnings("ignore:Couldn't retrieve source code")
@pytest.mark.parametrize("zipped", [True, False])
def test_a_model_of_the_users_goes_on_training(libraries, define, zipped):
    writer, reader = libraries
    network = define(writer)
    writer.manual_seed(0)
    model = network.Network()
    both = model, writer.optim.Adam(model.parameters(), 0.1)
    network.train(*both)
    data = saved(writer, both, _use_new_zipfile_serialization=zipped)
    expected = network.train(*both)
    network = define(reader)
    model, optimizer = loaded(data, reader, weights_only=False)
    assert network.train(model, optimizer) == pytest.approx(expected, rel=1e-4)
    model.scale = reader.tensor(0.0)
    assert model(reader.ones(2)).tolist() == [0, 0]


def test_pytorch_is_never_imported(define, tmp_path):
    pytorch.save(define(pytorch).Network(), tmp_path / "model.pt")
    (tmp_path / "network.py").write_text("import mutagrad as torch\n" + NETWORK)
    script = """
import sys, mutagrad as torch, network
model = torch.load("model.pt", weights_only=False)
network.train(model, torch.optim.SGD(model.parameters(), 0.1))
torch.save(model, "model.pt")
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)


def test_a_class_that_still_derives_from_pytorchs(define):
    with pytest.raises(RuntimeError, match="make network import mutagrad"):
        loaded(saved(pytorch, define(pytorch).Network()), weights_only=False)


def test_other_objects(libraries):
    writer, reader = libraries
    generator = writer.Generator().manual_seed(5)
    value = generator, writer.ones(2, 2).max(0), writer.Tensor.add, writer.nn.functional.logsigmoid, np.arange(2)
    twin, best, add, logsigmoid, array = loaded(saved(writer, value), reader, weights_only=False)
    assert reader.rand(2, generator=twin).tolist() == writer.rand(2, generator=generator).tolist()
    assert add(best.values, 1).tolist() == [2, 2]
    assert logsigmoid is reader.nn.functional.logsigmoid
    assert array.tolist() == [0, 1]


def zero_the_bias(module, state, prefix, *others):
    state["bias"] = module.bias * 0


def test_a_hook_that_pytorch_wraps(monkeypatch):
    monkeypatch.setitem(sys.modules, __name__, types.SimpleNamespace(zero_the_bias=zero_the_bias))
    layer = pytorch.nn.Linear(1, 1)
    layer.register_load_state_dict_pre_hook(zero_the_bias)
    layer = loaded(saved(pytorch, layer), weights_only=False)
    layer.load_state_dict(layer.state_dict())
    assert layer.bias.item() == 0


def test_a_lazy_module():
    layer = loaded(saved(mutagrad, nn.LazyLinear(2)), weights_only=False)
    assert layer(mutagrad.ones(3)).shape == (2,) and type(layer) is nn.Linear


def test_what_mutagrad_lacks_is_named():
    with pytest.raises(RuntimeError, match=r"needs torch\.float8_e5m2, which mutagrad lacks"):
        loaded(saved(pytorch, pytorch.ones(1).to(pytorch.float8_e5m2)))
    with pytest.raises(RuntimeError, match=r"needs torch\.ao\..*QuantStub, which mutagrad lacks"):
        loaded(saved(pytorch, pytorch.ao.quantization.QuantStub()), weights_only=False)


def test_code_does_not_run_by_default(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    for zipped in True, False:
        with pytest.raises(pickle.UnpicklingError, match=r"(?s)GLOBAL \w+\.mkdir .*safe_globals.*weights_only=False"):
            loaded(saved(mutagrad, MakesFolder(), _use_new_zipfile_serialization=zipped))
    assert not (tmp_path / "made").exists()
    loaded(saved(mutagrad, MakesFolder()), weights_only=False)
    assert (tmp_path / "made").exists()


def test_the_allow_list(torch):
    data = saved(torch, [argparse.Namespace(lr=1), torch.nn.Linear(2, 2)])
    with serialization.safe_globals([argparse.Namespace]):
        with pytest.raises(pickle.UnpicklingError, match=r"add_safe_globals\(\[torch\.nn.*Linear\]\)"):
            loaded(data)
        serialization.add_safe_globals([nn.Linear])
        options, layer = loaded(data)
    assert serialization.get_safe_globals() == [nn.Linear]
    assert options.lr == 1 and layer(mutagrad.ones(2)).shape == (2,)
    with serialization.safe_globals([(types.SimpleNamespace, "argparse.Namespace")]):
        assert loaded(data)[0] == types.SimpleNamespace(lr=1)
    serialization.clear_safe_globals()
    with pytest.raises(pickle.UnpicklingError, match=r"argparse\.Namespace"):
        loaded(data)


def test_a_subclass_of_tensor(monkeypatch):
    cls = type("Metres", (mutagrad.Tensor,), {"__module__": "argparse"})
    monkeypatch.setattr(argparse, "Metres", cls, raising=False)
    value = mutagrad.ones(2).as_subclass(cls)
    value.unit = "m"
    with serialization.safe_globals([cls]):
        assert facts(loaded(saved(mutagrad, value))) == facts(value)


def test_pickle_module():
    class Renaming(pickle.Unpickler):
        def find_class(self, module, name):
            return types.SimpleNamespace

    class Shouting(pickle._Pickler):
        def save(self, value, *args, **options):
            super().save(value.upper() if isinstance(value, str) and value == "hello" else value, *args, **options)

    module = types.SimpleNamespace(Unpickler=Renaming, Pickler=Shouting)
    data = saved(mutagrad, argparse.Namespace(word="hello"), pickle_module=module)
    assert loaded(data, pickle_module=module) == types.SimpleNamespace(word="HELLO")
    with pytest.raises(RuntimeError, match="Can not safely load weights"):
        loaded(data, pickle_module=module, weights_only=True)
