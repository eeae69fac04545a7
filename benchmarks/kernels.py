"""Time each kernel beside PyTorch's: python benchmarks/kernels.py [WORD ...]

Only the rows whose names contain one of the words are run. A share is of this machine's peak, which is measured first:
of its rate of multiplying, or else of the rate at which it can read as many bytes as the kernel reads and writes.
"""

import sys
import time
from functools import cache, partial

import numpy as np
import peaks
import torch
import torch.nn.functional as F

import mutagrad
from mutagrad import backends
from mutagrad.backends import attention, copies, indexed, lines, normalization, recurrent, reductions, softmax
from mutagrad.backends.portable.twister import seeded
from mutagrad.backends.randomness import twister
from mutagrad.core.xp import ARRAYS

ROUNDS, SECONDS = 3, 0.04
rng = np.random.default_rng(0)


class Bytes(int):
    """What a row reads and writes, in place of its multiplications."""


class Doubles(int):
    """Multiplications in float64."""


def floats(*shape, dtype=np.float32):
    """The same values as an array and as a tensor."""
    array = rng.standard_normal(shape, dtype).copy()
    return array, torch.tensor(array)


def linear(rows, inputs, outputs, dtype=np.float32):
    shapes = (rows, inputs), (outputs, inputs), (outputs,), (rows, outputs)
    (x, tx), (w, tw), (b, tb), (g, tg) = (floats(*shape, dtype=dtype) for shape in shapes)
    name, work = f"linear {rows}x{inputs} to {outputs} {np.dtype(dtype)}", rows * inputs * outputs
    work = Doubles(work) if dtype is np.float64 else work
    if min(rows, inputs, outputs) == 1:  # each element is used once
        work = Bytes(x.nbytes + w.nbytes + g.nbytes)
    yield f"{name} forward", partial(backends.matmul, x, w.T, b), partial(F.linear, tx, tw, tb), work
    yield f"{name} input", partial(backends.matmul, g, w), partial(torch.mm, tg, tw), work
    yield f"{name} weight", partial(backends.matmul, g.T, x), partial(torch.mm, tg.T, tx), work


def conv(batch, channels, side, filters, kernel, stride=1, padding=0, groups=1):
    x, tx = floats(batch, channels, side, side)
    w, tw = floats(filters, channels // groups, kernel, kernel)
    options = (stride, stride), (padding, padding), (1, 1), groups
    g, tg = floats(*F.conv2d(tx, tw, None, *options).shape)
    name = f"conv {batch}x{channels}x{side}x{side} to {filters} k{kernel} s{stride} g{groups}"
    work = g.size * w[0].size

    def backward(*wanted):
        arguments = tg, tx, tw, None, *options[:3], False, (0, 0), groups, (*wanted, False)
        return partial(torch.ops.aten.convolution_backward, *arguments)

    ours = partial(backends.conv, x, w, None, *options)
    yield f"{name} forward", ours, partial(F.conv2d, tx, tw, None, *options), work
    yield (
        f"{name} input",
        partial(backends.conv_input_grad, g, w, x.shape, *options),
        backward(True, False),
        work,
    )
    yield (
        f"{name} weight",
        partial(backends.conv_weight_grad, g, x, w.shape, *options),
        backward(False, True),
        work,
    )


def after_conv(*shape):
    """What follows a convolution in a small network."""
    (x, tx), (g, tg), size = floats(*shape), floats(*shape), "x".join(map(str, shape))
    yield f"bias gradient {size}", partial(backends.conv_bias_grad, g), partial(tg.sum, (0, 2, 3)), Bytes(g.nbytes)
    rule = backends.fused(lambda xp, g, out: xp.where(out <= 0, 0, g), np)
    yield (
        f"relu rule {size}",
        partial(rule, g, x),
        partial(torch.ops.aten.threshold_backward, tg, tx, 0),
        Bytes(3 * x.nbytes),
    )
    options = (2, 2), (2, 2), (0, 0), (1, 1), False
    ours, theirs = partial(backends.max_pool, x, *options), partial(F.max_pool2d_with_indices, tx, *options)
    moved = Bytes(x.nbytes + sum(result.nbytes for result in ours()))
    yield f"max pool {size}", ours, theirs, moved
    maxima, indices = theirs()
    theirs = partial(torch.ops.aten.max_pool2d_with_indices_backward, maxima, tx, *options, indices)
    yield f"max pool {size} gradient", partial(backends.max_pool_grad, *ours(), shape), theirs, moved
    ours = partial(backends.avg_pool, x, *options[:3], False, True, None)
    yield f"average pool {size}", ours, partial(F.avg_pool2d, tx, 2), Bytes(x.nbytes + ours().nbytes)


def normalisation(kind, *shape):
    """Layer normalisation of (row, feature), or batch normalisation of (sample, channel, place)."""
    (x, tx), (g, tg), (w, tw), (b, tb) = floats(*shape), floats(*shape), floats(shape[1]), floats(shape[1])
    name, wanted, aten = f"{kind} norm {'x'.join(map(str, shape))}", [True] * 3, torch.ops.aten
    grouping = normalization.by_layer(shape, 1) if kind == "layer" else normalization.by_batch(shape)
    if kind == "layer":
        theirs = partial(aten.native_layer_norm, tx, shape[1:], tw, tb, 1e-5)
        backward = partial(aten.native_layer_norm_backward, tg, tx, shape[1:], *theirs()[1:], tw, tb, wanted)
    else:
        theirs = partial(aten.native_batch_norm, tx, tw, tb, None, None, True, 0.1, 1e-5)
        backward = partial(aten.native_batch_norm_backward, tg, tx, tw, None, None, *theirs()[1:], True, 1e-5, wanted)
    ours = partial(normalization.normalised, x, w, b, grouping, 1e-5)
    yield f"{name} forward", ours, theirs, Bytes(2 * x.nbytes)
    ours = partial(normalization.normalised_grads, g, x, w, *ours()[1:], grouping, 1e-5, False)
    yield f"{name} gradients", ours, backward, Bytes(3 * x.nbytes)


def global_pool(*shape):
    (x, tx), (g, tg), name = floats(*shape), floats(*shape[:2], 1, 1), f"global pool {'x'.join(map(str, shape))}"
    options = shape[2:], shape[2:], (0, 0), False, True, None
    yield name, partial(backends.avg_pool, x, *options), partial(F.adaptive_avg_pool2d, tx, 1), Bytes(x.nbytes)
    ours = partial(backends.avg_pool_grad, g, shape, *options)
    yield f"{name} gradient", ours, partial(torch.div, tg.expand(shape), shape[2] * shape[3]), Bytes(x.nbytes)


def elementwise(*shape):
    (x, tx), (y, ty), size = floats(*shape), floats(*shape), "x".join(map(str, shape))
    once, twice, thrice = (Bytes(count * x.nbytes) for count in (1, 2, 3))
    for name in "relu", "exp", "tanh", "sigmoid", "sin", "erf":
        yield f"{name} {size}", partial(getattr(ARRAYS, name), x), getattr(tx, name), twice
    yield f"gelu {size}", partial(ARRAYS.gelu, x), partial(F.gelu, tx), twice
    yield f"add {size}", partial(ARRAYS.add, x, y), partial(tx.add, ty), thrice
    yield f"add {size} and a row", partial(ARRAYS.add, x, y[0]), partial(tx.add, ty[0]), twice
    for dims in (0,), (1,), (0, 1):
        yield f"sum {size} over {dims}", partial(reductions.total, x, dims, False), partial(tx.sum, dims), once
    yield f"softmax {size}", partial(softmax.softmax, x, (1,), False), partial(tx.softmax, 1), twice
    yield f"transposing copy {size}", partial(copies.copied, x.T, "C"), tx.T.contiguous, twice


def draws_and_walks(*shape):
    (x, tx), size, state = floats(*shape), "x".join(map(str, shape)), seeded(0)
    out, once, twice = np.empty(x.size, x.dtype), Bytes(x.nbytes), Bytes(2 * x.nbytes)
    yield f"uniform {size}", partial(twister().uniform, state, out, 0, 1), tx.clone().uniform_, once
    yield f"normal {size}", partial(twister().normal, state, out, 0, 1), tx.clone().normal_, once
    yield f"dropout noise {size}", partial(twister().coins, state, out, 0.9, 1), partial(tx.bernoulli, 0.9), once
    for dim in 0, 1:
        yield f"cumsum {size} along {dim}", partial(lines.running, x, dim), partial(tx.cumsum, dim), twice
    yield f"max with indices {size} along 0", partial(lines.extreme, x, 0, True), partial(tx.max, 0), once
    yield f"top 5 of {size}", partial(lines.top, x, 5, True), partial(tx.topk, 5), once


def tanh_rule(size):
    (g, tg), (y, ty) = floats(size), floats(size)
    rule = backends.fused(lambda xp, g, out: g * (1 - out * out), np)
    yield f"tanh rule {size}", partial(rule, g, y), partial(torch.ops.aten.tanh_backward, tg, ty), Bytes(3 * g.nbytes)


def recurrent_layer(mode, batch, steps, size):
    module, (x, tx), rows = getattr(torch.nn, mode)(size, size), floats(steps, batch, size), steps * batch
    parameters = [parameter.detach().numpy() for parameter in module.parameters()]
    x, order, initial = x.reshape(rows, size), ((batch,) * steps, False), [x[0]] * (2 if mode == "LSTM" else 1)
    name, work = f"{mode} {batch}x{steps}x{size}", 2 * rows * parameters[0].size
    ours = partial(recurrent.layer, mode, x, initial, parameters, *order)
    yield f"{name} forward", ours, partial(module, tx.requires_grad_()), work
    (g, trace), out = ours(), module(tx)[0]
    ours = partial(recurrent.layer_grads, mode, g, x, parameters[:2], trace, *order, [True] * 5)
    theirs = partial(torch.autograd.grad, out, [tx, *module.parameters()], out.detach(), retain_graph=True)
    yield f"{name} gradients", ours, theirs, 2 * work


def attend(batch, heads, queries, keys, features, causal):
    (g, *arrays), (tg, *tensors) = zip(*[floats(batch, heads, n, features) for n in (queries, queries, keys, keys)])
    name, arguments = f"attention {batch}x{heads}x{queries}x{keys}x{features}", (*arrays, None, causal, features**-0.5)
    name, work = name + " causal" * causal, g.size * keys // (1 + causal)
    theirs = partial(F.scaled_dot_product_attention, *tensors, is_causal=causal)
    yield f"{name} forward", partial(attention.attention, *arguments), theirs, 2 * work
    leaves = [tensor.requires_grad_() for tensor in tensors]
    theirs = partial(torch.autograd.grad, theirs(), leaves, tg, retain_graph=True)
    yield f"{name} gradients", partial(attention.attention_grads, g, *arguments), theirs, 5 * work


def table_rows(size, count, width):
    (table, tt), (values, tv), index = floats(size, width), floats(count, width), rng.integers(0, size, count)
    name, ti = f"{count} rows of {size}x{width}", torch.tensor(index)
    yield (
        f"take {name}",
        lambda: indexed.slices(table, 0, index).take(),
        partial(tt.index_select, 0, ti),
        Bytes(2 * values.nbytes),
    )
    yield (
        f"add to {name}",
        lambda: indexed.slices(table, 0, index).add(values),
        partial(tt.index_add_, 0, ti, tv),
        Bytes(3 * values.nbytes),
    )


def adam(count, size):
    (params, tensors), (grads, tensor_grads) = (zip(*[floats(size) for _ in range(count)]) for _ in range(2))
    for tensor, grad in zip(tensors, tensor_grads):
        tensor.grad = grad
    own = list(map(mutagrad.tensor, params))
    for param, grad in zip(own, grads):
        param.grad = mutagrad.tensor(grad)
    ours = mutagrad.optim.Adam(own).step
    yield f"adam {count} of {size}", ours, torch.optim.Adam(tensors).step, Bytes(7 * count * params[0].nbytes)


ROWS = [
    linear(10, 4, 8),
    linear(64, 400, 120),
    linear(64, 84, 10),
    linear(1000, 32, 32),
    linear(1000, 32, 1),
    linear(1000, 1, 32),
    linear(128, 784, 256),
    linear(128, 784, 256, np.float64),
    linear(1024, 1024, 1024),
    linear(1, 2048, 2048),
    conv(64, 3, 32, 6, 5),
    conv(64, 6, 14, 16, 5),
    conv(64, 32, 14, 64, 5),
    conv(16, 32, 32, 32, 3, padding=1),
    conv(16, 64, 32, 128, 3, stride=2, padding=1),
    conv(16, 256, 8, 256, 3, padding=1),
    conv(32, 256, 2, 256, 3, padding=1),
    conv(16, 64, 28, 128, 1),
    conv(16, 64, 28, 64, 3, padding=1, groups=64),
    conv(16, 96, 56, 96, 3, stride=2, padding=1, groups=96),
    conv(16, 576, 7, 576, 3, padding=1, groups=576),
    conv(1, 16, 224, 16, 3, padding=1),
    after_conv(64, 6, 28, 28),
    after_conv(64, 16, 10, 10),
    normalisation("layer", 512, 128),
    normalisation("layer", 2048, 768),
    normalisation("batch", 16, 32, 1024),
    normalisation("batch", 32, 256, 49),
    normalisation("batch", 256, 512, 1),
    global_pool(16, 32, 32, 32),
    global_pool(32, 512, 7, 7),
    elementwise(400, 400),
    draws_and_walks(400, 400),
    tanh_rule(16),
    tanh_rule(1_000_000),
    recurrent_layer("LSTM", 16, 48, 128),
    recurrent_layer("LSTM", 1, 100, 64),
    recurrent_layer("GRU", 16, 48, 128),
    attend(8, 4, 64, 64, 32, True),
    attend(1, 4, 512, 512, 64, True),
    attend(2, 4, 197, 197, 64, False),
    attend(1, 12, 1, 512, 64, False),
    table_rows(5000, 20000, 32),
    adam(10, 32),
    adam(1, 270_000),
]


def best_time(function):
    """The shortest call, in batches long enough for the clock."""
    time.sleep(0.02)  # the other library's threads stop spinning
    best, repeats, deadline = np.inf, 1, time.perf_counter() + SECONDS
    while (start := time.perf_counter()) < deadline:
        for _ in range(repeats):
            function()
        best = min(best, (time.perf_counter() - start) / repeats)
        repeats = int(5e-5 / best) + 1
    return best


@cache
def peak(loop, argument):
    """The work that one of the loops of `peaks` does in a second."""
    function, work = loop(argument)
    rounds = ROUNDS * (5 if loop is peaks.multiplying else 1)  # it comes first, when threads have yet to settle
    return work / min(best_time(function) for _ in range(rounds))


def rate_and_share(work, seconds):
    if type(work) is Bytes:
        return f"{1e-9 * work / seconds:6.0f} GB/s   {work / seconds / peak(peaks.reading, int(work)):7.0%}"
    most = peak(peaks.multiplying, np.float64 if type(work) is Doubles else np.float32)
    return f"{2e-9 * work / seconds:6.0f} GFLOP/s{work / seconds / most:7.0%}"


def main(words):
    single, double = (2e-9 * peak(peaks.multiplying, dtype) for dtype in (np.float32, np.float64))
    print(f"Peak on {backends.get_num_threads()} threads: {single:.0f} GFLOP/s in float32 and {double:.0f} in float64")
    rates = (f"{1e-9 * peak(peaks.reading, size << 20):.0f} GB/s of {size} MB" for size in (1, 8, 256))
    print(f"Reading: {', '.join(rates)}\n")
    print(f"{'':48}{'mutagrad':>12}{'PyTorch':>13}{'speed-up':>10}{'rate':>8}{'of peak':>15}")
    for group in ROWS:
        for name, *functions, work in group:
            if not words or any(word in name for word in words):
                ours, theirs = np.min([list(map(best_time, functions)) for _ in range(ROUNDS)], axis=0)
                times = f"{ours * 1e6:9.1f} us{theirs * 1e6:10.1f} us{theirs / ours:9.2f}x"
                print(f"{name:48}{times}  {rate_and_share(work, ours)}")


if __name__ == "__main__":
    backends.kernel_context().run(main, sys.argv[1:])
