"""The first ten of `programs.py` for JAX. Each is a loss, of that program's parameters and of its data by name."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import lax, nn
from programs import PROGRAMS

LOSSES = {}


def twin(loss):
    LOSSES[loss.__name__.replace("_", "-")] = loss
    return loss


def build(name, torch):
    """One jitted step, which starts from the very numbers that the program has in `torch`."""
    step = inspect.getclosurevars(PROGRAMS[name](torch)).nonlocals
    data = inspect.getclosurevars(step["loss_of"]).nonlocals
    data = {
        key: jnp.asarray(np.array(data[key].detach())) for key in list(inspect.signature(LOSSES[name]).parameters)[1:]
    }
    weights = [jnp.asarray(np.array(each.detach())) for each in step["parameters"]]
    adam = step["optimizer"] and optax.adam(step["optimizer"].defaults["lr"])
    state = [weights, adam and adam.init(weights)]

    @jax.jit(donate_argnums=(0, 1))
    def update(weights, moments, data):
        loss, grads = jax.value_and_grad(LOSSES[name])(weights, **data)
        if not adam:
            return loss, grads, weights, None
        moves, moments = adam.update(grads, moments)
        return loss, None, optax.apply_updates(weights, moves), moments

    def run():
        loss, _, *state[:] = jax.block_until_ready(update(*state, data))
        return loss

    return run


def perceptron(weights, x, activation):
    for at in range(0, len(weights), 2):
        x = (activation(x) if at else x) @ weights[at].T + weights[at + 1]
    return x


def cross_entropy(logits, labels):
    return optax.softmax_cross_entropy_with_integer_labels(logits.reshape(-1, logits.shape[-1]), labels).mean()


def convolve(x, weight, padding):
    """With the channels last, which XLA is faster at."""
    return lax.conv_general_dilated(x, weight, (1, 1), padding, dimension_numbers=("NHWC", "OIHW", "NHWC"))


def normalise(x, scale, shift, axis=-1):
    return nn.standardize(x, axis) * scale + shift


@twin
def small_ops(weights, start):
    return lax.scan(lambda state, _: (jnp.tanh(state * weights[0] + weights[1]), None), start, length=300)[0].sum()


@twin
def buffer_rows(weights, inputs):
    _, rows = lax.scan(lambda row, given: (jnp.tanh(row * weights[0] + given),) * 2, 0 * inputs[0], inputs[1:])
    return jnp.square(rows).sum() / inputs.size


@twin
def gradient_penalty(weights):
    return jnp.square(jax.grad(lambda image: nn.sigmoid(nn.relu(image + 0.1)).sum())(weights[0])).mean()


@twin
def tiny_mlp(weights, x, y):
    return jnp.square(perceptron(weights, x, jnp.tanh) - y).mean()


@twin
def mlp(weights, x, labels):
    return cross_entropy(perceptron(weights, x, nn.relu), labels)


@twin
def lenet(weights, x, labels):
    x = x.transpose(0, 2, 3, 1)
    for weight, bias in weights[:2], weights[2:4]:
        x = nn.relu(convolve(x, weight, "VALID") + bias)
        x = x.reshape(len(x), x.shape[1] // 2, 2, x.shape[2] // 2, 2, -1).max((2, 4))
    return cross_entropy(perceptron(weights[4:], x.transpose(0, 3, 1, 2).reshape(len(x), -1), nn.relu), labels)


@twin
def pinn(weights, x):
    def slope(function):
        return jax.grad(lambda x: function(x).sum())

    def solution(x):
        return perceptron(weights, x, jnp.tanh)

    return jnp.square(slope(slope(solution))(x) + solution(x) * slope(solution)(x) - jnp.sin(x)).mean()


@twin
def lstm(weights, given, following):
    table, inward, across, bias, other_bias, *head = weights

    def cell(state, gates):
        admit, forget, new, emit = jnp.split(gates + state[0] @ across.T, 4, -1)
        memory = nn.sigmoid(forget) * state[1] + nn.sigmoid(admit) * jnp.tanh(new)
        hidden = nn.sigmoid(emit) * jnp.tanh(memory)
        return (hidden, memory), hidden

    _, hidden = lax.scan(cell, (jnp.zeros((len(given), 128)),) * 2, table[given.T] @ inward.T + bias + other_bias)
    return cross_entropy(perceptron(head, hidden.swapaxes(0, 1), None), following)


@twin
def transformer(weights, given, following):
    x = weights[0][given]
    for block in weights[1:13], weights[13:25]:
        heads = perceptron(block[:2], normalise(x, *block[8:10]), None).reshape(*given.shape, 3, 4, -1)
        attended = nn.dot_product_attention(*jnp.moveaxis(heads, 2, 0), is_causal=True)
        x += perceptron(block[2:4], attended.reshape(x.shape), None)
        x += perceptron(block[4:8], normalise(x, *block[10:]), lambda x: nn.gelu(x, approximate=False))
    return cross_entropy(perceptron(weights[25:], x, None), following)


@twin
def resnet(weights, x, labels):
    x = convolve(x.transpose(0, 2, 3, 1), weights[0], "SAME")
    for block in weights[1:7], weights[7:13]:
        inner = nn.relu(normalise(convolve(x, block[0], "SAME"), *block[1:3], (0, 1, 2)))
        x = nn.relu(x + normalise(convolve(inner, block[3], "SAME"), *block[4:], (0, 1, 2)))
    return cross_entropy(perceptron(weights[13:], x.mean((1, 2)), None), labels)
