"""Datasets, samplers and loaders give PyTorch's batches from PyTorch's random numbers."""

import collections

import numpy as np
import pytest
import torch as pytorch
from tensors.twins import agree, both_refuse, lines, refusals

import mutagrad

Pair = collections.namedtuple("Pair", "x y")
SETUP = (
    "D = t.utils.data; t.manual_seed(1); g = t.Generator().manual_seed(2); "
    "x = t.arange(66.).view(11, 2, 3); d = D.TensorDataset(x, t.arange(11)); "
)

ITERABLES = """
D.DataLoader(d)
D.DataLoader(d, 4, shuffle=True)
D.DataLoader(d, 4, shuffle=True, drop_last=True, generator=g)
D.DataLoader(d, None, shuffle=True)
D.DataLoader(d, 3, collate_fn=len)
D.DataLoader(d, batch_sampler=[[3, -1], [0]])
D.DataLoader(d, 2, sampler=t.tensor([4, 1, 2]))
D.DataLoader(d, None, sampler=D.BatchSampler(D.RandomSampler(d), 4, False))
D.DataLoader(D.TensorDataset(x.permute(2, 1, 0)), 2)
D.DataLoader(D.TensorDataset(x.requires_grad_()), 5)
D.DataLoader(D.Subset(D.Subset(d, t.tensor([9, 7, 5, 3])), np.array([3, 0, 1])), 2, shuffle=True)
D.DataLoader(D.random_split(d, [0.5, 0.3, 0.2])[0], 4, shuffle=True)
D.DataLoader(D.random_split(d, [4, 7], g)[1], 4)
D.DataLoader(d + D.Subset(d, range(3)), 5, shuffle=True)
D.DataLoader(D.StackDataset(a=d, b=range(11)), 5)
D.DataLoader(D.StackDataset(x, "abcdefghijk"), 5)
D.DataLoader(np.arange(12.).reshape(6, 2), 4)
D.RandomSampler(d, num_samples=25)
D.RandomSampler(d, True, 70, g)
D.SubsetRandomSampler([5, 7, 9, 11])
D.WeightedRandomSampler([1, 5, 2, 0], 9)
D.WeightedRandomSampler(t.tensor([1., 5, 2, 3]), 3, False, g)
D.DistributedSampler(d, 3, 2, seed=4)
D.DistributedSampler(d, 3, 0, shuffle=False, drop_last=True)
D.DistributedSampler([0, 1], 7, 6)
"""


@pytest.mark.parametrize("code", lines(ITERABLES))
def test_two_epochs_and_the_generators_afterwards(code):
    agree(f"{SETUP}it = {code}; len(it), list(it), list(it), t.rand(1), t.rand(1, generator=g)")


SAMPLES = """
[1, 2]
[1.5, 2]
[True, False]
["a", "b"]
[np.float32(1), np.float32(2)]
[np.int16(1), np.int16(2)]
[np.ones((2, 3), "uint8").T] * 2
[np.ones(2, "float32"), np.ones(2)]
[np.array(1), np.array(2)]
[{"a": (1, "x"), "b": [t.ones(2), np.ones(1)]}] * 3
[Pair(1, 2.0), Pair(3, 4.0)]
[collections.defaultdict(list, a=np.int64(1))] * 2
[range(2), range(2)]
"""


@pytest.mark.parametrize("function", ["default_collate", "default_convert"])
@pytest.mark.parametrize("code", lines(SAMPLES))
def test_collating(code, function):
    agree(f"t.utils.data.{function}({code})", Pair=Pair, collections=collections)


def test_streams(torch):
    data = torch.utils.data

    class Count(data.IterableDataset):
        def __iter__(self):
            return iter(range(5))

        def __len__(self):
            return 5

    loader = data.DataLoader(Count() + Count(), 4)
    assert (len(loader), [batch.tolist() for batch in loader]) == (3, [[0, 1, 2, 3], [4, 0, 1, 2], [3, 4]])
    assert len(list(data.DataLoader(Count(), 2, drop_last=True))) == 2
    assert list(data.DataLoader(Count(), None)) == [0, 1, 2, 3, 4]
    with pytest.raises(ValueError, match="expected unspecified shuffle option"):
        data.DataLoader(Count(), shuffle=True)


def test_a_batch_of_tensors_is_gathered_unless_a_subclass_reads_its_own_way(monkeypatch):
    data = mutagrad.utils.data
    plain = data.TensorDataset(values := mutagrad.arange(4))
    for base, arguments in (data.TensorDataset, [values]), (data.Subset, [plain, range(4)]):
        own = type("Own", (base,), {"__getitem__": lambda self, index: -index})(*arguments)
        assert next(iter(data.DataLoader(own, 4))).tolist() == [0, -1, -2, -3]
    monkeypatch.delattr(data.TensorDataset, "__getitem__")
    ((batch,),) = data.DataLoader(data.Subset(plain, [1, 2]), 2)
    assert (batch.add_(1).tolist(), values.tolist()) == ([2, 3], [0, 1, 2, 3])


REFUSED = """
D.TensorDataset(x, x[1:])  # Size mismatch between tensors
D.StackDataset(x, x[1:])  # Size mismatch between datasets
D.ConcatDataset([])  # should not be an empty iterable
(d + d)[-23]  # should not exceed dataset length
(d + d)[22]
D.random_split(d, [5, 5])  # Sum of input lengths
D.random_split(d, [1.5, -0.5])  # Fraction at index 0
D.DataLoader([], shuffle=True)  # num_samples should be a positive integer value
D.DataLoader(d, 0)  # batch_size should be a positive integer value
D.DataLoader(d, shuffle=True, sampler=[0])  # mutually exclusive with shuffle
D.DataLoader(d, 2, batch_sampler=[[0]])  # batch_sampler option is mutually exclusive
D.DataLoader(d, None, drop_last=True)  # mutually exclusive with drop_last
D.DataLoader(d, num_workers=-1)  # should be non-negative
D.DataLoader(d, prefetch_factor=2)  # could only be specified in multiprocessing
D.DataLoader(d, persistent_workers=True)  # needs num_workers > 0
D.DataLoader(d, num_workers=1, multiprocessing_context="threads")  # valid start method
setattr(D.DataLoader(d), "batch_size", 2)  # should not be set after DataLoader is initialized
list(D.DataLoader(d, sampler=[11]))
D.WeightedRandomSampler([[1]], 1)  # 1d sequence
D.DistributedSampler(d, 2, 2)  # Invalid rank 2
D.DistributedSampler(d)  # Default process group has not been initialized
D.default_collate([None])  # found <class 'NoneType'>
D.default_collate([np.array(["a"])])  # found <U1
D.default_collate([[1], [1, 2]])  # should be of equal size
D.default_collate([np.ones(1), np.ones(2)])  # stack expects each tensor to be equal size
"""


@pytest.mark.parametrize(("code", "phrase"), refusals(REFUSED))
def test_bad_arguments(code, phrase):
    both_refuse(SETUP + code, phrase)


@pytest.mark.parametrize("workers", [0, 1])
def test_a_seeded_script_prints_pytorchs_losses(workers):
    def script(torch):
        nn, data = torch.nn, torch.utils.data
        torch.manual_seed(0)
        inputs = torch.randn(200, 10)
        train, _ = data.random_split(data.TensorDataset(inputs, inputs[:, :3].argmax(1)), [0.8, 0.2])
        loader = data.DataLoader(train, batch_size=16, shuffle=True, num_workers=workers)
        model = nn.Sequential(nn.Linear(10, 32), nn.ReLU(), nn.Dropout(0.3), nn.Linear(32, 3))
        optimizer = torch.optim.Adam(model.parameters(), 0.01)
        scheduler, losses = torch.optim.lr_scheduler.StepLR(optimizer, 2, 0.5), []
        for _ in range(5):
            for x, y in loader:
                optimizer.zero_grad()
                loss = nn.functional.cross_entropy(model(x), y)
                loss.backward()
                optimizer.step()
                losses.append(loss.item())
            scheduler.step()
        return losses

    losses = script(mutagrad)
    assert len(losses) == 50
    np.testing.assert_allclose(losses, script(pytorch), rtol=0, atol=1e-4)
