"""Two ranks check what PyTorch cannot judge: writes, layouts, and errors that both of them survive."""

import dataclasses
import math
import os
import pickle
import time
import warnings
from datetime import timedelta

import psutil
import pytest

import mutagrad as torch
import mutagrad.distributed as dist
from mutagrad import nn
from mutagrad.distributed.algorithms.ddp_comm_hooks import default_hooks
from mutagrad.nn.parallel import DistributedDataParallel as DDP

dist.init_process_group("gloo")
RANK = dist.get_rank()
BRIEF = timedelta(seconds=0.1)


def no_port_is_open():
    ranks = psutil.Process().parent().children(recursive=True)
    assert any("gforker" in process.name() for process in ranks)
    assert [each for process in ranks for each in process.net_connections("inet")] == []


def saved_values_stay_right():
    calls = [
        lambda x: dist.all_reduce(x),
        lambda x: dist.all_reduce(x, async_op=True).wait(),
        lambda x: dist.broadcast(x, 1),
        lambda x: dist.all_gather(list(x.chunk(2)), torch.zeros(1)),
        lambda x: dist.send(x, 0) if RANK else dist.recv(x, 1),
    ]
    for call in calls:
        w, x = torch.ones(2, requires_grad=True), torch.tensor([1.0, 2.0]) + RANK
        loss = (w * x).sum()
        call(x)
        loss.backward()
        assert w.grad.tolist() == [1 + RANK, 2 + RANK] and (RANK or x.tolist() != [1, 2])
    loss = (w * w).sum()
    dist.all_reduce(w)
    with pytest.raises(RuntimeError, match=r"(?s)modified by an inplace.*dist.all_reduce\(w\)"):
        loss.backward()


def gradients_through_collectives():
    w = torch.ones(2, requires_grad=True)
    dist.all_reduce(y := w * 3)
    with pytest.warns(UserWarning, match="counts as the identity"):
        assert torch.autograd.grad(y.sum(), w)[0].tolist() == [3, 3]
    y = dist.nn.functional.all_reduce(w * 3) + dist.nn.functional.all_gather(w)[0]
    assert torch.autograd.grad(y.sum() * (RANK + 1), w)[0].tolist() == [[12, 12], [9, 9]][RANK]


def layouts_and_sizes():
    x = torch.arange(12).view(3, 4) * (RANK + 1)
    expected = x.clone()
    expected[:, ::2] = torch.arange(12).view(3, 4)[:, ::2] * 3
    dist.all_reduce(x[:, ::2].t())
    assert torch.equal(x, expected)
    parts = [torch.empty(0, 2), torch.empty(2, 3).t()]
    dist.all_gather(parts, torch.arange(2.0).expand(3 * RANK, 2))
    assert parts[1].tolist() == [[0, 1]] * 3
    outputs = [torch.empty(RANK + 1, dtype=torch.int16) for _ in range(2)]
    dist.all_to_all(outputs, [torch.full((size,), RANK, dtype=torch.int16) for size in (1, 2)])
    assert [each.tolist() for each in outputs] == [[0] * (RANK + 1), [1] * (RANK + 1)]
    dist.all_reduce(torch.empty(0))
    dist.all_reduce(x := torch.tensor([1 + 2j]) * RANK, dist.ReduceOp.AVG)
    dist.reduce_scatter(x, [x, x * 1j])
    assert x.item() == (1 + 2j) * 1j**RANK
    with torch.inference_mode():
        work = dist.all_reduce(x := torch.ones(1), async_op=True)
    assert work.wait() and x.item() == 2
    dist.all_reduce(x)
    dist.broadcast(x := x[0] if RANK else torch.zeros(1), 1)
    assert x.item() == 4


def a_nan_reaches_every_rank():
    for op, last in (dist.ReduceOp.MAX, 1), (dist.ReduceOp.MIN, 0):
        x = torch.full((5000,), float(RANK))
        x[RANK] = math.nan
        dist.all_reduce(x, op)
        assert x[:2].isnan().all() and (x[2:] == last).all()


def a_result_in_a_data_class():
    class Model(nn.Linear):
        def forward(self, x):
            return dataclasses.make_dataclass("Result", ["loss"])(super().forward(x) if RANK else x * 2)

    model = DDP(Model(1, 1), find_unused_parameters=True)
    model(torch.ones(1, requires_grad=True)).loss.backward()
    assert model.module.bias.grad.item() == 0.5


def two_models_in_one_backward_under_join():
    first, second = DDP(nn.BatchNorm1d(1)), DDP(nn.Linear(1, 1))
    with dist.algorithms.Join([first, second]):
        for _ in range(2 * RANK):
            second(first(torch.ones(2, 1))).sum().backward()
    assert first.module.num_batches_tracked == 2 and (not RANK or second.module.bias.grad == (2 / 2 + 2) / 2)


def hooks():
    def gradient(hook=None, **options):
        model = DDP(nn.Linear(1, 1))
        if hook:
            model.register_comm_hook(None, hook)
        pickle.dumps(model)
        model(torch.tensor([0.1])).backward(**options)
        return model.module.weight.grad.item()

    assert gradient(default_hooks.fp16_compress_hook) == torch.tensor(0.1).half().item()
    assert gradient(default_hooks.bf16_compress_hook) == torch.tensor(0.1).bfloat16().item()
    with pytest.raises(TypeError, match="must return a Future"):
        gradient(lambda _, bucket: bucket.buffer())
    with pytest.raises(TypeError, match="a tensor of 2 elements, not one of 1"):
        gradient(lambda _, bucket: default_hooks.allreduce_hook(None, bucket).then(lambda done: done.value()[:1]))
    with pytest.raises(ZeroDivisionError):
        gradient(lambda _, bucket: default_hooks.allreduce_hook(None, bucket).then(lambda done: 1 / 0))
    with pytest.warns(UserWarning, match="this rank's gradient alone"):
        gradient(create_graph=True)


def disagreements():
    x = torch.ones(2 + RANK)
    with pytest.raises(dist.DistError, match=r"rank 0: all_reduce\(float32\[2\], SUM\)\n  rank 1: .*float32\[3\]"):
        dist.all_reduce(x)
    with pytest.raises(dist.DistError, match=r"rank 0: barrier\(\)\n  rank 1: broadcast"):
        dist.broadcast(x, 0) if RANK else dist.barrier()
    with pytest.raises(dist.DistError, match=r"given \[0, 1\] on rank 0, but \[1\] on rank 1"):
        dist.new_group(range(RANK, 2))
    if RANK:
        dist.send(x, 0)
    else:
        with pytest.raises(dist.DistError, match="expected 8 bytes of float32, but rank 1 sent 12"):
            dist.recv(x)
    assert x.tolist() == [1] * (2 + RANK)


def bad_arguments():
    x = torch.ones(2)
    for error, message, call in [
        (TypeError, "must be Tensor", lambda: dist.all_reduce(1.0)),
        (TypeError, "expected a ReduceOp", lambda: dist.all_reduce(x, "sum")),
        (ValueError, "ReduceOp.AVG with torch.int64", lambda: dist.all_reduce(x.long(), dist.ReduceOp.AVG)),
        (ValueError, "Global rank 2 is not part", lambda: dist.broadcast(x, 2)),
        (ValueError, "list of 2 tensors", lambda: dist.all_gather([x], x)),
        (ValueError, "but got float64", lambda: dist.all_gather([x, x.double()], x)),
        (ValueError, "exactly 2 tensors", lambda: dist.all_gather_into_tensor(torch.ones(3), x)),
        (ValueError, "cannot send to itself", lambda: dist.send(x, RANK)),
        (ValueError, "twice", lambda: dist.init_process_group()),
        (ValueError, "Leave out the arguments device_ids", lambda: DDP(nn.Linear(1, 1), device_ids=[RANK])),
        (RuntimeError, "overlaps itself", lambda: dist.all_reduce(x.expand(2, 2))),
        (NotImplementedError, "dense tensors only", lambda: dist.all_reduce(x.to_sparse())),
        (NotImplementedError, "device_mesh", lambda: DDP(nn.Linear(1, 1), device_mesh=1)),
    ]:
        with pytest.raises(error, match=message):
            call()


def models_that_differ():
    for message, models in {
        r"'weight', float32\[1, 2\], rank 1 has .* float32\[2, 1\]": (nn.Linear(2, 1), nn.Linear(1, 2)),
        "rank 1 has .* float64": (nn.Linear(1, 1), nn.Linear(1, 1).double()),
        "rank 1 has the frozen": (nn.Linear(1, 1), nn.Linear(1, 1).requires_grad_(False)),
        "rank 0 has the buffer": (nn.BatchNorm1d(1), nn.BatchNorm1d(1, track_running_stats=False)),
        "a ReLU, rank 1 has .* a Tanh": [nn.Sequential(nn.Linear(1, 1), last) for last in (nn.ReLU(), nn.Tanh())],
    }.items():
        with pytest.raises(RuntimeError, match=message):
            DDP(models[RANK])


def steps_that_go_wrong():
    model = DDP(nn.Linear(1, 1))
    with pytest.raises(dist.DistError, match=r"rank 0: barrier\(\)\n  rank 1: the backward pass"):
        model(torch.ones(1)).backward() if RANK else dist.barrier()
    model = DDP(nn.Linear(1, 1))
    with pytest.raises(RuntimeError, match="exhausted inputs"), model.join(throw_on_early_termination=True):
        for _ in range(1 + RANK):
            model(torch.ones(1)).backward()
    both = DDP(nn.SyncBatchNorm(1), broadcast_buffers=False)
    with pytest.raises(RuntimeError, match="exhausted inputs"), both.join(throw_on_early_termination=True):
        for _ in range(RANK):
            both(torch.ones(2, 1))
    model.module.spare = nn.Parameter(torch.ones(1))
    model(torch.ones(1)).backward()
    with pytest.raises(RuntimeError, match=r"No rank had a gradient for spare\. .*find_unused_parameters"):
        model(torch.ones(1))


def timeouts():
    hasty = dist.new_group(timeout=BRIEF)
    if RANK:
        with pytest.raises(dist.DistError, match=r"Timed out after 0\.1 s: rank 1 is waiting in barrier"):
            dist.barrier(hasty)
    else:
        with pytest.raises(dist.DistError, match=r"Ranks \[1\] failed to pass"):
            dist.monitored_barrier(timeout=BRIEF)
    dist.barrier()


def starting_again():
    old = dist.new_group()
    dist.destroy_process_group()
    assert not dist.is_initialized()
    dist.init_process_group("mpi", rank=RANK, world_size=2)
    dist.all_reduce(x := torch.ones(1))
    assert x.item() == 2
    with pytest.raises(dist.DistError, match="destroyed"):
        dist.barrier(old)


def ending_apart():
    """Rank 1 ends with a send under way. Rank 0 gets it, and cannot wait for more."""
    x = torch.full((100_000,), RANK)
    if RANK:
        dist.isend(x, 0)
        return
    time.sleep(0.2)
    assert dist.recv(x) == 1 and x.sum() == 100_000
    for call in dist.barrier, lambda: dist.recv(x), lambda: dist.send(x, 1):
        with pytest.raises(dist.DistError, match="rank 1 has ended, but rank 0 is waiting"):
            call()


warnings.simplefilter("error")
for check in [
    no_port_is_open, saved_values_stay_right, gradients_through_collectives, layouts_and_sizes, disagreements,
    a_nan_reaches_every_rank, a_result_in_a_data_class, hooks, two_models_in_one_backward_under_join,
    bad_arguments, models_that_differ, steps_that_go_wrong, timeouts, starting_again, ending_apart,
]:  # fmt: skip
    check()
os.write(1, f"rank {RANK} has {torch.get_num_threads()} threads\n".encode())
