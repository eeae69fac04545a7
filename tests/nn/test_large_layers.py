"""Layers against PyTorch, at sizes that reach the native kernels."""

import numpy as np
import pytest
import torch

import mutagrad

# a function of `torch.nn.functional` and the operands, and the operands' shapes
LAYERS = {
    "layer_norm": (lambda F, x, w, b: F.layer_norm(x + 3, (5, 14), w, b), (9, 11, 5, 14), (5, 14), (5, 14)),
    "group_norm": (lambda F, x, w, b: F.group_norm(x, 3, w, b), (9, 12, 7, 7), (12,), (12,)),
    "group_norm_of_rows": (lambda F, x, w, b: F.group_norm(x, 3, w, b), (300, 33), (33,), (33,)),
    "instance_norm": (lambda F, x, w, b: F.instance_norm(x, None, None, w, b), (9, 12, 50), (12,), (12,)),
    "rms_norm": (lambda F, x, w: F.rms_norm(x + 1, (70,), w), (9, 41, 70), (70,)),
    "softmax_down": (lambda F, x: F.softmax(x, 1), (2, 70, 530)),
    "outer": (lambda F, x, y: x.outer(y[::2]), (150,), (260,)),
    "conv1x1": (lambda F, x, w, b: F.conv2d(x.mT, w, b), (2, 140, 9, 8), (21, 140, 1, 1), (21,)),
    "conv_of_one_weight": (lambda F, x, w, b: F.conv1d(x, w, b, padding=2), (3, 1, 17), (1, 1, 1), (1,)),
    "conv_transpose": (lambda F, x, w, b: F.conv_transpose2d(x, w, b, 2, 1), (4, 5, 32, 32), (5, 9, 4, 4), (9,)),
    "batch_norm": (lambda F, x, w, b: F.batch_norm(x + 3, None, None, w, b, True), (9, 11, 7, 7), (11,), (11,)),
    "batch_norm1d": (lambda F, x, w, b: F.batch_norm(x, None, None, w, b, True), (130, 50), (50,), (50,)),
    "frozen_batch_norm": (
        lambda F, x, w, b: F.batch_norm(x, b.detach() * 2, w.detach().exp(), w, b),
        (9, 11, 40),
        (11,),
        (11,),
    ),
    "conv3x3": (lambda F, x, w, b: F.conv2d(x, w, b, padding=1), (8, 32, 23, 24), (32, 32, 3, 3), (32,)),
    "conv5x5": (lambda F, x, w: F.conv2d(x, w), (8, 32, 14, 14), (64, 32, 5, 5)),
    "depthwise": (lambda F, x, w, b: F.conv2d(x, w, b, 2, 1, groups=20), (3, 20, 14, 13), (20, 1, 3, 3), (20,)),
    "small_planes": (lambda F, x, w, b: F.conv2d(x, w, b, padding=1), (9, 32, 2, 2), (40, 32, 3, 3), (40,)),
    "many_weights": (lambda F, x, w: F.conv2d(x, w, None, 2, 1), (1, 128, 7, 7), (230, 128, 3, 3)),
    "conv3d": (lambda F, x, w, b: F.conv3d(x.mT, w, b, 2, 1, groups=2), (2, 4, 5, 19, 6), (6, 2, 3, 3, 3), (6,)),
    "patches": (lambda F, x: F.unfold(x, (4, 2), (1, 2), 1, (4, 3)), (3, 5, 41, 40)),
    "binary_cross_entropy": (
        lambda F, x, y: F.binary_cross_entropy(x.sigmoid(), y.sigmoid(), reduction="none"),
        (50, 60),
        (50, 60),
    ),
    "global_pool": (lambda F, x: F.adaptive_avg_pool2d(x, 1), (9, 11, 7, 7)),
}


def run(library, function, arrays, frozen):
    operands = [library.tensor(array, requires_grad=place >= frozen) for place, array in enumerate(arrays)]
    out = function(library.nn.functional, *operands)
    out.backward(library.tensor(np.random.default_rng(1).standard_normal(tuple(out.shape), arrays[0].dtype)))
    return [out.detach().numpy(), *(operand.grad.numpy() for operand in operands[frozen:])]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", LAYERS)
def test_results_and_gradients(name, dtype):
    (function, *shapes), rng = LAYERS[name], np.random.default_rng(0)
    arrays = [rng.standard_normal(shape, dtype) for shape in shapes]
    for frozen in range(len(arrays)):  # how many operands want no gradient
        for ours, theirs in zip(*(run(library, function, arrays, frozen) for library in (mutagrad, torch))):
            assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=40 * np.finfo(dtype).eps * np.abs(theirs).max())


def test_winograd_loses_no_more_digits_with_many_channels():
    rng = np.random.default_rng(0)
    x, weight = (rng.standard_normal(shape, np.float32) for shape in [(4, 256, 8, 8), (64, 256, 3, 3)])
    ours = mutagrad.nn.functional.conv2d(mutagrad.tensor(x), mutagrad.tensor(weight), padding=1).numpy()
    exact = torch.nn.functional.conv2d(torch.tensor(x).double(), torch.tensor(weight).double(), padding=1).numpy()
    assert np.linalg.norm(ours - exact) < 8e-7 * np.linalg.norm(exact)


def test_the_state_of_a_cell_can_be_detached_in_place():
    hidden, cell = mutagrad.nn.LSTMCell(3, 4)(mutagrad.ones(2, 3))
    assert not hidden.detach_().requires_grad and cell.requires_grad


@pytest.mark.parametrize("dtype", [mutagrad.float16, mutagrad.bfloat16])
@pytest.mark.parametrize("layer", ["LayerNorm(4)", "GroupNorm(2, 4)", "BatchNorm1d(4)", "BatchNorm1d(4).eval()"])
def test_float32_parameters_leave_a_normalisation_its_input_dtype(layer, dtype):
    assert eval(layer, vars(mutagrad.nn).copy())(mutagrad.arange(12).view(3, 4).to(dtype)).dtype is dtype
