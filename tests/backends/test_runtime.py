"""The buffer pool, the thread pool and the settings."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl
from numpy._core.multiarray import get_handler_name

from mutagrad import backends
from mutagrad.backends import settings
from mutagrad.backends.native import allocator

MB = 1 << 20
PRELUDE = """
import os, sys, time
import numpy as np
from mutagrad import backends
a = np.ones((300, 300), np.float32)
def multiply():
    assert (backends.matmul(a, a) == 300).all()
"""


def run_script(script, **environment):
    command = [sys.executable, "-X", "dev", "-c", PRELUDE + textwrap.dedent(script)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def pooled():
    return backends.kernel_context().run


def test_the_context_is_quiet_and_the_callers_numpy_untouched(pooled):
    before = np.geterr()
    assert np.isinf(pooled(np.divide, np.ones(2), 0)).all()
    assert get_handler_name(pooled(np.ones, 3)) == "mutagrad"
    assert (np.geterr(), get_handler_name(np.ones(MB))) == (before, "default_allocator")


def test_a_block_returns_when_its_last_array_dies(pooled):
    array = pooled(np.empty, MB, np.uint8)
    address, view = array.ctypes.data, array[10:]
    assert address % 64 == 0
    del array
    other = pooled(np.empty, MB, np.uint8)
    assert other.ctypes.data != address
    view.fill(7)
    del view
    again = pooled(np.zeros, MB - 100, np.uint8)
    assert again.ctypes.data == address
    assert not again.any()


def test_the_pool_is_bounded_and_forgets_old_sizes(pooled):
    for size, count in ((20 * MB, 20), (allocator.LARGE, allocator.SLOTS + 50)):
        arrays = [pooled(np.empty, size, np.uint8) for _ in range(count)]
        del arrays
        blocks, total = allocator.idle()
        assert 0 < blocks <= allocator.SLOTS
        assert total <= allocator.LIMIT
    for _ in range(allocator.PATIENCE + 2):
        pooled(np.empty, MB, np.uint8)
    assert allocator.idle()[0] == 1


def test_arrays_can_be_resized(pooled):
    array = pooled(np.arange, 10)
    for size in (100_000, 3_000_000, 5000, 10):
        array.resize(size, refcheck=False)
        assert array[:10].tolist() == list(range(10))
        assert not array[10:].any()
    assert pooled(np.fromiter, iter(range(50_000)), int).sum() == sum(range(50_000))


@pytest.mark.parametrize("make", [np.empty, np.zeros])
@pytest.mark.parametrize("size", [2**60, 2**63 - 1])
def test_running_out_of_memory(pooled, make, size):
    with pytest.raises(MemoryError):
        pooled(make, size, np.uint8)


def test_results_repeat_when_python_threads_share_the_pools(use_target, rng):
    settings.set_threads(4)
    x, g = rng.standard_normal((2, 24, 8, 20, 20), np.float32)

    def work(_):
        arguments = g, x, (8, 8, 3, 3), (1, 1), (1, 1), (1, 1), 1
        return backends.kernel_context().run(backends.conv_weight_grad, *arguments).tobytes()

    with ThreadPoolExecutor(4) as executor:
        assert len(set(executor.map(work, range(200)))) == 1


def test_set_num_threads(use_target):
    with threadpoolctl.threadpool_limits():  # puts BLAS back
        backends.set_num_threads(1)
        assert backends.get_num_threads() == 1
        assert {pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"} == {1}
    with pytest.raises(ValueError, match="positive"):
        backends.set_num_threads(0)


def test_default_threads(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "5,2")
    assert settings.default_threads() == 5
    monkeypatch.setenv("OMP_NUM_THREADS", "many")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {1, 4, 6}, raising=False)
    assert settings.default_threads() == 3


def test_an_unknown_target_is_an_error():
    with pytest.raises(ValueError, match=r"MUTAGRAD_TARGET is 'sse9'.*avx2"):
        settings.find_target("sse9")


@pytest.mark.parametrize(("target", "setup"), [("portable", ""), ("", "sys.modules['llvmlite'] = None")])
def test_without_native_code(target, setup):
    script = f"""
        {setup}
        backends.kernel_context().run(multiply)
        assert not sys.modules.get("llvmlite")
    """
    run_script(script, MUTAGRAD_TARGET=target)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_life_of_a_process():
    """Workers start, sleep, start again after a fork, outlast Ctrl-C, and let the interpreter exit."""
    script = """
        import pathlib, resource, signal, threading

        def thread_states():
            return {task.name: (task / "stat").read_text().rpartition(")")[2].split()[0]
                    for task in pathlib.Path("/proc/self/task").iterdir()}

        def check_workers():
            before = thread_states().keys()
            context.run(multiply)
            workers = thread_states().keys() - before
            assert len(workers) == 2
            while any(thread_states()[worker] != "S" for worker in workers):
                time.sleep(0.01)

        context = backends.kernel_context()
        check_workers()
        if (child := os.fork()) == 0:
            check_workers()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0

        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start()
            while True:
                multiply()
        except KeyboardInterrupt:
            multiply()

        def multiply_for_ever():
            while True:
                multiply()

        threading.Thread(target=multiply_for_ever, daemon=True).start()
        sys.survivors = [context.run(np.ones, size) for size in (3, 100_000)]
    """
    run_script(script, OMP_NUM_THREADS="3")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_huge_zeros_stay_untouched(pooled):
    def resident():
        with open("/proc/self/statm") as status:
            return int(status.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    pooled(np.empty, 100 * MB, np.uint8)
    before, zeros = resident(), pooled(np.zeros, 100 * MB, np.uint8)
    assert resident() - before < zeros.nbytes / 4


def test_ctrl_c_at_any_call_in_llvmlite():
    """Left half-way, llvmlite frees a module twice, keeps its lock, or swallows the interrupt in a destructor."""
    script = """
        import itertools, signal, threading
        from mutagrad.backends.native import jit

        def compile_one():
            jit.compile_function(lambda code, word: word + 1, 1, "increment", False)

        def interrupt(frame, event, _):
            if frame.f_globals["__name__"].startswith("llvmlite.binding") and next(events) == moment:
                signal.raise_signal(signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        compile_one()
        for moment in itertools.count(0, 3):
            events = itertools.count()
            try:
                sys.setprofile(interrupt)
                compile_one()
                sys.setprofile(None)
                break
            except KeyboardInterrupt:
                sys.setprofile(None)
        assert 0 < next(events) <= moment and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        (other := threading.Thread(target=multiply)).start()
        other.join()
    """
    run_script(script)


def test_a_fork_while_another_thread_draws_its_first_numbers():
    script = """
        import threading, mutagrad
        from mutagrad.backends.native import jit

        drawing, forking = threading.Event(), threading.Event()

        def current_target():  # the draw is about to compile
            drawing.set()
            forking.wait()
            time.sleep(0.05)
            jit.current_target = original
            return original()

        mutagrad.Generator().manual_seed(0), mutagrad.ones(3) + 1
        original, jit.current_target = jit.current_target, current_target
        os.register_at_fork(before=forking.set)
        threading.Thread(target=mutagrad.rand, args=[3]).start()
        drawing.wait()
        if (child := os.fork()) == 0:
            multiply()
            os._exit(len(mutagrad.randn(5)))
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 5
    """
    run_script(script)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_pool_keeps_to_the_processors_that_it_is_given():
    script = """
        def started_by(work):
            before = set(os.listdir("/proc/self/task"))
            work()
            return [os.sched_getaffinity(int(task)) for task in set(os.listdir("/proc/self/task")) - before]

        assert started_by(multiply) == []
        backends.settings.set_threads(3)
        assert started_by(multiply) == [os.sched_getaffinity(0)] * 2
    """
    everywhere = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [max(everywhere)])
    try:
        run_script(script, OMP_NUM_THREADS="")
    finally:
        os.sched_setaffinity(0, everywhere)


def test_training_repeats_whenever_the_quicker_paths_take_over():
    """Four Python threads race to compile and to switch paths, which the last run then has from its first step."""
    script = """
        from concurrent.futures import ThreadPoolExecutor
        import mutagrad as torch
        import mutagrad.nn.functional as F

        def train(_):
            rng = np.random.default_rng(0)
            shapes = (16, 3, 20, 20), (8, 3, 3, 3), (64, 648), (50, 64)
            x, kernel, weight, table = leaves = [torch.tensor(rng.random(shape, np.float32) - 0.5) for shape in shapes]
            optimizer = torch.optim.Adam([leaf.requires_grad_() for leaf in leaves])
            tokens = torch.tensor(rng.integers(50, size=(16, 9)))
            for _ in range(15):
                h = F.max_pool2d(F.batch_norm(F.conv2d(x, kernel), None, None, training=True).relu_(), 2)
                h = F.linear(h.flatten(1), weight).tanh()[:, None] + F.embedding(tokens, table)
                h[:, 1:] *= h[:, :-1].sigmoid()
                optimizer.zero_grad()
                (F.cross_entropy(h.cumsum(1).mean(1) @ table.T, tokens[:, 0]) + weight.square().mean()).backward()
                optimizer.step()
            return b"".join(leaf.detach().numpy().tobytes() for leaf in leaves)

        sys.setswitchinterval(1e-4)
        with ThreadPoolExecutor(4) as executor:
            results = set(executor.map(train, range(4)))
        assert results == {train(0)}
    """
    run_script(script, OMP_NUM_THREADS="3")
