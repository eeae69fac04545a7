"""Each rank checks that the ranks together do what one process does on the whole batch."""

import contextlib
import copy
import gc
import os
import warnings
import weakref

import numpy as np

import mutagrad as torch
import mutagrad.distributed as dist
from mutagrad import nn
from mutagrad.nn.parallel import DistributedDataParallel as DDP
from mutagrad.utils.checkpoint import checkpoint
from mutagrad.utils.data import DataLoader, DistributedSampler, TensorDataset

torch.set_default_dtype(torch.float64)
dist.init_process_group("nccl")
RANK, SIZE = dist.get_rank(), dist.get_world_size()
assert [int(os.environ[name]) for name in ("RANK", "LOCAL_RANK", "WORLD_SIZE")] == [RANK, RANK, SIZE]


def noise(seed, *shape):
    return torch.tensor(np.random.default_rng(seed).normal(size=shape))


def close(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=1e-9)


class Remembering(nn.Linear):
    """It writes to buffers that backward needs, and uses its weight again under a reentrant checkpoint."""

    def __init__(self, width):
        super().__init__(width, width)
        self.register_buffer("average", torch.rand(width, width))
        self.register_buffer("previous", torch.rand(width, width))

    def forward(self, x):
        x = super().forward(x) @ self.average + x @ self.previous
        self.average.lerp_(self.weight.detach(), 0.25)
        self.previous.copy_(self.weight)
        return checkpoint(super().forward, x.tanh(), use_reentrant=True)


def network(seed):
    torch.manual_seed(seed)
    layers = [nn.Conv2d(2, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True), nn.Flatten(), nn.Linear(36, 6)]
    return nn.Sequential(*layers, nn.BatchNorm1d(6, momentum=None, affine=False), Remembering(6), nn.Linear(6, 3))


def fit(model, loader, micro_steps):
    optimizer = torch.optim.SGD(model.parameters(), 0.05, momentum=0.9)
    for step, (x, y) in enumerate([*loader] * 2, 1):
        with model.no_sync() if step % micro_steps and isinstance(model, DDP) else contextlib.nullcontext():
            nn.functional.mse_loss(model(x), y).backward()
        if not step % micro_steps:
            optimizer.step()
            optimizer.zero_grad()


def training():
    data = TensorDataset(noise(0, 48, 2, 5, 5), noise(1, 48, 3))
    for micro_steps, options in (1, {}), (2, {"bucket_cap_mb": 1e-4}), (1, {"find_unused_parameters": True}):
        alone, model = network(0), DDP(nn.SyncBatchNorm.convert_sync_batchnorm(network(RANK)), **options)
        fit(alone, DataLoader(data, 12), micro_steps)
        sampler = DistributedSampler(data, shuffle=False)
        fit(model, DataLoader(data, 12 // SIZE, sampler=sampler, num_workers=int(not options)), micro_steps)
        assert (alone[0].weight - network(0)[0].weight).abs().max() > 0.01
        close(model.module.state_dict(), alone.state_dict())


def statistics_of_unequal_batches():
    for sizes in [1, 4, 2][:SIZE], [0, 5, 3][:SIZE]:
        whole, weights = (noise(2, sum(sizes), 3, 2) + 1000).requires_grad_(), noise(3, sum(sizes), 3, 2)
        part = whole.detach().split(sizes)[RANK].requires_grad_()
        found = []
        for layer, x, w in (nn.BatchNorm1d(3), whole, weights), (nn.SyncBatchNorm(3), part, weights.split(sizes)[RANK]):
            (first,) = torch.autograd.grad(((out := layer(x)) ** 3 * w).sum(), x, create_graph=True)
            found.append([out, first, *torch.autograd.grad(first.square().sum(), x), layer.running_var])
        close(found[1], [each.split(sizes)[RANK] for each in found[0][:3]] + found[0][3:])


def statistics_of_half_precision():
    whole = noise(5, 6, 3, 4).half()
    out = nn.SyncBatchNorm(3).float()(whole.chunk(SIZE)[RANK])
    torch.testing.assert_close(out, nn.BatchNorm1d(3).float()(whole).chunk(SIZE)[RANK])


def compare(step, make=lambda: nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1))):
    """The gradients after `step(model, batch)`."""
    torch.manual_seed(0)
    alone, x = make(), noise(4, 6, 3)
    model = DDP(nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(alone)), bucket_cap_mb=1e-5)
    step(alone, x)
    step(model, x.chunk(SIZE)[RANK])
    close([each.grad for each in model.parameters()], [each.grad for each in alone.parameters()])


def unusual_steps():
    def two_passes(model, x):
        losses = model(x).mean(), model(x * 2).square().mean()
        for loss in (*losses, losses[0]):
            loss.backward(retain_graph=True)

    def penalty(model, x):
        x = x.clone().requires_grad_()
        (slope,) = torch.autograd.grad((out := model(x)).sum(), x, create_graph=True)
        (slope.square().mean() + out.mean()).backward()

    def unfreezing(model, x):
        model(x).mean().backward()
        model.requires_grad_()(x).square().mean().backward()

    def frozen_layer():
        return nn.Sequential(nn.Linear(3, 4).requires_grad_(False), nn.Linear(4, 1))

    class Opaque(nn.Linear):
        def forward(self, x):
            inner = checkpoint(lambda x: x * self.bias, x @ self.weight, use_reentrant=True)
            return iter([inner.square().mean()])

    def checkpointed(model, x):
        for reentrant in False, True, False:
            model.get_buffer("module.1.running_var" if isinstance(model, DDP) else "1.running_var").add_(RANK)
            checkpoint(model, x.clone().requires_grad_(), use_reentrant=reentrant).square().mean().backward()

    compare(checkpointed, lambda: nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4)))
    compare(two_passes)
    compare(penalty)
    compare(unfreezing, frozen_layer)
    compare(lambda model, x: next(model(x)).backward(), lambda: Opaque(3, 3))


def buckets_leave_during_backward():
    model, started = DDP(nn.Sequential(nn.Linear(3, 4), nn.Linear(4, 1)), bucket_cap_mb=1e-5), []
    model.module[0].weight.register_hook(lambda _: started.extend(bool(each.work) for each in model._reducer.buckets))
    model(noise(RANK, 2, 3)).sum().backward()
    assert started[0] and not started[-1]


def under_compile():
    def trained(step_of=lambda step: step, outer=lambda model: model, inner=lambda module: module):
        torch.manual_seed(0)
        module = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Tanh(), nn.Linear(4, 1))
        model, optimizer = outer(DDP(inner(module))), torch.optim.SGD(module.parameters(), 0.1)

        @step_of
        def step(x):
            optimizer.zero_grad()
            model(x).square().mean().backward()
            optimizer.step()

        with warnings.catch_warnings(record=True, action="always") as caught:
            for number in range(6):
                step(noise([RANK, number], 5, 3))
        return module.state_dict(), [str(warning.message) for warning in caught]

    eager, _ = trained()
    for place in "step_of", "outer":
        state, (message,) = trained(**{place: torch.compile})
        close(state, eager)
        assert "communicates with other processes" in message and "runs eagerly" in message
    close(trained(inner=torch.compile)[0], eager)


def mixed_dtypes():
    kinds = torch.float16, torch.bfloat16, torch.float32, torch.complex128

    class Mixed(nn.ParameterList):
        def __call__(self):
            return sum((each * 60000.0).real.double().sum() / (1 + RANK) for each in self)

    model = DDP(Mixed([torch.ones(2, dtype=kind) for kind in kinds]))
    model().backward()
    mean = sum(60000 / (1 + rank) for rank in range(SIZE)) / SIZE  # whose sum float16 could not hold
    for parameter, kind in zip(model.parameters(), kinds):
        torch.testing.assert_close(parameter.grad, torch.full((2,), mean, dtype=kind))


def a_dropped_wrapper_lets_go():
    gc.disable()
    model = DDP(module := nn.Linear(3, 1))
    model(noise(0, 2, 3))
    reducer = weakref.ref(model._reducer)
    del model
    assert reducer() is None
    module(x := noise(RANK, 3)).backward()
    close(module.weight.grad[0], x)


for check in [
    training, statistics_of_unequal_batches, statistics_of_half_precision, unusual_steps,
    buckets_leave_during_backward, under_compile, mixed_dtypes, a_dropped_wrapper_lets_go,
]:  # fmt: skip
    check()
os.write(1, f"rank {RANK} agrees\n".encode())
