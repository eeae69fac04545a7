"""Jobs that succeed: beside one process, and beside PyTorch on gloo."""

import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from distributed.jobs import RUN, SETTINGS, mpiexec, nproc, run, succeed
from helpers import noise, same


@pytest.mark.parametrize(("launcher", "count"), [(mpiexec, 2), (nproc, 3)])
def test_ranks_reach_the_weights_of_one_process(launcher, count):
    output = succeed(launcher(count), "whole_batch.py")
    assert sorted(output.splitlines()) == [f"rank {rank} agrees" for rank in range(count)]


def test_writes_layouts_and_errors():
    cores = len(os.sched_getaffinity(0))
    output = succeed(nproc(2), "rules.py", OMP_NUM_THREADS=None, UCX_TLS=None, FI_PROVIDER=None)
    assert sum(int(line.split()[3]) for line in output.splitlines()) == max(cores, 2)


def test_the_script_in_the_docs(tmp_path):
    page = Path(__file__).parents[2] / "docs" / "distributed.md"
    script, output = re.findall(r"(?s)```(?:python|text)\n(.*?)```", page.read_text())
    (tmp_path / "train.py").write_text(
        script.replace("import mutagrad as torch", "import torch").replace("mutagrad", "torch")
    )
    assert succeed(mpiexec(2, RUN), tmp_path / "train.py") == output


def alike(ours, theirs, place):
    if isinstance(theirs, np.ndarray):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-9, err_msg=place, strict=True)
    elif isinstance(theirs, list | tuple):
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            alike(*pair, f"{place}[{index}]")
    else:
        assert ours == theirs, place


def test_a_script_that_spawns_its_ranks_gives_what_pytorch_does(tmp_path):
    results = []
    for name, launcher, method in ("ours", RUN, "spawn"), ("theirs", [sys.executable], "fork"):
        (tmp_path / name).mkdir()
        done = run(launcher, "like_pytorch.py", tmp_path / name, method)
        assert done.returncode == 0, done.stderr
        results.append([pickle.loads((tmp_path / name / f"{rank}.pickle").read_bytes()) for rank in range(3)])
    for rank, (ours, theirs) in enumerate(zip(*results)):
        for part in theirs:
            alike(ours[part], theirs[part], f"rank {rank}, {part}")


def test_sync_batch_norm_with_no_other_ranks_is_batch_norm(torch):
    plain = torch.nn.Sequential(torch.nn.BatchNorm2d(3, momentum=0.5)).double()
    weight, x = plain[0].weight, noise(4, 3, 2, 2, torch=torch)
    converted = torch.nn.SyncBatchNorm.convert_sync_batchnorm(plain)
    assert type(converted[0]) is torch.nn.SyncBatchNorm and converted[0].weight is weight
    same(converted(x), torch.nn.functional.batch_norm(x, None, None, training=True))
    same(converted[0].running_mean, x.mean((0, 2, 3)) / 2)


def python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=os.environ | SETTINGS)


def test_one_process_needs_no_launcher():
    done = python("""
import mutagrad as torch
torch.distributed.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1))
model(torch.ones(1)).backward()
print(torch.distributed.get_world_size(), model.module.bias.grad.item())
""")
    assert (done.stdout, done.stderr, done.returncode) == ("1 1.0\n", "", 0)


def test_without_the_extra_it_imports_and_says_what_to_install():
    done = python("""
import sys
sys.modules["mpi4py"] = None
from mutagrad.nn.parallel import DistributedDataParallel
import mutagrad.distributed as dist
print(dist.is_available(), dist.is_initialized())
dist.init_process_group("gloo")
""")
    assert done.stdout == "True False\n" and 'pip install ".[distributed]"' in done.stderr.splitlines()[-1]
