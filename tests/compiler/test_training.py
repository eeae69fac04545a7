"""Whole training programs, with their step compiled and not."""

import math
import warnings

import pytest
from helpers import same

import mutagrad as torch
from mutagrad import distributions, nn, optim
from mutagrad.nn import functional as F


def update(optimizer, loss, clipped=()):
    optimizer.zero_grad()
    loss.backward()
    if clipped:
        nn.utils.clip_grad_norm_(clipped, 0.1)
    optimizer.step()
    return loss


def language_model(compile):
    """The state is carried from one chunk to the next, and a scheduler steps inside."""
    parts = embed, lstm, gru, head = nn.ModuleList(
        [nn.Embedding(9, 4), nn.LSTM(4, 6, 2, dropout=0.2), nn.GRU(6, 6), nn.Linear(6, 9)]
    )
    optimizer = optim.RMSprop(parts.parameters(), 0.01)
    scheduler = optim.lr_scheduler.StepLR(optimizer, 2, 0.5)

    @compile
    def step(text, first, second):
        y, first = lstm(embed(text[:-1]), first)
        z, second = gru(y, second)
        loss = update(optimizer, F.cross_entropy(head(y + z).transpose(1, 2), text[1:]), parts.parameters())
        scheduler.step()
        return loss, tuple(each.detach() for each in first), second.detach()

    state = None, None
    for _ in range(7):
        loss, *state = step(torch.randint(9, (6, 3)), *state)
        yield loss
    yield from parts.parameters()


def transformer(compile):
    """Tied weights, two groups of parameters, and gradients added up over batches of two lengths."""
    embed, layer = nn.Embedding(9, 8), nn.TransformerEncoderLayer(8, 2, 16, batch_first=True, activation="gelu")
    optimizer = optim.AdamW([{"params": embed.parameters()}, {"params": layer.parameters(), "weight_decay": 0}], 0.02)
    scheduler = optim.lr_scheduler.CosineAnnealingLR(optimizer, 5)

    @compile
    def step(text):
        mask = nn.Transformer.generate_square_subsequent_mask(text.size(1) - 1)
        logits, target = layer(embed(text[:, :-1]), mask) @ embed.weight.T, text[:, 1:].clone()
        target[0, :2] = -1
        F.cross_entropy(logits.flatten(0, 1), target.flatten(), ignore_index=-1).backward()

    for _ in range(4):
        optimizer.zero_grad()
        step(torch.randint(9, (3, 8))), step(torch.randint(9, (3, 5)))
        optimizer.step(), scheduler.step()
    yield from [*embed.parameters(), *layer.parameters()]


def residual_network(compile):
    """Two views of each batch go through one batch norm, whose buffers are rewritten between them."""
    stem, norm = nn.Sequential(nn.Conv2d(3, 4, 3, 2), nn.MaxPool2d(3, 1, 1)), nn.BatchNorm2d(4)
    model = nn.ModuleList([stem, norm, body := nn.Conv2d(4, 4, 3, padding=1)])
    optimizer = optim.SGD(model.parameters(), 0.05, 0.9, weight_decay=1e-3, nesterov=True)

    def logits(x):
        with torch.no_grad():
            norm.running_var.copy_(norm.running_var.clone())
        out = norm(body(identity := stem(x)))
        out += identity
        return F.adaptive_avg_pool2d(out.relu_(), 1).flatten(1)

    step = compile(
        lambda x, y: update(optimizer, F.cross_entropy(logits(x) * logits(x.flip(3)), y, label_smoothing=0.1))
    )
    for size in 5, 5, 5, 4, 5, 4:
        yield step(torch.randn(size, 9, 9, 3).permute(0, 3, 1, 2), torch.randint(4, (size,)))
    yield from model.state_dict().values()


def gaussian_process(compile):
    x, y, raw = torch.randn(9, 2), torch.randn(9, 1), torch.zeros(3, requires_grad=True)
    optimizer = optim.Adam([raw], 0.1)

    @compile
    def step():
        covariance = torch.exp(-torch.cdist(*[x / F.softplus(raw[:2])] * 2))
        covariance.diagonal().add_(F.softplus(raw[2]))
        factor = torch.linalg.cholesky(covariance)
        return update(optimizer, (y * torch.cholesky_solve(y, factor)).sum() / 2 + factor.diag().log().sum())

    yield from [step() for _ in range(6)]
    yield raw


def heat_equation(compile, method=optim.Adam):
    net = nn.Sequential(nn.Linear(2, 6), nn.Tanh(), nn.Linear(6, 6), nn.SiLU(), nn.Linear(6, 1))
    x, t, optimizer = (
        torch.rand(9, 1).requires_grad_(),
        torch.rand(9, 1).requires_grad_(),
        method(net.parameters(), 0.02),
    )

    def slope(u, along):
        return torch.autograd.grad(u, along, torch.ones_like(u), create_graph=True)[0]

    def closure():
        optimizer.zero_grad()
        u = net(torch.cat([x, t], 1))
        loss = (slope(u, t) - slope(slope(u, x), x)).square().mean() + F.mse_loss(u, torch.sin(math.pi * x))
        loss.backward()
        return loss

    step = compile(lambda: optimizer.step(closure))
    yield from [step() for _ in range(6)]
    yield from [x.grad, *net.parameters()]


def policy_gradient(compile):
    """The rate is set by hand before every step."""
    net, spread = nn.Sequential(nn.Linear(5, 8), nn.Tanh(), nn.Linear(8, 6)), nn.Parameter(torch.zeros(2))
    optimizer = optim.Adam([*net.parameters(), spread], eps=1e-5)

    @compile
    def step(seen, legal, gain):
        logits, mean, value = net(seen).split([3, 2, 1], -1)
        choice = distributions.Categorical(logits=logits.masked_fill(~legal, -math.inf))
        steering = distributions.Independent(distributions.Normal(mean, spread.exp()), 1)
        ratio = (choice.log_prob(choice.sample()) + steering.log_prob(steering.sample())).exp()
        gain = (gain - gain.mean()) / gain.std()
        loss = F.smooth_l1_loss(value[:, 0], gain) - torch.min(ratio * gain, ratio.clamp(0.01, 0.1) * gain).mean()
        return update(optimizer, loss - 0.01 * choice.entropy().mean(), net.parameters())

    for at in range(7):
        optimizer.param_groups[0]["lr"] = 0.03 / (1 + at)
        yield step(torch.randn(8, 5), (torch.rand(8, 3) < 0.7) | torch.tensor([True, False, False]), torch.randn(8))
    yield from net.parameters()


def quasi_newton(compile):
    return heat_equation(compile, lambda *given: optim.LBFGS(*given, max_iter=3))


def capped_embedding(compile):
    table = nn.Embedding(4, 3, max_norm=0.25)
    step = compile(lambda query, ids: ((query @ table.weight.T).square().sum() + table(ids).sum()).backward())
    for _ in range(5):
        step(torch.randn(2, 3), torch.randint(4, (2,)))
    yield from [table.weight, table.weight.grad]


def saliency(compile):
    net, seen = nn.Sequential(nn.Linear(3, 4), nn.ReLU(inplace=True), nn.Linear(4, 1)), []
    net[0].register_full_backward_hook(lambda module, inputs, outputs: seen.append(outputs[0].clone()))
    step = compile(lambda x: net(x.requires_grad_()).sum().backward())
    for _ in range(5):
        step(torch.randn(2, 3))
    yield from seen


def run(program, compile):
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    try:
        return list(program(compile))
    finally:
        torch.set_default_dtype(torch.float32)


def compare(program):
    steps = []
    compiled = run(program, lambda step: steps.append(torch.compile(step)) or steps[0])
    for actual, expected in zip(compiled, run(program, lambda step: step), strict=True):
        same(actual, expected, 1e-7)
    return torch.explain(steps[0])


@pytest.mark.parametrize(
    ("program", "replays"),
    [
        (language_model, 5),
        (transformer, 6),
        (residual_network, 3),
        (gaussian_process, 4),
        (heat_equation, 4),
        (policy_gradient, 5),
    ],
)
def test_it_replays(program, replays):
    assert compare(program).replays == replays


@pytest.mark.parametrize(
    ("program", "reason"), [(quasi_newton, "L-BFGS"), (capped_embedding, "max_norm"), (saliency, "seen changed")]
)
def test_it_falls_back_and_says_why(program, reason):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert compare(program).replays == 0
    assert [reason in str(each.message) for each in caught] == [True]
