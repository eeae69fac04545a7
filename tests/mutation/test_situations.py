"""Situations that people report. Each is written twice: with writes on mutagrad, and without on PyTorch."""

import numpy as np
import pytest
import torch as pytorch
from helpers import noise, same

import mutagrad

SITUATIONS = {}


def situation(strict_phrase):
    """`strict_phrase` is what strict() says about it, or None if PyTorch has no objection."""

    def register(program):
        SITUATIONS[program.__name__] = program, strict_phrase
        return program

    return register


SAVED = "modified by an inplace operation"


@situation(SAVED)
def square_root_overwritten_after_use(torch, x, mutate):
    root = (x * x + 1).sqrt()
    used = root * 3
    if mutate:
        root[1] = -7
    return used


@situation(None)
def value_that_backward_never_reads_is_overwritten(torch, x, mutate):
    cubes = x**3
    earlier = cubes / 4
    if mutate:
        cubes[2] = 0
        cubes += 1
        assert cubes._version == 2
        return earlier + cubes
    return earlier + cubes.index_fill(0, torch.tensor([2]), 0) + 1


@situation(SAVED)
def residual_added_to_an_in_place_relu(torch, x, mutate):
    if not mutate:
        return (x @ x).relu() + x
    y = torch.nn.ReLU(inplace=True)(x @ x)
    y += x
    return y


@situation(None)
def in_place_relu_changes_the_skip_branch_too(torch, x, mutate):
    hidden = x * 1.5
    return torch.nn.functional.relu(hidden, inplace=mutate) @ x + (hidden if mutate else hidden.relu())


@situation(SAVED)
def recurrence_in_a_preallocated_buffer(torch, x, mutate):
    states = torch.zeros(5, 4, dtype=x.dtype) if mutate else [torch.zeros(4, dtype=x.dtype)] * 5
    for t in range(4):
        states[t + 1] = torch.tanh(states[t] @ x + x[t])
    return states if mutate else torch.stack(states)


@situation(None)
def matrix_assembled_through_views(torch, x, mutate):
    if not mutate:
        band = torch.diag(x[0, :3].exp(), -1)
        block = torch.nn.functional.pad(x[:2, :2], (0, 2, 1, 1)) * (band == 0)
        return block + band + torch.tensor([[0], [0], [1], [0]]) * x.sum()
    matrix = torch.zeros(4, 4, dtype=x.dtype)
    matrix[1:3, :2] = x[:2, :2]
    matrix.t()[:, 1:].diagonal().copy_(x[0, :3].exp())
    matrix[2] += x.sum()
    return matrix


@situation("returns multiple views")
def gates_activated_in_place(torch, x, mutate):
    gate, content = (x @ x).chunk(2, dim=1)
    return gate.sigmoid_() * content.tanh_() if mutate else gate.sigmoid() * content.tanh()


@situation(SAVED)
def table_written_once_for_each_cell(torch, x, mutate):
    table = torch.zeros(5, 5, dtype=x.dtype) if mutate else {(i, j): x[0, 0] * 0 for i in range(5) for j in range(5)}
    for i, j in np.ndindex(4, 4):
        table[i + 1, j + 1] = torch.logaddexp(table[i, j + 1], table[i + 1, j]) + x[i, j]
    return table[4, 4]


@situation(SAVED)
def probabilities_masked_after_softmax(torch, x, mutate):
    probabilities, banned = x.softmax(1), torch.eye(4) > 0
    if mutate:
        probabilities[banned] = 0
    else:
        probabilities = probabilities.masked_fill(banned, 0)
    return probabilities / probabilities.sum(1, keepdim=True)


@situation(SAVED)
def memory_bank_updated_before_backward(torch, x, mutate):
    bank = noise(6, 4, seed=1, torch=torch, requires_grad=False)
    scores = (x @ bank.t()).logsumexp(1)
    if mutate:
        with torch.no_grad():
            bank[1:5] = x
    return scores


@situation(SAVED)
def running_product_by_overlapping_slices(torch, x, mutate):
    y = x + 1
    for shift in 1, 2:
        if mutate:
            y[shift:] = y[shift:] * y[:-shift]
        else:
            y = torch.cat([y[:shift], y[shift:] * y[:-shift]])
    return y


@situation(SAVED)
def indices_and_masks_reused(torch, x, mutate):
    index, mask = torch.tensor([3, 0, 3]), torch.eye(4) > 0
    y = torch.nn.functional.embedding(index, x).sum(0) * torch.where(mask, x, 2.0) + x[index].sum() + x[mask]
    if mutate:
        index.fill_(1), mask.logical_not_()
    return y


@situation(None)
def staging_array_refilled_for_each_batch(torch, x, mutate):
    staging, total = np.empty((2, 4)), 0
    for batch in np.random.default_rng(3).normal(size=(3, 2, 4)):
        staging[...] = batch
        total = total + (torch.from_numpy(staging if mutate else batch) @ x) ** 2
    return total


@situation(None)
def array_exported_before_or_after_the_save(torch, x, mutate):
    early, late = x.detach() + 1, x.detach() + 2
    array = early.numpy()[1:]
    y = early * x * late
    if mutate:
        array[...] = 0
        np.asarray(late)[...] = 0
    return y


@situation(None)
def weights_clipped_or_swapped_through_data(torch, x, mutate):
    y = (x @ x).tanh() * x
    if mutate:
        original = x.data.clone()
        x.data.clamp_(-0.1, 0.1)
        x.data = original
    return y


@situation(None)
def delay_line_shifted_onto_itself(torch, x, mutate):
    line = x * 2
    if not mutate:
        return torch.cat([line[:, :1], line[:, :-1]], 1)
    line[:, 1:] = line[:, :-1]
    return line


@situation("some elements of the input tensor and the written-to tensor")
def transpose_added_in_place(torch, x, mutate):
    y = x * 2
    return y.add_(y.t()) if mutate else y + y.t()


@situation(None)
def repeated_indices_keep_the_last_value(torch, x, mutate):
    if not mutate:
        return x[[3, 1]] * x[[2, 3], :1]
    grid, column = torch.zeros(2, 4, dtype=x.dtype), torch.zeros(2, 1, dtype=x.dtype)
    grid[[0, 1, 0, 0]] = x
    return grid * column.scatter_(0, torch.tensor([[1], [0], [0], [1]]), x)


@situation(None)
def activation_in_place_on_a_view(torch, x, mutate):
    def shifted():
        return (x + 0.5).view_as(x)

    threshold = torch.nn.functional.threshold(shifted(), 0.25, -1.0, inplace=mutate)
    y = shifted().exp_().sigmoid() if mutate else shifted().exp().sigmoid()
    assert not mutate or type(y.grad_fn.next_functions[0][0].next_functions[0][0]).__name__ == "CopySlices"
    return y * threshold.sigmoid() * (shifted().relu_() if mutate else shifted().relu())


@situation(None)
def base_transposed_in_place_under_a_live_view(torch, x, mutate):
    if not mutate:
        return torch.cat([x[:1] * x[1], x[1:]]).t()
    base = x * 1
    row = base[0]
    base.t_()
    row.mul_(x[1])
    return base


@situation(None)
def long_chain_of_views(torch, x, mutate):
    if not mutate:
        return torch.cat([x.flatten()[:12], x.flatten()[12:] * x[0]])
    rest = base = x.flatten().clone()
    for _ in range(12):
        rest = rest[1:]
    rest.mul_(x[0])
    return base


@situation(None)
def random_fill_cuts_the_gradient(torch, x, mutate):
    torch.manual_seed(0)
    if not mutate:
        return torch.cat([x[:3], torch.rand(1, 4, dtype=x.dtype)])
    y = x * 1
    y[3].uniform_()
    return y


def results(torch, program, mutate):
    x = noise(4, 4, torch=torch)
    y = program(torch, x, mutate)
    (slope,) = torch.autograd.grad(y.sin().sum(), x, create_graph=True)
    (curvature,) = torch.autograd.grad(slope.sin().sum(), x, retain_graph=True)
    y.sin().sum().backward()
    return y, slope, curvature, x.grad


@pytest.mark.filterwarnings("ignore:.*PyTorch would")
@pytest.mark.parametrize("name", SITUATIONS)
def test_the_gradient_is_that_of_what_ran(name):
    program, strict_phrase = SITUATIONS[name]
    right = results(pytorch, program, mutate=False)
    for ours, expected in zip(results(mutagrad, program, mutate=True), right):
        same(ours, expected)
    with mutagrad.strict():
        if strict_phrase is None:
            same(results(mutagrad, program, mutate=True)[2], right[2])
            return
        for torch in mutagrad, pytorch:
            with pytest.raises(RuntimeError, match=strict_phrase):
                results(torch, program, mutate=True)


@pytest.mark.parametrize(
    "name",
    [
        "staging_array_refilled_for_each_batch",
        "array_exported_before_or_after_the_save",
        "weights_clipped_or_swapped_through_data",
        "delay_line_shifted_onto_itself",
    ],
)
def test_strict_warns_where_pytorch_is_silently_wrong(name):
    with mutagrad.strict(), pytest.warns(UserWarning, match="PyTorch would"):
        results(mutagrad, SITUATIONS[name][0], mutate=True)
