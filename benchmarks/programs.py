"""Float32 programs in ordinary PyTorch style. Each takes the library, and returns a function that runs one step."""

from itertools import pairwise

PROGRAMS = {}


def program(build):
    PROGRAMS[build.__name__.replace("_", "-")] = build
    return build


def differentiating(parameters, loss_of, optimizer=None):
    def step():
        for parameter in parameters:
            parameter.grad = None
        loss = loss_of()
        loss.backward()
        if optimizer is not None:
            optimizer.step()
        return loss.detach()

    return step


def training(torch, model, loss_of):
    parameters = list(model.parameters())
    return differentiating(parameters, loss_of, torch.optim.Adam(parameters, lr=1e-4))


def classifying(torch, model, x):
    labels = torch.randint(10, x.shape[:1])
    return training(torch, model, lambda: torch.nn.functional.cross_entropy(model(x), labels))


def predicting_tokens(torch, model, logits_of, batch, length):
    tokens = torch.randint(64, (batch, length + 1))
    given, following = tokens[:, :-1].contiguous(), tokens[:, 1:].flatten()
    return training(torch, model, lambda: torch.nn.functional.cross_entropy(logits_of(given).flatten(0, 1), following))


def perceptron(nn, activation, *widths):
    layers = [layer for a, b in pairwise(widths) for layer in (nn.Linear(a, b), activation())]
    return nn.Sequential(*layers[:-1])


@program
def small_ops(torch):
    """900 ops on 16 elements: the engine alone."""
    scale, shift = (torch.randn(16, requires_grad=True) for _ in range(2))
    start = torch.randn(16)

    def loss():
        state = start
        for _ in range(300):
            state = torch.tanh(state * scale + shift)
        return state.sum()

    return differentiating([scale, shift], loss)


@program
def buffer_rows(torch):
    """A recurrence that fills 1,000 rows of 256. PyTorch needs the clone."""
    decay, inputs = torch.rand(256, requires_grad=True), torch.randn(1000, 256)

    def loss():
        rows = torch.zeros_like(inputs)
        for at in range(1, len(rows)):
            rows[at] = torch.tanh(rows[at - 1].clone() * decay + inputs[at])
        return rows.square().mean()

    return differentiating([decay], loss)


@program
def gradient_penalty(torch):
    """Double backward through an in-place activation on a view of a 3x256x256 image."""
    image = torch.randn(1, 3, 256, 256, requires_grad=True)

    def loss():
        score = torch.nn.functional.threshold((image + 0.1).view_as(image), 0, 0, inplace=True).sigmoid()
        return torch.autograd.grad(score.sum(), image, create_graph=True)[0].square().mean()

    return differentiating([image], loss)


@program
def tiny_mlp(torch):
    model, x, y = perceptron(torch.nn, torch.nn.Tanh, 4, 8, 4, 8), torch.randn(10, 4), torch.randn(10, 8)
    return training(torch, model, lambda: torch.nn.functional.mse_loss(model(x), y))


@program
def mlp(torch):
    return classifying(torch, perceptron(torch.nn, torch.nn.ReLU, 784, 256, 256, 10), torch.randn(128, 784))


@program
def lenet(torch):
    nn = torch.nn
    stages = [layer for a, b in ((3, 6), (6, 16)) for layer in (nn.Conv2d(a, b, 5), nn.ReLU(), nn.MaxPool2d(2))]
    model = nn.Sequential(*stages, nn.Flatten(), perceptron(nn, nn.ReLU, 400, 120, 84, 10))
    return classifying(torch, model, torch.randn(64, 3, 32, 32))


@program
def pinn(torch):
    """The residual of a second-order differential equation at 1,000 points."""
    model, x = perceptron(torch.nn, torch.nn.Tanh, 1, 32, 32, 32, 1), torch.randn(1000, 1, requires_grad=True)

    def loss():
        values = [model(x)]
        for _ in range(2):
            values += torch.autograd.grad(values[-1].sum(), x, create_graph=True)
        return (values[2] + values[0] * values[1] - x.detach().sin()).square().mean()

    return training(torch, model, loss)


@program
def lstm(torch):
    nn = torch.nn
    model = nn.ModuleList([nn.Embedding(64, 128), nn.LSTM(128, 128, batch_first=True), nn.Linear(128, 64)])
    return predicting_tokens(torch, model, lambda tokens: model[2](model[1](model[0](tokens))[0]), 16, 48)


@program
def transformer(torch):
    nn = torch.nn
    blocks = [nn.TransformerEncoderLayer(128, 4, 512, 0.0, "gelu", batch_first=True, norm_first=True) for _ in range(2)]
    model = nn.ModuleList([nn.Embedding(64, 128), *blocks, nn.Linear(128, 64)])
    future = nn.Transformer.generate_square_subsequent_mask(64)

    def logits(tokens):
        hidden = model[0](tokens)
        for block in blocks:
            hidden = block(hidden, future, is_causal=True)
        return model[-1](hidden)

    return predicting_tokens(torch, model, logits, 8, 64)


@program
def resnet(torch):
    nn = torch.nn

    def convolution(inputs):
        return nn.Conv2d(inputs, 32, 3, padding=1, bias=False)

    class Residual(nn.Sequential):
        def forward(self, x):
            return super().forward(x).add_(x).relu_()

    blocks = [
        Residual(convolution(32), nn.BatchNorm2d(32), nn.ReLU(inplace=True), convolution(32), nn.BatchNorm2d(32))
        for _ in range(2)
    ]
    model = nn.Sequential(convolution(3), *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 10))
    return classifying(torch, model, torch.randn(16, 3, 32, 32))


@program
def mobilenet_block(torch):
    """Two inverted residuals: expand, filter each channel alone, project."""
    nn = torch.nn

    def stage(inputs, outputs, kernel=1, **options):
        return [nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False, **options), nn.BatchNorm2d(outputs)]

    class Inverted(nn.Sequential):
        def forward(self, x):
            return x + super().forward(x)

    blocks = [
        Inverted(*stage(24, 96), nn.ReLU6(True), *stage(96, 96, 3, groups=96), nn.ReLU6(True), *stage(96, 24))
        for _ in range(2)
    ]
    model = nn.Sequential(*stage(3, 24, 3, stride=2), *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(24, 10))
    return classifying(torch, model, torch.randn(16, 3, 32, 32))


@program
def vae(torch):
    nn = torch.nn
    model = nn.ModuleList([perceptron(nn, nn.ReLU, 784, 400, 40), perceptron(nn, nn.ReLU, 20, 400, 784)])
    x = torch.rand(128, 784)

    def loss():
        mean, log_variance = model[0](x).chunk(2, dim=1)
        decoded = model[1](mean + torch.randn_like(mean) * torch.exp(0.5 * log_variance))
        divergence = -0.5 * torch.sum(1 + log_variance - mean.pow(2) - log_variance.exp())
        return nn.functional.binary_cross_entropy_with_logits(decoded, x, reduction="sum") + divergence

    return training(torch, model, loss)


@program
def graph_network(torch):
    """Three rounds of averaging over neighbours, on 2,000 nodes and 10,000 edges."""
    nn = torch.nn
    model = nn.ModuleList([nn.Linear(128, width) for width in (64, 64, 10)])
    features, labels = torch.randn(2000, 64), torch.randint(10, (2000,))
    source, target = torch.randint(2000, (2, 10000))
    degree = torch.bincount(target, minlength=2000).clamp(min=1).unsqueeze(1)

    def loss():
        hidden = features
        for layer in model:
            received = torch.zeros_like(hidden).index_add_(0, target, hidden[source]) / degree
            hidden = layer(torch.cat([hidden, received], dim=1).relu())
        return nn.functional.cross_entropy(hidden, labels)

    return training(torch, model, loss)


@program
def policy_gradient(torch):
    """REINFORCE on an episode of 50 steps, with the environment in plain Python."""
    model = perceptron(torch.nn, torch.nn.Tanh, 4, 64, 2)

    def loss():
        state, log_probabilities, rewards = [0.0, 0.1, 0.0, -0.1], [], []
        for _ in range(50):
            policy = torch.distributions.Categorical(logits=model(torch.tensor(state)))
            action = policy.sample()
            log_probabilities.append(policy.log_prob(action))
            state = [*state[1:], 0.9 * state[0] + 0.2 * action.item() - 0.1]
            rewards.append(1 - abs(state[-1]))
        returns = torch.tensor(rewards).flip(0).cumsum(0).flip(0)
        return -(torch.stack(log_probabilities) * returns / returns.std()).mean()

    return training(torch, model, loss)


@program
def generation(torch):
    """32 tokens sampled one by one from two attention blocks that cache their keys and values."""
    nn, functional = torch.nn, torch.nn.functional
    embed, head = nn.Embedding(256, 128), nn.Linear(128, 256)
    blocks = [
        (nn.LayerNorm(128), nn.Linear(128, 384), nn.Linear(128, 128), perceptron(nn, nn.GELU, 128, 512, 128))
        for _ in range(2)
    ]

    @torch.no_grad()
    def step():
        tokens, caches = torch.zeros(1, 1, dtype=torch.long), [[torch.zeros(1, 4, 0, 32)] * 2 for _ in blocks]
        for _ in range(32):
            x = embed(tokens[:, -1:])
            for (norm, project, mix, feed), cache in zip(blocks, caches):
                query, *new = (part.view(1, 1, 4, 32).transpose(1, 2) for part in project(norm(x)).split(128, dim=2))
                cache[:] = (torch.cat(pair, dim=2) for pair in zip(cache, new))
                x = x + mix(functional.scaled_dot_product_attention(query, *cache).transpose(1, 2).reshape(1, 1, 128))
                x = x + feed(norm(x))
            logits = head(x[:, -1]) / 0.8
            logits[logits < logits.topk(20).values[:, [-1]]] = -float("inf")
            tokens = torch.cat([tokens, torch.multinomial(logits.softmax(-1), 1)], dim=1)
        return tokens.float().mean()

    return step


@program
def loader_epoch(torch):
    """A small classifier's epoch over 1,024 shuffled samples, in batches of 32."""
    data = torch.utils.data
    loader = data.DataLoader(data.TensorDataset(torch.randn(1024, 64), torch.randint(10, (1024,))), 32, shuffle=True)
    model = perceptron(torch.nn, torch.nn.ReLU, 64, 64, 10)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)

    def step():
        for x, labels in loader:
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(x), labels)
            loss.backward()
            optimizer.step()
        return loss.detach()

    return step


def changing_shapes(torch):
    """200 training steps, no two with the same batch size and sequence length."""
    nn = torch.nn
    block = nn.TransformerEncoderLayer(64, 4, 256, 0.0, batch_first=True)
    model = nn.ModuleList([nn.Embedding(64, 64), nn.Conv1d(64, 64, 3, padding=1), block, nn.Linear(64, 64)])
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-4)

    def run():
        for at in range(200):
            tokens = torch.randint(64, (1 + at * 7 % 23, 8 + at * 11 % 57))
            logits = model[3](block(model[1](model[0](tokens).mT).mT))
            loss = nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        return loss.detach()

    return run


# These are timed on their first run, so that compilation counts.
COLD = {"changing-shapes": changing_shapes}
