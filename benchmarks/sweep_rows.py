"""What the sweep times: lines of user code by family, and the values that they name.

A line is `code`, or `setup => code`. It is timed at each size, and on transposed operands at the medium one.
Where its result has a gradient, it is timed with its backward pass too.
"""

import numpy as np

# rows and columns of a matrix; batch, channels and side of an image; batch, length and width of a sequence; square side
SIZES = {
    "tiny": ((8, 16), (2, 4, 8), (2, 4, 16), 4),
    "medium": ((128, 256), (8, 16, 16), (8, 32, 64), 32),
    "large": ((768, 1024), (16, 48, 32), (16, 96, 128), 192),
}

FAMILIES = {
    "pointwise": """
        x + y; x * v; x / p; 2.0 * x; 1 - x; -x; x ** 2; p ** y; torch.add(x, y, alpha=2); x.mul(y); x.abs(); x.exp()
        torch.log(p); p.sqrt(); p.rsqrt(); x.sin(); x.erf(); p.log1p(); x.floor(); x.clamp(-1, 1); torch.maximum(x, y)
        torch.where(mask, x, y); x.masked_fill(mask, 0.0); torch.lerp(x, y, 0.3); x > y; mask & mask; x.isnan()
        whole + whole; double * double; z += y; z.mul_(1.0); z.addcmul_(y, y, value=0.1); z.clamp_(min=0); z.zero_()
    """,
    "precisions": """
        half + 1; half * half; half.exp(); brain.sigmoid(); brain * brain; half > 0; x.half()
        half.float(); x.bfloat16(); x.long(); whole.int(); whole.clamp(1, 5); whole & whole; whole.cumsum(1)
        torch.where(mask, whole, whole); F.gelu(brain); half.softmax(1); half.sum(1)
    """,
    "special": """
        x.erfc(); share.erfinv(); torch.special.ndtr(x); p.lgamma(); p.digamma(); torch.special.entr(share)
        share.logit(); torch.logaddexp2(x, y); x.nan_to_num()
    """,
    "activations": """
        F.relu(x); x.tanh(); torch.sigmoid(x); F.gelu(x); F.silu(x); F.leaky_relu(x); F.elu(x); F.softplus(x)
        m = nn.ReLU6() => m(x); z.relu_(); x.softmax(-1); F.log_softmax(x, 1); x.softmax(0)
    """,
    "losses": """
        F.mse_loss(x, y); F.smooth_l1_loss(x, y); F.cross_entropy(x, labels); m = nn.NLLLoss() => m(x, labels)
        F.binary_cross_entropy_with_logits(x, share); F.kl_div(x, share, reduction="batchmean")
    """,
    "sums": "x.sum(); x.sum(0); torch.sum(x, 1); x.mean(); x.mean(-1, keepdim=True); x.logsumexp(1); mask.sum()",
    "reductions": """
        x.max(); x.max(1); torch.min(x, 0); x.amax(1); x.argmax(1); x.argmax(0); x.var(1); x.std(); x.std(0); x.norm()
        torch.linalg.norm(x, dim=1); F.normalize(x); F.cosine_similarity(x, y); mask.any(); torch.allclose(x, x)
    """,
    "sorting": """
        x.sort(1); torch.argsort(v); x.topk(5); x.median(1).values; whole.unique(); torch.bincount(labels)
        edges = v.detach().sort().values => torch.searchsorted(edges, share)
    """,
    "scans": "x.cumsum(1); torch.cumsum(x, 0); share.cumprod(1); x.diff(); x.cummax(1).values",
    "views": """
        flat.view(-1); x.reshape(r, 2, -1); x.t(); x.transpose(0, 1); image.permute(0, 2, 3, 1); x.unsqueeze(0)
        x[None].squeeze(0); v.expand(r, c); image.flatten(1); x.chunk(2, 1); x.split(c // 2, 1); x.detach(); x.size(0)
    """,
    "indexing": """
        x[1]; x[:, 1:5]; x[..., -1]; x[1, 2].item(); x[rows]; x[mask]; x[rows, labels]; z[1] = v; z[:, :4] = 0.0
        z[mask] = 0.0; mask.nonzero()
    """,
    "gathers": """
        x.gather(1, labels[:, None]); x.gather(1, whole); x.index_select(0, rows); y.scatter_add(1, whole, x)
        y.index_add(0, rows, x); F.one_hot(labels, c); m = nn.Embedding(c, 64) => m(labels)
    """,
    "copies": """
        x.clone(); x.t().contiguous(); z.copy_(y); x.double(); whole.float(); x.to("cpu"); z.numpy(); v.tolist()
    """,
    "arranging": """
        torch.cat([x, y]); torch.cat([x, y], 1); torch.stack([x, y]); torch.stack(list(x[:8])); x.repeat(2, 1)
        x.flip(1); x.roll(1, 0); x.tril(); F.pad(image, (1, 1, 1, 1)); x.repeat_interleave(2, 0)
    """,
    "factories": """
        torch.zeros(r, c); torch.ones_like(z); torch.full((r, c), 2.0); torch.arange(c); torch.linspace(0, 1, c)
        torch.eye(r); z.new_zeros(r, c); torch.tensor(1.5); torch.tensor(numbers); torch.tensor(array)
        torch.from_numpy(array); torch.as_tensor(array, dtype=torch.float32)
    """,
    "random": """
        torch.rand(r, c); torch.randn(r, c); torch.randn_like(flat); torch.randint(10, (r, c)); torch.randperm(r * 16)
        z.uniform_(-1, 1); z.normal_(); torch.bernoulli(share); torch.multinomial(share, 1); F.dropout(x, 0.1)
    """,
    "distributions": """
        D.Normal(x, p).log_prob(y); D.Normal(x, p).rsample(); D.Categorical(logits=x).sample()
        D.Categorical(logits=x).log_prob(labels); D.kl_divergence(D.Normal(x, p), D.Normal(y, p))
    """,
    "products": """
        x @ y.t(); torch.mv(x, v); v.dot(v); torch.bmm(sequence, sequence.mT); torch.einsum("ij,kj->ik", x, y)
        torch.outer(v, v); double @ double.t(); m = nn.Linear(c, c) => m(x)
    """,
    "linalg": """
        torch.linalg.inv(square); torch.linalg.solve(square, square[0]); torch.linalg.cholesky(square)
        torch.linalg.slogdet(square)[1]; torch.linalg.eigvalsh(square); torch.linalg.svdvals(square)
        torch.linalg.qr(square).R.abs(); torch.fft.rfft(x).abs(); torch.cdist(x[:64], y[:64]); F.pdist(x[:64])
    """,
    "convolution": """
        m = nn.Conv2d(k, k, 3, padding=1) => m(image); m = nn.Conv2d(k, k, 1) => m(image)
        m = nn.Conv2d(k, k, 3, 2, groups=k) => m(image); m = nn.ConvTranspose2d(k, k, 4, 2, 1) => m(image)
        m = nn.Conv1d(k, k, 5) => m(image.flatten(2))
    """,
    "normalisation": """
        m = nn.BatchNorm2d(k) => m(image); m = nn.BatchNorm1d(c) => m(x); m = nn.LayerNorm(c) => m(x)
        m = nn.GroupNorm(2, k) => m(image); m = nn.RMSNorm(c) => m(x)
    """,
    "pooling": "F.max_pool2d(image, 2); F.avg_pool2d(image, 2); m = nn.AdaptiveAvgPool2d(1) => m(image)",
    "resampling": """
        F.interpolate(image, scale_factor=2); F.interpolate(image, scale_factor=2, mode="bilinear")
        F.grid_sample(image, grid, align_corners=False); F.pixel_shuffle(image, 2); F.unfold(image, 3)
    """,
    "sequences": """
        m = nn.LSTM(w, w) => m(sequence)[0]; m = nn.GRU(w, w) => m(sequence)[0]
        m = nn.LSTMCell(w, w) => m(sequence[0])[0]
        m = nn.MultiheadAttention(w, 4) => m(sequence, sequence, sequence)[0]
        q = sequence[None] => F.scaled_dot_product_attention(q, q, q, is_causal=True)
    """,
    "optimizers": """
        o = optim.SGD(weights, 0.01, 0.9) => o.step(); o = optim.Adam(weights) => o.step()
        o = optim.AdamW(weights) => o.step(); o = optim.RMSprop(weights) => o.step()
        o = optim.Adagrad(weights) => o.step(); o = optim.Adadelta(weights) => o.step()
        o = optim.NAdam(weights) => o.step(); o = optim.RAdam(weights) => o.step()
        nn.utils.clip_grad_norm_(weights, 1.0)
    """,
}


def lines(text):
    return [line.strip() for line in text.replace(";", "\n").splitlines() if line.strip()]


def values(torch, size, transposed):
    """By name, a function that makes each value. Both libraries get the same numbers."""
    (r, c), (batch, k, side), steps, n = SIZES[size]

    def draw(seed, *shape):
        return np.random.default_rng(seed).standard_normal(shape, np.float32)

    def tensor(array):
        made = torch.tensor(array)
        return made.mT.contiguous().mT if transposed and array.ndim > 1 else made

    def below(limit, *shape):
        return tensor(np.random.default_rng(0).integers(limit, size=shape))

    def weights():
        made = [torch.nn.Parameter(tensor(draw(seed, *shape))) for seed, shape in enumerate([(r // 2, c), (c,)] * 2)]
        for weight in made:
            weight.grad = weight.detach() * 0.1
        return made

    constants = {"torch": torch, "nn": torch.nn, "F": torch.nn.functional, "r": r, "c": c, "k": k, "w": steps[-1]}
    return {name: lambda value=value: value for name, value in constants.items()} | {
        "D": lambda: torch.distributions,
        "optim": lambda: torch.optim,
        "x": lambda: tensor(draw(1, r, c)),
        "y": lambda: tensor(draw(2, r, c)),
        "z": lambda: tensor(draw(3, r, c)),
        "p": lambda: tensor(np.abs(draw(4, r, c)) + 0.5),
        "v": lambda: tensor(draw(5, c)),
        "flat": lambda: tensor(draw(6, r * c)),
        "double": lambda: tensor(draw(7, r, c).astype(np.float64)),
        "half": lambda: tensor(draw(16, r, c)).half(),
        "brain": lambda: tensor(draw(17, r, c)).bfloat16(),
        "share": lambda: tensor(1 - 0.1 * np.tanh(np.abs(draw(8, r, c)))),
        "mask": lambda: tensor(draw(9, r, c) > 0),
        "image": lambda: tensor(draw(10, batch, k, side, side)),
        "grid": lambda: tensor(np.tanh(draw(11, batch, side, side, 2))),
        "sequence": lambda: tensor(draw(12, *steps)),
        "square": lambda: tensor(draw(13, n, n) @ draw(13, n, n).T / n + np.eye(n, dtype=np.float32)),
        "whole": lambda: below(c, r, c),
        "labels": lambda: below(c, r),
        "rows": lambda: below(r, r),
        "array": lambda: draw(14, r, c).astype(np.float64),
        "numbers": lambda: draw(15, c).tolist(),
        "weights": weights,
    }


DIFFERENTIABLE = {"x", "p", "v", "flat", "double", "half", "brain", "image", "sequence", "square"}
TRANSPOSABLE = {"x", "y", "z", "p", "double", "share", "mask", "image", "sequence", "square", "whole"}
