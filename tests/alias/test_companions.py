"""Unedited libraries, in an environment without PyTorch. The same program on PyTorch is the judge."""

import pickle
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

HERE = Path(__file__).parent


def assert_alike(ours, theirs, tolerance, where=""):
    """Compare what record.py wrote. `tolerance` is a fraction of a tensor's largest element."""
    if isinstance(theirs, tuple):
        assert (*ours[:2], ours[2].shape) == (*theirs[:2], theirs[2].shape), where
        rounded = theirs[1] == "torch.uint8"  # a resized pixel can round the other way
        limit = 1 if rounded else tolerance * np.abs(theirs[2]).max(initial=0)
        np.testing.assert_allclose(ours[2], theirs[2], rtol=0, atol=limit, err_msg=where)
        assert not rounded or (ours[2] != theirs[2]).mean() < 0.1, where
    elif isinstance(theirs, dict | list):
        assert len(ours) == len(theirs), where
        for key in theirs if isinstance(theirs, dict) else range(len(theirs)):
            assert_alike(ours[key], theirs[key], tolerance, f"{where}/{key}")
    else:
        assert ours == theirs, where


@pytest.fixture
def compare(command, bare_python, tmp_path):
    def compare(name, *arguments, tolerance):
        program = [HERE / "programs" / f"{name}.py", *arguments]
        subprocess.run([sys.executable, HERE / "record.py", "theirs", *program], cwd=tmp_path, check=True)
        command("run", HERE / "record.py", "ours", *program, python=bare_python)
        ours, theirs = (pickle.loads((tmp_path / side).read_bytes()) for side in ("ours", "theirs"))
        assert theirs
        assert_alike(ours, theirs, tolerance)

    return compare


def test_the_quickstart(compare, tmp_path):
    random, folder = np.random.default_rng(0), tmp_path / "data/MNIST/raw"
    folder.mkdir(parents=True)
    digits = 200 * (random.random((10, 28, 28)) < 0.2)
    for part, count in ("train", 320), ("t10k", 100):
        labels = random.integers(0, 10, count)
        images = digits[labels] + random.integers(0, 56, (count, 28, 28))
        for kind, array in ("images-idx3", images), ("labels-idx1", labels):
            header = struct.pack(f">{array.ndim + 1}i", 0x800 + array.ndim, *array.shape)
            (folder / f"{part}-{kind}-ubyte").write_bytes(header + array.astype(np.uint8).tobytes())
    compare("quickstart", tolerance=1e-4)


def test_resnet18_loads_pytorchs_weights_and_trains(compare, tmp_path):
    (tmp_path / "hub/checkpoints").mkdir(parents=True)
    script = """
import record, torch, torchvision
torch.manual_seed(0)
torch.save(torchvision.models.resnet18().state_dict(), "hub/checkpoints/resnet18-f37072fd.pth")
"""
    subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path.append({str(HERE)!r}){script}"], cwd=tmp_path, check=True
    )
    compare("fine_tuning", tolerance=2e-3)


def test_other_classification_models(compare):
    names = "convnext densenet swin vit mobilenet_v3_small shufflenet_v2_x0_5 squeezenet1_1"
    compare("models", *names.split(), tolerance=1e-7)


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [("transforms", 1e-4), ("datasets", 1e-6), ("ode", 1e-6), ("helpers", 1e-5), ("agents", 1e-3)],
)
def test_a_program(compare, name, tolerance):
    compare(name, tolerance=tolerance)


def test_ppo_learns_cartpole(command, bare_python, tmp_path):
    assert float(command("run", HERE / "programs/cartpole.py", python=bare_python).stdout) > 195  # 22 by chance
    events = EventAccumulator(str(tmp_path / "logs/PPO_1")).Reload()
    rewards = [event.value for event in events.Scalars("rollout/ep_rew_mean")]
    assert rewards[-1] > 4 * rewards[0]
    assert events.Histograms("weights")[0].histogram_value.num == 128 and events.PluginTagToContent("hparams")


def test_torchviz_draws_a_double_backward_without_dot(command, bare_python, tmp_path):
    script = """
import shutil
from torchviz import make_dot
import torch
assert not shutil.which("dot")
model = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.Tanh(), torch.nn.Linear(8, 1))
x = torch.randn(1, 4, requires_grad=True)
y = model(x).mean()
(slope,) = torch.autograd.grad(y, x, create_graph=True)
graph = make_dot(slope.pow(2).mean() + y, params=dict(model.named_parameters(), x=x), show_attrs=True)
graph.render("graph", format="png")
print(graph.source)
"""
    source = command("run", "script.py", script=script, python=bare_python, PATH="").stdout
    assert "TanhBackwardBackward0" in source and "0.weight" in source
    with PIL.Image.open(tmp_path / "graph.png") as picture:
        assert picture.format == "PNG" and min(picture.size) > 300 and len(picture.getcolors(10**6)) > 3


def test_an_installed_torchviz_comes_first(command, tmp_path):
    (tmp_path / "site/torchviz").mkdir(parents=True)
    (tmp_path / "site/torchviz/__init__.py").write_text("from .dot import make_dot")
    (tmp_path / "site/torchviz/dot.py").write_text("make_dot = 'theirs'")
    script = "import sys; sys.path.append('site'); from torchviz import make_dot; print(make_dot)"
    assert command("run", "script.py", script=script).stdout == "theirs\n"


def test_what_torchvision_cannot_do_fails_clearly(command, bare_python):
    script = """
import torch, torchvision.tv_tensors
from torchvision.models import feature_extraction, quantization
class Mine(torchvision.tv_tensors.Image): pass
assert type(Mine(torch.zeros(1, 2, 2)).clone()) is Mine
for attempt in (
    lambda: feature_extraction.get_graph_node_names(torch.nn.ReLU()),
    lambda: quantization.mobilenet_v2(),
    lambda: torchvision.ops.nms(torch.zeros(1, 4), torch.zeros(1), 0.5),
    lambda: torchvision.io.decode_image("script.py"),
    lambda: type("Logged", (torch.Tensor,), {"__torch_function__": None}),
):
    try:
        attempt()
    except Exception as error:
        print(error)
"""
    lines = command("run", "script.py", script=script, python=bare_python).stdout
    expected = ["lacks torch.fx.Tracer", "lacks torch.nn.quantized", "C++ ops", "image extension", "mutagrad lacks"]
    assert [phrase in line for phrase, line in zip(expected, lines.splitlines(), strict=True)] == [True] * 5, lines
