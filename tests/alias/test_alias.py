"""What `torch` means under the alias, and where that reaches."""

import importlib
import io
import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch as pytorch
from jupyter_client.manager import KernelManager

import mutagrad

MEANING = r"""
import importlib, importlib.metadata, importlib.util, pickle, sys
from packaging.version import Version
assert "mutagrad" in importlib.util.find_spec("torch").origin
import torch.nn.functional as F, torch.utils.data.sampler
from torch.nn.utils.weight_norm import WeightNorm
from torch.autograd.gradcheck import gradcheck
from torch.distributions.normal import Normal
from torch.nn.common_types import _size_2_t
from torch.utils.data._utils.collate import default_collate
import torch, mutagrad

assert torch.nn is mutagrad.nn and F is mutagrad.nn.functional and torch.linalg is mutagrad.linalg
assert torch.autograd.gradcheck is gradcheck and callable(torch.nn.utils.weight_norm)
assert torch.Tensor is mutagrad.Tensor and torch.sort is mutagrad.sort and "einsum" in dir(torch)
for name in mutagrad.alias.private.PRIVATE | mutagrad.alias.placeholders.PLACEHOLDERS:
    importlib.import_module(name)
modules = {id(module): module for name, module in sys.modules.items() if name.startswith(("torch", "mutagrad"))}
files = [module.__file__ for module in modules.values() if hasattr(module, "__file__")]
assert len(files) == len(set(files))
exec("from torch import *; assert zeros is ours", {"ours": mutagrad.zeros})

version = torch.__version__
assert version == importlib.metadata.version("torch") == torch.version.__version__ == sys.argv[1]
assert mutagrad.__version__ != version
assert version > "2.9" and version >= (2, 13) and version < Version("2.100") and version == "2.13" and version != "x"
assert type(pickle.loads(pickle.dumps(version))) is str and version.split(".")[0] == "2"

def failure(statement):
    try:
        exec(statement)
    except Exception as error:
        return f"{type(error).__name__}: {error}"

for name in "torch.absent", "torch.nn.Absent", "torch.utils.data.absent", "torch.fx.symbolic_trace", "torch.core":
    assert failure(name).startswith("AttributeError") and f"mutagrad lacks {name}" in failure(name)
for name in "torch.absent", "torch.nn.absent", "torch.jit.absent", "torch.fx.absent", "torch.ops.views":
    assert failure(f"import {name}").startswith(f"ModuleNotFoundError: No module named '{name}': mutagrad lacks")
    assert importlib.util.find_spec(name) is None
assert failure("from torch import absent").startswith("ImportError")
assert failure("torch.ops.load_library('x.so')").startswith("OSError")
assert failure("torch.ao.quantization.QuantStub()").startswith("NotImplementedError: mutagrad lacks")
"""
CHILDREN = """
import importlib.metadata, multiprocessing, subprocess, sys
{first}
import joblib, torch

def describe(tensor):
    import torch.nn
    return torch.nn.__name__, "mutagrad" in importlib.metadata.metadata("torch")["Summary"], (tensor + 1).item()

if __name__ == "__main__":
    found = joblib.Parallel(2)([joblib.delayed(describe)(torch.ones(()))])
    for method in "fork", "spawn", "forkserver":
        with multiprocessing.get_context(method).Pool(1) as pool:
            found += pool.map(describe, [torch.ones(())])
    assert found == [("mutagrad.nn", True, 2)] * 4, found
    subprocess.run([sys.executable, "-c", "import torch.nn; print(torch.nn.__name__)"], cwd="/")
"""


def test_what_torch_means(command, python):
    command("run", "script.py", pytorch.__version__.partition("+")[0], script=MEANING, python=python)


def test_what_scripts_say_to_the_compiler_and_to_torchrun(command):
    script = """
import torch, torch._dynamo, torch._inductor.config, mutagrad
from torch.distributed.distributed_c10d import ReduceOp
from torch.distributed.elastic.multiprocessing.errors import record
from torchvision.transforms.functional import normalize
torch._dynamo.config.suppress_errors = torch._inductor.config.coordinate_descent_tuning = True

def step(x):
    model.zero_grad()
    torch.nn.functional.gelu(model(x)).square().sum().backward()
    return model.weight.grad.clone()

@record
def main():
    compiled = torch.compile(step, fullgraph=True)
    for x in normalize(torch.rand(5, 1, 4, 3), 0.5, 2):
        torch.testing.assert_close(compiled(x), step(x))
    assert compiled.plans and not compiled.eager_calls
    torch._dynamo.reset()
    assert not compiled.plans and isinstance(torch.compile(model), torch._dynamo.eval_frame.OptimizedModule)
    print(ReduceOp.SUM.name, hasattr(torch.hub, "load"))

model = torch.nn.Linear(3, 2)
main()
"""
    done = command("run", "script.py", script=script)
    assert (done.stdout, done.stderr) == ("SUM False\n", "")


def test_child_processes(command, python):
    assert command("run", "script.py", script=CHILDREN.format(first=""), python=python).stdout == "mutagrad.nn\n"


def test_child_processes_after_the_import(python, tmp_path):
    (tmp_path / "script.py").write_text(CHILDREN.format(first="import mutagrad.as_torch"))
    assert subprocess.check_output([python, tmp_path / "script.py"], text=True) == "mutagrad.nn\n"


def test_the_import_refuses_after_pytorch_and_changes_nothing():
    before = sys.path[:], dict(os.environ)
    with pytest.raises(ImportError, match=r"(?s)PyTorch is already imported.*restart the kernel"):
        importlib.import_module("mutagrad.as_torch")
    assert (sys.path, os.environ) == before and sys.modules["torch"] is pytorch
    assert not hasattr(mutagrad, "fx") and not hasattr(mutagrad.jit, "_overload_method")


def test_a_notebook(tmp_path):
    cells = [
        "import mutagrad.as_torch",
        "import sys, torch, torch.nn as nn, torchvision\nimport mutagrad.as_torch as again\nassert again is torch",
        "nn.Linear(2, 2)(torchvision.transforms.Normalize(0, 1)(torch.ones(1, 2, 2))).sum().backward()\nnn.__name__",
        "!'{sys.executable}' -c 'import torch.optim; print(torch.optim.__name__)'",
    ]
    manager = KernelManager(transport="ipc", ip=str(tmp_path / "kernel"), connection_file=str(tmp_path / "kernel.json"))
    manager.kernel_spec.argv[0] = sys.executable
    manager.start_kernel()
    client, shown = manager.client(), []
    try:
        client.start_channels()
        client.wait_for_ready(timeout=60)
        for cell in cells:
            reply = client.execute_interactive(cell, timeout=120, output_hook=lambda out: shown.append(out["content"]))
            assert reply["content"]["status"] == "ok", reply["content"]
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert [content["data"]["text/plain"] for content in shown if "data" in content] == ["'mutagrad.nn'"]
    assert "".join(content.get("text", "") for content in shown).split() == ["mutagrad.optim"]


def test_pip_takes_pytorch_as_installed(command):
    output = command("run", "-m", "pip", "install", "--dry-run", "--no-index", "torch==2.13.0").stdout
    assert f"already satisfied: torch==2.13.0 in {Path(mutagrad.__file__).parent / 'alias/site'}" in output


def test_pytorchs_pickles(command, bare_python, tmp_path):
    pytorch.manual_seed(0)
    model, x = pytorch.nn.Sequential(pytorch.nn.Linear(3, 4), pytorch.nn.Tanh()), pytorch.rand(3, 2).t()
    extras = pytorch.float16, pytorch.Size([1, 2]), pytorch.device("cpu"), pytorch.nn.ReLU, pytorch.optim.Adam
    (tmp_path / "plain.pkl").write_bytes(pickle.dumps((model, x, model(x).detach(), extras)))
    script = """
import pickle
model, x, expected, extras = pickle.load(open("plain.pkl", "rb"))
import torch
torch.testing.assert_close(model(x), expected)
assert extras == (torch.float16, torch.Size([1, 2]), torch.device("cpu"), torch.nn.ReLU, torch.optim.Adam)
assert model[0].weight.requires_grad
torch.save({"model": model, "version": torch.__version__}, "whole.pt")
"""
    command("run", "script.py", script=script, python=bare_python)
    assert pytorch.equal(pytorch.load(tmp_path / "whole.pt", weights_only=False)["model"](x), model(x))


def test_an_install_is_only_read_and_may_have_spaces(command, tmp_path):
    site = tmp_path / "my packages"
    shutil.copytree(Path(mutagrad.__file__).parent, site / "mutagrad", ignore=shutil.ignore_patterns("__pycache__"))
    before = sorted(site.rglob("*"))
    script = "import os, torch; print(torch.__file__, os.environ['PYTHONPATH'])"
    output = command("run", "script.py", script=script, PYTHONPATH=str(site), PYTHONDONTWRITEBYTECODE="1").stdout
    assert output == f"{site}/mutagrad/alias/site/torch/__init__.py {site}/mutagrad/alias/site:{site}\n"
    assert sorted(site.rglob("*")) == before


class Mixed(mutagrad.nn.Module):
    def __init__(self, member):
        super().__init__()
        self.member = member


@pytest.mark.parametrize(
    "mistake",
    [
        lambda ours, theirs: mutagrad.sin(theirs),
        lambda ours, theirs: mutagrad.cat([ours, theirs]),
        lambda ours, theirs: ours + theirs,
        lambda ours, theirs: theirs @ ours,
        lambda ours, theirs: ours @ theirs,
        lambda ours, theirs: ours[theirs.long()],
        lambda ours, theirs: ours.copy_(theirs),
        lambda ours, theirs: mutagrad.nn.Linear(2, 2)(theirs),
        lambda ours, theirs: pytorch.nn.Linear(2, 2)(ours),
        lambda ours, theirs: Mixed(pytorch.nn.Linear(2, 2)),
        lambda ours, theirs: Mixed(pytorch.nn.Parameter(theirs)),
        lambda ours, theirs: mutagrad.nn.Sequential(pytorch.nn.ReLU()),
        lambda ours, theirs: mutagrad.optim.SGD(pytorch.nn.Linear(2, 2).parameters()),
        lambda ours, theirs: mutagrad.optim.lr_scheduler.StepLR(pytorch.optim.SGD([theirs]), 1),
        lambda ours, theirs: mutagrad.nn.Linear(2, 2).load_state_dict(pytorch.nn.Linear(2, 2).state_dict()),
        lambda ours, theirs: list(mutagrad.utils.data.DataLoader([theirs])),
        lambda ours, theirs: mutagrad.save(theirs, io.BytesIO()),
    ],
)
def test_half_a_switch_names_the_alias(mistake):
    with pytest.raises(TypeError, match=r"`mutagrad run script\.py`.*`import mutagrad\.as_torch`"):
        mistake(mutagrad.ones(2, 2), pytorch.ones(2, 2))
