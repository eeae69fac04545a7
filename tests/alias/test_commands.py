"""`mutagrad run`, `explain` and `check`."""

import re
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch as pytorch

import mutagrad
from mutagrad.cli import main
from mutagrad.core import lines
from mutagrad.core.audit import begin_audit
from mutagrad.core.state import State, modes

PAGE = (Path(__file__).parents[2] / "docs/alias.md").read_text()
SURROUNDINGS = """
import atexit, os, pickle, sys, sibling
print(sys.argv, __name__, __file__, sys.path[0], vars(sys.modules["__main__"]) is globals(), flush=True)
os.chdir("/")
atexit.register(lambda: print(pickle.loads(pickle.dumps(fail)) is fail, sys.argv[0]))
def fail():
    raise ValueError(sibling.NAME)
fail()
"""


@pytest.mark.parametrize("name", ["run", "check", "run --standalone --nnodes=1 --nproc_per_node=1"])
@pytest.mark.parametrize("program", [["my project/app.py"], ["-m", "app"], ["my project"]], ids=" ".join)
def test_a_program_runs_as_with_python(command, tmp_path, name, program):
    (tmp_path / "my project").mkdir()
    for folder in tmp_path, tmp_path / "my project":
        (folder / "app.py").write_text(SURROUNDINGS)
        (folder / "__main__.py").write_text(SURROUNDINGS)
        (folder / "sibling.py").write_text(f"NAME = {folder.name!r}")
    program = [*program, "--", "--help", "-m", "--version", "two words", ""]
    expected = subprocess.run([sys.executable, *program], cwd=tmp_path, capture_output=True, text=True)
    done = command(*name.split(), *program, status=1)
    assert done.stdout.splitlines()[:: done.stdout.count("\n") - 1] == expected.stdout.splitlines()
    if name == "run":
        assert done.stderr == expected.stderr
    else:
        assert done.stderr.startswith(re.sub(r".*<frozen runpy>.*\n", "", expected.stderr))
    if name == "check":
        assert ".py:7: the program stopped, so what follows was not checked\n    ValueError" in done.stdout


@pytest.mark.parametrize("name", ["run", "check"])
def test_the_exit_status(command, name):
    command(name, "script.py", script="raise SystemExit(7)", status=7)
    assert "script.py" in command(name, "script.py", script="def", status=1).stderr
    assert "absent.py" in command(name, "absent.py", status=2).stderr


def test_a_missing_program(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", "-m"])
    assert "name the module" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "status"), [("run", -signal.SIGINT), ("check", 130)])
def test_ctrl_c(tmp_path, name, status):
    script = """
import signal, time, torch
signal.signal(signal.SIGINT, signal.default_int_handler)
torch.ones(2, requires_grad=True).exp().mul_(2).sum().backward()
print("ready", flush=True)
while True: time.sleep(0.01)
"""
    (tmp_path / "script.py").write_text(script)
    arguments = [sys.executable, "-m", "mutagrad", name, tmp_path / "script.py"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=60)
    assert process.returncode == status and errors.count("KeyboardInterrupt") == 1
    assert ("script.py:4: PyTorch would refuse" in output) == (name == "check")


STEPS = """
import torch
x = torch.ones(1000, requires_grad=True)
for step in range(2):
    try:
        (slope,) = torch.autograd.grad(x.sin().sum(), x, create_graph=True)
        loss = slope.exp().sum()
        {last}
    except Exception:
        pass
    print("step", step)
"""


def test_explain(command):
    script = STEPS.format(last="loss.backward()")
    output = command("explain", "script.py", script=script).stdout
    assert output.startswith("The first backward is at script.py:8.\n") and "step" not in output
    assert "4.0 kB  script.py:7  loss = slope.exp().sum()" in output
    assert command("explain", "--keep-going", "script.py").stdout == output + "step 0\nstep 1\n"
    assert "The first grad is at script.py:6" in command("explain", "script.py", script=STEPS.format(last="")).stdout
    assert "no backward ran" in command("explain", "script.py", script="", status=1).stderr


def test_check_lists_three_faults(command, tmp_path):
    script, expected = re.search(r"(# faults.py.*?)```.*?check faults.py\n(.*?)```", PAGE, re.DOTALL).groups()
    (tmp_path / "faults.py").write_text(script)
    assert command("check", "faults.py", status=1).stdout == expected


def test_check_passes_a_clean_script(command):
    script = """
import torch
from torch import nn
model = nn.Sequential(nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.ReLU(True), nn.Flatten(), nn.Dropout(), nn.Linear(8, 2))
optimizer = torch.optim.Adam(model.parameters())
for _ in range(3):
    loss = model(torch.rand(4, 1, 4, 4)).mean()
    loss += model(torch.rand(4, 1, 4, 4)).mean()
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 0.1)
    optimizer.step()
    model[0].weight.data.clamp_(-0.1, 0.1)
raise SystemExit
"""
    assert command("check", "script.py", script=script).stdout.endswith("accept every line that ran.\n")


def test_check_waits_for_threads(command):
    script = """
import threading, time, torch
def work():
    time.sleep(0.1)
    torch.ones(2, requires_grad=True).exp().mul_(2).sum().backward()
threading.Thread(target=work).start()
"""
    assert "script.py:5: PyTorch would refuse" in command("check", "script.py", script=script, status=1).stdout


def test_check_sees_children_and_compiled_steps_whatever_becomes_of_the_output(command):
    script = """
import sys, torch, torch.multiprocessing as mp
@torch.compile(fullgraph=True)
def step(rank):
    y = torch.ones(2, requires_grad=True).exp()
    if rank == 0: y.add_(1)
    if rank == 1: y.mul_(2)
    if rank == 2: y.sub_(3)
    y.sum().backward()
def work(_, rank): step(rank)
if __name__ == "__main__":
    step(0)
    mp.spawn(work, (1,))
    mp.spawn(work, (2,), start_method="fork")
    with open("log", "w") as sys.stdout: sys.exit(256)
"""
    done = command("check", "script.py", script=script, status=1)
    assert re.findall(r"script.py:(\d+): PyTorch would refuse", done.stdout) == ["6", "7", "8"] and not done.stderr


# Each makes `y` from the leaf `x`. The line at fault, if there is one, is marked.
CASES = [
    "y = x.exp() \n y += 1 #",
    "z = x * 2 \n y = z[:2].sin() \n z[3] = 0 #",
    "z = x * 2 \n y = z.sin() \n with torch.no_grad(): z.mul_(2) #",
    "y, z = (x * 2).chunk(2) \n y.mul_(3) #",
    "z = x * 2 \n y = z.unbind()[0] \n z.mul_(3) # \n y = y * 2",
    "y = x * x \n with torch.no_grad(): x -= 1 #",
    "y = x * x \n x.data.mul_(2) #",
    "y = x * 2 \n y[1:] += y[:-1] #",
    "y = x * 2 \n z = torch.arange(4.0) \n z[1:].copy_(z[:-1]) #",
    "array = np.ones(4) \n y = x * torch.from_numpy(array) # \n array[0] = 5",
    "y = x.new_zeros(3) \n y[torch.tensor([0, 0, 1, 2])] = x #",
    "y = x.new_zeros(3).scatter(0, torch.tensor([0, 0, 1, 2]), x) #",
    "y = x.new_zeros(4).scatter(0, torch.tensor([0, 3, 1, 2]), x)",
    "y = (x * 2).index_fill(0, torch.tensor([0, 0]), x[1])",
    "y = x * 2 \n y[torch.tensor([0, 0])] = 1",
    "y = x * 2 \n y += 1 \n y.relu_()",
    "z = x.exp() \n z += 1 \n y = x * 2",
]


@pytest.mark.parametrize("case", CASES)
def test_an_audit_agrees_with_pytorch_and_keeps_the_gradient(case, monkeypatch):
    source = case.replace(" \n ", "\n")

    def gradient(torch):
        names = {"torch": torch, "np": np, "x": torch.arange(1.0, 5).double().requires_grad_()}
        exec(compile(source, "case", "exec"), names)
        return torch.autograd.grad(names["y"].sum(), names["x"])[0].tolist()

    with modes(strict=False), monkeypatch.context() as patch:
        patch.setattr(State, "faults", None)
        begin_audit(faults := {})
        audited = gradient(mutagrad)
    with mutagrad.allow_stale_parameters(), warnings.catch_warnings(action="ignore"):
        assert audited == gradient(mutagrad)
    try:
        verdict = None if np.allclose(gradient(pytorch), audited) else "wrong"
    except RuntimeError:
        verdict = "refused"
    marked = [number for number, line in enumerate(source.splitlines(), 1) if line.endswith("#")]
    assert {(fault.verdict, lines.locate(fault.line)[1]) for fault in faults} == {(verdict, at) for at in marked}
    assert bool(verdict) == bool(marked)
