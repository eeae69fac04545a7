"""Worker processes give PyTorch's batches, report their failures, and are never left behind."""

import multiprocessing
import os
import random
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch as pytorch

import mutagrad
from mutagrad.utils.data import DataLoader, TensorDataset, get_worker_info

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*use of fork")


@pytest.fixture(autouse=True)
def no_process_is_left(no_collector):
    before = set(multiprocessing.active_children())
    yield
    assert set(multiprocessing.active_children()) <= before


def forked(dataset, batch_size=None, torch=mutagrad, num_workers=2, **options):
    options |= {"num_workers": num_workers, "multiprocessing_context": "fork"}
    return torch.utils.data.DataLoader(dataset, batch_size, **options)


class Calls:
    def __init__(self, function, length=8):
        self.function, self.length = function, length

    def __getitem__(self, index):
        return self.function(index)

    def __len__(self):
        return self.length


@pytest.mark.parametrize("persistent", [False, True])
def test_order_and_seeds_are_pytorchs(persistent):
    def run(t):
        def sample(index):
            info = t.utils.data.get_worker_info()
            draws = t.rand(1).item(), random.random(), np.random.rand()
            return index, info.id, info.num_workers, info.seed, info.dataset.mark, *draws

        def init(number):
            t.utils.data.get_worker_info().dataset.mark = 10 + number

        t.manual_seed(3)
        loader = forked(Calls(sample, 15), 2, t, shuffle=True, worker_init_fn=init, persistent_workers=persistent)
        return [[column.tolist() for column in batch] for _ in range(2) for batch in loader], t.rand(1).item()

    assert run(mutagrad) == run(pytorch)
    assert get_worker_info() is None


@pytest.mark.parametrize("drop_last", [False, True])
def test_streams_of_unequal_length(drop_last):
    def run(t):
        class Stream(t.utils.data.IterableDataset):
            def __iter__(self):
                number = t.utils.data.get_worker_info().id
                return iter(range(100 * number, 100 * number + [3, 11, 6][number]))

        loader = forked(Stream(), 2, t, 3, drop_last=drop_last, persistent_workers=True)
        next(iter(loader))  # an epoch that is abandoned
        return [batch.tolist() for _ in range(2) for batch in loader]

    assert run(mutagrad) == run(pytorch)


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_start_methods(method):
    loader = DataLoader(TensorDataset(mutagrad.arange(5)), 2, num_workers=1, multiprocessing_context=method)
    assert [batch.tolist() for (batch,) in loader] == [[0, 1], [2, 3], [4]]


def test_messages_larger_than_a_pipe_and_views():
    data = TensorDataset(mutagrad.arange(600_000))
    assert mutagrad.cat([batch for (batch,) in forked(data, 150_000, num_workers=1)]).equal(data.tensors[0])
    ((row,),) = forked(data, sampler=[7])
    assert (row.item(), row.storage_offset()) == (7, 0)


def test_every_kind_of_tensor_arrives_whole_and_writable():
    large = mutagrad.randn(8, 3, 40, 40, generator=mutagrad.Generator().manual_seed(0))
    tensors = [large, large[0, :, ::2], large.bfloat16(), large > 0, large[:0], large[0, 0, 0, :1].expand(3)]
    tensors += [large[0, 0].t(), large.contiguous(memory_format=mutagrad.channels_last), large.clone().requires_grad_()]
    for arrived, sent in zip(forked(tensors), tensors, strict=True):
        assert (arrived.dtype, arrived.requires_grad) == (sent.dtype, sent.requires_grad) and arrived.equal(sent)
        assert not arrived.detach().zero_().any()


def test_prefetching_is_bounded():
    drawn = []
    iterator = iter(forked(range(99), sampler=(drawn.append(i) or i for i in range(99)), prefetch_factor=3))
    assert (len(drawn), next(iterator), len(drawn)) == (6, 0, 7)


def test_out_of_order_does_not_wait_for_a_slow_sample():
    release = multiprocessing.get_context("fork").Event()
    iterator = iter(forked(Calls(lambda i: i if i else release.wait() and 0), in_order=False))
    early = [next(iterator) for _ in range(4)]
    release.set()
    assert 0 not in early and sorted([*early, *iterator]) == list(range(8))


def test_an_exception_arrives_in_its_turn_with_its_traceback():
    iterator = iter(forked(Calls(lambda index: {0: "a", 2: "c"}[index], 3)))
    assert next(iterator) == "a"
    with pytest.raises(KeyError, match=r"(?s)worker process 1\.\nOriginal Traceback.*test_workers.py.*KeyError: 1"):
        next(iterator)
    assert list(iterator) == ["c"]


def test_other_failures_in_a_worker():
    class Local(Exception):
        pass

    def fail(index):
        raise Local("local")

    for loader, error, phrase in [
        (forked(Calls(fail)), RuntimeError, "Caught Local"),
        (forked(Calls(lambda index: b"\xff".decode())), RuntimeError, "UnicodeDecodeError"),
        (forked(Calls(lambda index: threading.Lock())), TypeError, "cannot pickle"),
        (forked(range(3), worker_init_fn=lambda number: 1 / 0), ZeroDivisionError, "division by zero"),
        (forked(Calls(lambda index: os.kill(os.getpid(), signal.SIGKILL))), RuntimeError, "killed by signal"),
        (forked(Calls(lambda index: os._exit(3))), RuntimeError, "exited unexpectedly.*code 3"),
        (forked(Calls(lambda index: threading.Event().wait()), timeout=0.05), RuntimeError, "timed out"),
    ]:
        with pytest.raises(error, match=phrase):
            list(loader)


def test_persistent_workers_last_as_long_as_their_loader_and_are_replaced_if_killed():
    loader = forked(Calls(lambda index: os.getpid()), persistent_workers=True)
    workers = set(loader)
    assert len(workers) == 2 and set(loader) == workers
    os.kill(min(workers), signal.SIGKILL)
    with pytest.raises(RuntimeError, match="exited unexpectedly"):
        list(loader)
    assert set(loader).isdisjoint(workers)


def test_leaving_the_loop_stops_the_workers():
    for worker in forked(Calls(lambda index: os.getpid())):  # noqa: B007
        break
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


@pytest.mark.parametrize(
    ("method", "ending"), [("fork", "os.kill(os.getpid(), 9)"), ("forkserver", "os._exit(1)"), ("fork", "pass")]
)
def test_busy_workers_end_with_their_parent(method, ending):
    script = (
        "import os, time, mutagrad.utils.data as D\n"
        f"options = dict(num_workers=2, collate_fn=time.sleep, multiprocessing_context={method!r})\n"
        "loader = D.DataLoader([0, 0, 99, 99], None, **options)\n"
        f"print(next(batches := iter(loader)), next(batches), flush=True); {ending}"
    )
    # The output ends only when every process that inherited it has.
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (result.stdout, result.stderr) == ("None None\n", "")
