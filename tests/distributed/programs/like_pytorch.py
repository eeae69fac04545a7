"""A script for either library, which spawns three ranks. Each writes what its calls gave into the given folder."""

import contextlib
import copy
import datetime
import pickle
import sys
import warnings
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist
import torch.multiprocessing as mp
from torch import nn
from torch.distributed.algorithms.ddp_comm_hooks import default_hooks
from torch.distributed.algorithms.join import Join, Joinable, JoinHook
from torch.nn.parallel import DistributedDataParallel as DDP
from torch.utils.checkpoint import checkpoint
from torch.utils.data.distributed import DistributedSampler

SIZE = 3
DTYPES = "float16 bfloat16 float32 float64 uint8 int8 int32 int64 bool complex64".split()  # noqa: SIM905


def values(seed, *shape, dtype="float64"):
    """Small whole numbers, whose sums and products are exact in every dtype."""
    return torch.tensor(np.random.default_rng(seed).integers(0, 4, shape)).to(getattr(torch, dtype))


def noise(seed, *shape):
    return torch.tensor(np.random.default_rng(seed).normal(size=shape))


def reductions(rank):
    for dtype in DTYPES:
        names = (
            ["SUM"] + ["PRODUCT", "MIN", "MAX"] * (dtype != "complex64") + ["BAND", "BOR", "BXOR"] * ("int" in dtype)
        )
        for name in names:
            x = values(rank, 2, 4, dtype=dtype)
            dist.all_reduce(x, getattr(dist.ReduceOp, name))
            yield x * 1j if dtype == "complex64" else x
    x = torch.tensor(rank + 0.5)
    dist.all_reduce(x, dist.ReduceOp.AVG)
    yield x
    x = values(rank, 5)
    dist.reduce(x, dst=1, op=dist.ReduceOp.MAX)
    yield x if rank == 1 else None
    dist.reduce_scatter(x, [values(rank + part, 5) for part in range(SIZE)])
    yield x
    x = torch.empty(2, 4, dtype=torch.float16)
    dist.reduce_scatter_tensor(x, values(rank, 6, 4, dtype="float16"))
    yield x


def moves(rank):
    for dtype in DTYPES:
        x, parts = values(rank, 2, 3, dtype=dtype), [values(9, 2, 3, dtype=dtype) for _ in range(SIZE)]
        dist.all_gather(parts, x)
        dist.broadcast(x, src=2)
        yield x, parts
    whole, x, parts = torch.empty(6, 2), values(rank, 2, 2, dtype="float32"), list(torch.zeros(SIZE, 2, 2))
    dist.all_gather_into_tensor(whole, x)
    dist.gather(x, parts if rank == 1 else None, dst=1)
    yield whole, parts
    dist.scatter(x, [part * 2 for part in parts] if rank == 1 else None, src=1)
    yield x
    dist.all_to_all_single(out := torch.empty(6, 2), whole + rank)
    yield out
    dist.all_to_all_single(out := torch.empty(SIZE * (rank + 1), 2), whole * rank, [rank + 1] * SIZE, [1, 2, 3])
    yield out


def objects(rank):
    found = [None] * SIZE
    dist.all_gather_object(found, {"rank": "x" * rank, "tensor": values(rank, 2)})
    yield found
    dist.gather_object(rank * 2, found if rank == 0 else None)
    yield found
    dist.broadcast_object_list(found := [rank, "y" * 100_000 * rank], src=1)
    yield found
    dist.scatter_object_list(found, ["a", None, (3,)] if rank == 2 else None, src=2)
    yield found
    if rank < 2:
        yield dist.recv_object_list(found, src=0) if rank else dist.send_object_list([1, {2}], dst=1)
        yield found


def messages(rank):
    after, before, x = (rank + 1) % SIZE, (rank - 1) % SIZE, torch.empty(2, 50_000, dtype=torch.float64)
    works = [dist.isend(values(rank + tag, 50_000), after, tag=tag) for tag in (0, 1)]
    works += [dist.irecv(x[tag], before, tag=tag) for tag in (1, 0)]
    for work in works:
        work.wait()
    yield x.sum(1)
    calls = [dist.P2POp(dist.irecv, x[0, :3], after), dist.P2POp(dist.isend, values(rank, 3), before)]
    for work in dist.batch_isend_irecv(calls):
        work.wait()
    yield x[0, :3]
    if rank:
        dist.send(values(rank, 3), 0, tag=7)
    else:
        yield sorted((dist.recv(x[0, :3], tag=7), x[0, :3].tolist()) for _ in range(SIZE - 1))
    dist.monitored_barrier()


def groups(rank):
    pair, x = dist.new_group([2, 0]), values(rank, 3)
    yield dist.get_rank(pair), dist.get_world_size(pair), dist.get_backend(), dist.group.WORLD.size()
    dist.all_reduce(x, group=pair)
    yield x
    if rank != 1:
        dist.broadcast(x.add_(rank), src=2, group=pair)
        yield x, dist.get_process_group_ranks(pair), dist.get_global_rank(pair, 1), dist.get_group_rank(pair, 2)
    y = values(rank, 300_000)
    works = [dist.all_reduce(each, async_op=True) for each in (x, y)]
    yield [work.wait() for work in reversed(works)], x, y.sum(), works[0].is_completed()
    yield list(DistributedSampler(range(10), seed=3))


class Branches(nn.Module):
    """Batch statistics, tied weights, and heads that a rank may leave out."""

    def __init__(self, seed):
        super().__init__()
        self.first, self.norm, self.second = nn.Linear(4, 4), nn.BatchNorm1d(4), nn.Linear(4, 4)
        self.heads = nn.ModuleList(nn.Linear(4, 2) for _ in range(3))
        self.second.weight = self.first.weight
        for number, tensor in enumerate((*self.double().parameters(), self.norm.running_mean)):
            tensor.data.copy_(noise([seed, number], *tensor.shape))

    def forward(self, x, heads=(0, 1, 2)):
        x = checkpoint(self.second, self.norm(self.first(x)).tanh(), use_reentrant=False)
        return {"loss": sum(self.heads[head](x).square().mean() for head in heads)}


def train(model, rank, steps=3, micro_steps=1, **keywords):
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9, weight_decay=0.1)
    for step in range(steps):
        optimizer.zero_grad()
        for micro in range(micro_steps):
            with model.no_sync() if micro < micro_steps - 1 else contextlib.nullcontext():
                model(noise([rank, step, micro], 5, 4), **keywords)["loss"].backward()
        optimizer.step()
    return model.state_dict(), [parameter.grad for parameter in model.parameters()]


def training(rank):
    yield train(model := DDP(Branches(rank), device_ids=None, bucket_cap_mb=1e-4), rank)
    with torch.no_grad():
        yield model.eval()(noise(0, 5, 4))
    yield train(copy.deepcopy(model).train(), rank)
    yield train(DDP(Branches(rank), broadcast_buffers=False, gradient_as_bucket_view=True), rank, micro_steps=3)
    yield train(DDP(Branches(rank), find_unused_parameters=True, bucket_cap_mb=1e-4), rank, heads=[rank % 2])
    pair = dist.new_group([1, 2])
    if rank:
        yield train(DDP(Branches(rank), process_group=pair), rank)


def uneven_inputs(rank):
    for divide in True, False:
        model = DDP(Branches(rank))
        with model.join(divide_by_initial_world_size=divide):
            train(model, rank, steps=[1, 4, 2][rank])
        yield model.state_dict()
    model, counter = DDP(Branches(rank)), Counter()
    model.register_comm_hook(None, default_hooks.allreduce_hook)
    with Join([model, counter], start=10):
        for _ in range([3, 1, 3][rank]):
            train(model, rank, steps=1)
            counter.step()
    yield model.state_dict(), counter.count, counter.was_last


class Counter(Joinable, JoinHook):
    """Counts the steps of all ranks."""

    join_device, join_process_group = torch.device("cpu"), property(lambda self: dist.group.WORLD)

    def __init__(self):
        super().__init__()

    def join_hook(self, start, **others):
        self.count = start
        return self

    def step(self):
        Join.notify_join_context(self)
        self.main_hook(1)

    def main_hook(self, ours=0):
        dist.all_reduce(total := torch.tensor(ours))
        self.count += total.item()

    def post_hook(self, is_last_joiner):
        self.was_last = is_last_joiner


def hooks_and_futures(rank):
    def clipped(limit, bucket):
        for gradient, parameter in zip(bucket.gradients(), bucket.parameters(), strict=True):
            gradient.clamp_(-limit, limit).mul_(parameter.ndim)
        work, result = dist.all_reduce(bucket.buffer(), dist.ReduceOp.MAX, async_op=True), torch.futures.Future()
        work.get_future().add_done_callback(lambda done: result.set_result(done.value()[0] * 2))
        return result

    model = DDP(Branches(rank), bucket_cap_mb=1e-4)
    model.register_comm_hook(0.1, clipped)
    yield train(model, rank)
    works = [dist.all_reduce(values(rank, 2), async_op=True), dist.broadcast(values(rank, 2), 1, async_op=True)]
    futures = [work.get_future().then(lambda done: done.value()[0] + 1) for work in works]
    yield [future.value() for future in torch.futures.collect_all(futures).wait()], torch.futures.wait_all(futures)


def members_of_its_own(rank):
    DDP._set_params_and_buffers_to_ignore_for_model(module := Branches(rank), ["heads.1.bias", "norm.running_mean"])
    yield train(model := DDP(module), rank), str(model.device)


def plain(value):
    if isinstance(value, torch.Tensor):
        return str(value.dtype), value.detach().to(torch.complex128).numpy().copy()
    if isinstance(value, dict):
        return plain(list(value.items()))
    return [plain(each) for each in value] if isinstance(value, list | tuple) else value


def main(rank, folder):
    warnings.simplefilter("ignore")
    dist.init_process_group(
        "gloo", init_method=f"file://{folder}/store", rank=rank, world_size=SIZE, timeout=datetime.timedelta(minutes=2)
    )
    parts = reductions, moves, objects, messages, groups, training, uneven_inputs, hooks_and_futures, members_of_its_own
    results = {part.__name__: [plain(result) for result in part(rank)] for part in parts}
    Path(folder, f"{rank}.pickle").write_bytes(pickle.dumps(results))
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    mp.start_processes(main, args=(sys.argv[1],), nprocs=SIZE, start_method=sys.argv[2])
