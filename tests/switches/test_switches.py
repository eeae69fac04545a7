"""What scripts set and ask before they train: devices, mixed precision, TorchScript and processes."""

import os
import subprocess
import sys
import threading
import warnings
from multiprocessing.reduction import ForkingPickler

import pytest
from tensors.twins import agree, both_refuse, lines, refusals

import mutagrad

ANSWERS = """
c = t.cuda; c.is_available(), c.is_initialized(), c.is_bf16_supported(), c.get_arch_list(), c.set_device(-1), c.seed()
c = t.cuda; c.memory_allocated(), c.max_memory_reserved(), c.memory_stats(), c.get_rng_state_all(), c.manual_seed_all(1)
t.cuda.stream(None).__enter__(), isinstance(t.ones(1), t.cuda.FloatTensor), issubclass(t.OutOfMemoryError, RuntimeError)
a = t.accelerator; a.is_available(), a.device_count(), a.current_accelerator(), a.device_index(None).__enter__()
t.xpu.is_available(), t.xpu.device_count(), t.mps.is_available(), t.mps.device_count()
t.version.cuda, t.version.hip, t.version.__version__ == t.__version__, t.is_autocast_enabled()
b = t.backends; b.cudnn.is_available(), b.cudnn.version(), b.cudnn.benchmark, b.cuda.is_built(), b.mps.is_available()
t.backends.cuda.matmul.allow_tf32, t.backends.cuda.flash_sdp_enabled(), t.backends.mkldnn.enabled
t.get_float32_matmul_precision(), t.are_deterministic_algorithms_enabled(), t.get_autocast_dtype("cuda")
t.jit.is_scripting(), t.jit.is_tracing(), t.jit.annotate(list[int], [1]), t.multiprocessing.cpu_count()
"""
REFUSED = """
t.cuda.current_device()  # not compiled with CUDA
t.cuda.synchronize()  # not compiled with CUDA
t.cuda.Event(enable_timing=True)
t.cuda.device(0).__enter__()
t.cuda.FloatTensor(1)  # type torch.cuda.FloatTensor not available
t.accelerator.set_device_index(0)  # Cannot access accelerator device
t.set_num_interop_threads(0)  # expects a positive integer
t.use_deterministic_algorithms(3)  # must be bool
t.set_deterministic_debug_mode("loud")  # invalid value of debug_mode
t.autocast("abacus")  # device type
t.GradScaler("cpu", growth_factor=1)  # growth factor must be > 1.0
t.jit.freeze(t.jit.script(t.nn.ReLU()))  # modules in eval mode
"""


@pytest.mark.parametrize("code", lines(ANSWERS))
def test_answers(code):
    agree(code)


@pytest.mark.parametrize(("code", "phrase"), refusals(REFUSED))
def test_refusals(code, phrase):
    both_refuse(code, phrase)


def test_switches_are_remembered(torch):
    torch.use_deterministic_algorithms(True, warn_only=True), torch.set_float32_matmul_precision("high")
    with torch.backends.cudnn.flags(benchmark=True):
        seen = (
            torch.get_deterministic_debug_mode(),
            torch.get_float32_matmul_precision(),
            torch.backends.cudnn.benchmark,
        )
    torch.set_deterministic_debug_mode("default"), torch.set_float32_matmul_precision("highest")
    assert seen == (1, "high", True)
    assert not torch.are_deterministic_algorithms_enabled() and not torch.backends.cudnn.benchmark


def test_these_load_on_first_use():
    code = "import sys, mutagrad; mutagrad.utils; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    lazy = ["amp", "jit", "testing", "multiprocessing", "utils.data", "optim.lr_scheduler", "optim.lbfgs", "cuda.amp"]
    assert {"multiprocessing", *[f"mutagrad.{name}" for name in lazy]}.isdisjoint(loaded)


def scaled_training(t, scaler, context):
    weight, seen = t.ones(2, requires_grad=True), []
    optimizer = t.optim.SGD([weight], 0.1)
    for factor in 1, 1, 1, 1e36, 1:
        optimizer.zero_grad()
        with context:
            loss = (weight * factor).sum()
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        scaler.step(optimizer)
        scaler.update()
        scaler.load_state_dict(scaler.state_dict())
        seen.append([weight.detach().clone(), scaler.get_scale(), scaler.state_dict()])
    return seen


@pytest.mark.filterwarnings("ignore:.*(Disabling|deprecated)")
@pytest.mark.parametrize(
    "arguments",
    [
        "t.GradScaler(), t.autocast('cuda', t.float16)",
        "t.cuda.amp.GradScaler(), t.cuda.amp.autocast()",
        "t.amp.GradScaler('cpu', growth_interval=2), t.amp.autocast('cpu', enabled=False)",
    ],
)
def test_the_scaler_loop(arguments):
    agree(f"train(t, {arguments})", tolerance=4, train=scaled_training)


def test_mixed_precision_says_that_it_is_off():
    with pytest.warns(UserWarning, match="CUDA is not available"):
        assert not mutagrad.GradScaler().is_enabled()
    with pytest.warns(UserWarning, match="CUDA is not available"):
        mutagrad.autocast("cuda")
    with pytest.warns(UserWarning, match="full precision"):
        square = mutagrad.autocast("cpu")(lambda x: x @ x)
    assert square(mutagrad.ones(2, 2)).dtype is mutagrad.float32
    with warnings.catch_warnings(action="error"):
        mutagrad.autocast("cuda", enabled=False), mutagrad.GradScaler(enabled=False)


def test_scripted_and_traced_code_computes_the_same():
    jit, x = mutagrad.jit, mutagrad.ones(2)

    class Model(jit.ScriptModule):
        factor: jit.Final[int] = 3

        @jit.ignore(drop=True)
        def scaled(self, x):
            return x * self.factor

        @jit.export
        @jit.ignore
        def forward(self, x):
            return self.scaled(x)

    for model in jit.script(Model()), jit.trace(Model(), x), jit.freeze(Model().eval()):
        assert model(x).tolist() == [3, 3]
    with pytest.raises(NotImplementedError, match="state_dict"):
        jit.save(model, "model.pt")


def test_spawn():
    mp = mutagrad.multiprocessing
    queue = mp.get_context("fork").SimpleQueue()
    mp.spawn(lambda index, x: queue.put(x + index), (mutagrad.ones(()),), nprocs=2, start_method="fork")
    assert {queue.get().item(), queue.get().item()} == {1, 2}
    with pytest.raises(mp.ProcessRaisedException, match=r"(?s)Process 1 terminated.*ZeroDivisionError"):
        mp.spawn(lambda index: 1 / 0 if index else threading.Event().wait(), nprocs=2, start_method="fork")
    with pytest.raises(mp.ProcessExitedException, match="exit code 1"):
        mp.spawn(lambda index: os._exit(1), start_method="fork")
    with pytest.warns(UserWarning, match="start method 'fork'"):
        ForkingPickler.dumps(mutagrad.nn.Linear(1, 1).share_memory())
