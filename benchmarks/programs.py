"""Float32 programs in ordinary PyTorch style. Each takes the library, and returns a function that runs one step."""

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
    layers = [layer for a, b in zip(widths, widths[1:]) for layer in (nn.Linear(a, b), activation())]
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
