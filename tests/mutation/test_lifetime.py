"""Memory returns when the last name goes, with the garbage collector off, and writes copy only what they must."""

import gc
import tracemalloc
import weakref

import numpy as np
import pytest
from helpers import graph, leaf, noise, same
from mutation.programs import Writer

import mutagrad
from mutagrad.core import geometry, storage

pytestmark = pytest.mark.usefixtures("no_collector")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_generated_programs_leave_no_cycles():
    for seed in range(120):
        writer = Writer(seed)
        with mutagrad.allow_stale_parameters():
            list(writer.write(20))
        tensors = [writer[name] for name in writer.tensors] + writer["found"]
        watched = [weakref.ref(item) for tensor in tensors for item in (tensor, tensor.grad_fn) if item is not None]
        writer.machine.names.clear()
        del tensors
        assert not any(ref() is not None for ref in watched), seed


def test_a_grad_with_history_does_not_keep_its_leaf_alive():
    values = np.ones(3)
    x = mutagrad.from_numpy(values).requires_grad_()
    (x**3).sum().backward(create_graph=True)
    same(mutagrad.autograd.grad(x.grad.sum(), x, retain_graph=True)[0], [6] * 3)
    watched = weakref.ref(x), weakref.ref(values)
    del x, values
    assert [ref() for ref in watched] == [None, None]


def test_a_cycle_made_by_a_hook_is_collected():
    def make():
        b = leaf() * 2
        b.register_hook(lambda grad: grad * b)
        return weakref.ref(b)

    watched = make()
    gc.collect()
    assert watched() is None


def test_a_running_loss_keeps_its_history_but_not_the_batches():
    w, total, watched = noise(3), 0, []
    for _ in range(3):
        batch = mutagrad.ones(4, 3, dtype=w.dtype)
        watched.append(weakref.ref(batch._array))
        loss = ((batch @ w) ** 2).mean()
        loss.backward()
        total += loss
    del batch
    assert total.requires_grad and not any(ref() is not None for ref in watched)


@pytest.mark.parametrize("refresh", ["buffer.copy_(w * w)", "buffer[:] = w * w", "buffer.view(3).zero_().add_(w * w)"])
def test_a_buffer_refreshed_in_every_step_has_one_step_of_history(refresh):
    w, buffer, graphs = leaf(), mutagrad.zeros(3, dtype=mutagrad.float64), []
    for _ in range(4):
        exec(refresh, {"w": w, "buffer": buffer})
        graphs.append(graph(buffer.grad_fn))
        buffer.sum().backward()
    assert graphs[1] == graphs[3]
    same(w.grad, 8 * w)


def test_partial_writes_and_strict_keep_history():
    w, partly, strictly = leaf(), mutagrad.zeros(3), mutagrad.zeros(3)
    for _ in range(3):
        partly[:2] = w[:2]
        with mutagrad.strict():
            strictly.copy_(w)
        (w * 2).sum().backward()
    assert graph(partly.grad_fn).count("CopySlices") == graph(strictly.grad_fn).count("CopyBackwards") == 3


def test_memory_is_flat_over_training_steps():
    layer, buffer, x = mutagrad.nn.Linear(3, 3), mutagrad.zeros(3, 3), mutagrad.ones(2, 3)
    adam, sizes = mutagrad.optim.Adam(layer.parameters()), []
    tracemalloc.start()
    for step in range(1500):
        adam.zero_grad()
        (layer(x) @ buffer.copy_(layer.weight)).sum().backward()
        adam.step()
        if step in (999, 1499):
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 500 * 8


@pytest.fixture
def copied(monkeypatch):
    """The size in bytes of each block that saved values were moved to."""
    blocks, move = {}, storage.Saved.move

    def counting(saved, home, memory):
        blocks[home] = geometry.span(home.block)
        move(saved, home, memory)

    monkeypatch.setattr(storage.Saved, "move", counting)
    return blocks.values()


@pytest.mark.parametrize(
    "write", ["cache[:, t] = new", "cache[:, [t]] = new[:, None]", "cache.transpose(0, 1)[t].add_(new)"]
)
@pytest.mark.parametrize("allocated", [(3, 8, 2, 2), (96,)])
def test_a_cache_filled_column_by_column_copies_nothing(copied, write, allocated):
    w, cache, total = noise(3, 2, 2), mutagrad.zeros(allocated, dtype=mutagrad.float64).view(3, 8, 2, 2), 0
    for t in range(8):
        exec(write, {"cache": cache, "t": t, "new": w + t})
        total = total + (cache[:, : t + 1].flatten(2) ** 2).sum()
    total.backward()
    assert not copied
    same(w.grad, sum(2 * (8 - t) * (w + t) for t in range(8)))


def test_a_write_copies_each_reader_once_and_no_more_than_it_reads(copied):
    buffer = noise(100, 10) * 1
    row, wide = buffer[3].sin(), buffer[4].expand(50, 10).sin()
    buffer[3:5] = 0
    buffer.zero_()
    assert list(copied) == [80, 80] and row.requires_grad and wide.requires_grad


def test_readers_that_overlap_share_one_copy(copied):
    x = noise(100)
    buffer = x * 1
    total = sum(buffer[:end].sin().sum() for end in range(1, 51))
    buffer.zero_()
    total.backward()
    assert list(copied) == [50 * 8]
    same(x.grad, x.cos() * (50 - mutagrad.arange(100)).clamp(min=0))


def test_finished_graphs_optimizer_steps_and_returned_arrays_copy_nothing(copied):
    w, data = noise(3), noise(3, seed=1, requires_grad=False)
    data.numpy().sum()
    (w * w * data).sum().backward()
    data.zero_()
    waiting = (w * w).sum()
    mutagrad.optim.SGD([w], lr=1).step()
    assert not copied and waiting.requires_grad
