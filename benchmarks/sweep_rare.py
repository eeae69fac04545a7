"""More lines for the sweep, as in `sweep_rows.py`: ops, arguments and dtypes that fewer programs use.

Where the two libraries draw different numbers, the result is multiplied by 0.
"""

RARE = {
    "pointwise": """
        2 ** x; torch.ldexp(x, whole % 4); torch.special.i1(x); x.i0(); torch.special.i0e(x); half.max(); half.argmax(1)
        half.max(1); brain.mean(1); half.var(1); x.tan(); x.cos(); share.acos(); share.asin(); x.atan()
        torch.atan2(x, y); x.sinh(); x.cosh(); x.asinh(); x.expm1(); x.exp2(); p.log2(); p.log10(); x.sinc(); x.sign()
        x.round(); x.trunc(); x.frac(); x.ceil(); x.reciprocal(); x.square(); x ** 3; p ** 0.5; p ** -1.5; x % 2
        torch.fmod(x, p); z // share; torch.hypot(x, y); torch.copysign(x, y); torch.xlogy(x, p); torch.logaddexp(x, y)
        torch.heaviside(z, y); torch.addcdiv(x, y, p); torch.addcmul(x, y, p); torch.fmax(x, y); x.isfinite(); x.isinf()
        torch.isclose(x, y); x == y; ~mask; mask.float(); mask * x; x.round(decimals=2); x.signbit(); x.deg2rad()
        torch.nextafter(z, y); x.frexp()[0]
    """,
    "precisions": """
        brain @ brain.t(); F.layer_norm(brain.detach(), (c,)); brain.detach().softmax(1); brain + 1; F.relu(brain)
        F.silu(brain); brain.float(); torch.cat([brain, brain]); brain.t().contiguous(); brain.abs().sum()
    """,
    "integers": """
        whole // 3; whole % 3; whole * 2; whole == 3; whole.sum(); whole.max(); whole.argmax(1); whole << 1; whole.abs()
        whole / 2; whole ** 2; whole.sort(dim=1, stable=True); mask.all(1); mask.sum(1); mask.cumsum(1); mask.long()
        torch.isin(whole, labels); whole.to(torch.uint8); torch.gcd(whole, whole)
    """,
    "float64": """
        double.exp(); double.tanh(); double.sin(); double.abs().log(); double.sum(0); double.softmax(1)
        double.sigmoid(); F.gelu(double); double.var(1); double.cumsum(1); double.max(1); double.erf()
        double.abs() ** 1.5
    """,
    "activations": """
        F.mish(x); F.selu(x); F.celu(x); F.hardswish(x); F.hardsigmoid(x); F.hardtanh(x); F.softsign(x); F.logsigmoid(x)
        F.tanhshrink(x); F.softshrink(x); F.glu(x); F.gelu(x, approximate="tanh"); m = nn.PReLU() => m(x)
        m = nn.PReLU(k) => m(image); F.softmin(x, 1); F.gumbel_softmax(x); image.softmax(1); F.log_softmax(image, 1)
        F.rrelu(x, training=True)
    """,
    "losses": """
        F.l1_loss(x, y); F.huber_loss(x, y); F.binary_cross_entropy(x.sigmoid(), share)
        F.cross_entropy(x, labels, label_smoothing=0.1); F.cross_entropy(x, share)
        F.cross_entropy(x, labels, reduction="none"); u = torch.ones(c) => F.cross_entropy(x, labels, weight=u)
        t = (image.detach()[:, 0] > 0).long() => F.cross_entropy(image, t); F.poisson_nll_loss(x, share)
        F.gaussian_nll_loss(x, y, p); F.triplet_margin_loss(x, y, p); F.margin_ranking_loss(x, y, share)
        F.multi_margin_loss(x, labels); F.soft_margin_loss(x, y); F.hinge_embedding_loss(x, y)
        t = torch.ones(r) => F.cosine_embedding_loss(x, y, t); F.multilabel_soft_margin_loss(x, share)
        F.pairwise_distance(x, y)
        n, t = [len(sequence)] * 2, whole[:2, :2] % 7 + 1 => F.ctc_loss(sequence[:, :2].log_softmax(2), t, n, [2, 2])
    """,
    "reductions": """
        share.prod(1); x.prod(0); x.nansum(); x.nanmean(1); x.aminmax(dim=1); x.count_nonzero(); x.norm(p=1, dim=1)
        x.norm(p=3); x.norm(p=float("inf")); torch.var_mean(x, 0); image.mean((0, 2, 3)); image.sum((2, 3))
        image.amax((2, 3)); image.var((0, 2, 3)); image.sum(1); image.max(1); image.argmax(1); x.logsumexp(0)
        x.median(); x.kthvalue(3); x.quantile(0.3, dim=1); whole.mode(1).values; x.logcumsumexp(1); torch.cov(x)
        x.trace(); z.histc(20); torch.dist(x, y); x.renorm(2, 0, 1); torch.equal(x, y); torch.trapezoid(x)
    """,
    "sorting": """
        x.sort(0); flat.sort(); flat.topk(100); x.topk(c // 2); x.argsort(1, descending=True)
        whole.unique(return_inverse=True); whole.unique(return_counts=True); whole.flatten().unique_consecutive()
        b = torch.linspace(-2, 2, 20) => torch.bucketize(y, b); whole.flatten().bincount()
    """,
    "indexing": """
        x[:, labels]; x[x > 0]; x.masked_select(mask); x.masked_scatter(mask, y); x.take(whole)
        x.index_fill(0, rows, 1.0); u = torch.randperm(r) => y.index_copy(0, u, x); x.index_select(1, labels)
        u = share.argsort(dim=1, stable=True) => y.scatter(1, u, x); y.scatter_reduce(1, whole, x, "amax")
        y.scatter_reduce(1, whole, x, "mean"); z[rows] = y; z[rows, labels] = 1.0; u = torch.randperm(r) => z[u] += y
        y.index_put((rows,), x, accumulate=True); v[whole]; torch.where(mask); x[::2, ::2].contiguous()
        x.gather(0, whole % r); x.take_along_dim(whole, 1); z[mask] = y[mask]; m = nn.EmbeddingBag(c, 64) => m(whole)
        m = nn.Embedding(c, 8) => m(whole); z.scatter_(1, labels[:, None], 1.0); z.masked_fill_(mask, 0); z.fill_(1)
        z.fill_diagonal_(0)
    """,
    "arranging": """
        image.permute(0, 2, 3, 1).contiguous(); image.transpose(1, 2).reshape(-1); torch.stack([x, y], -1)
        torch.cat([image, image], 1); x.tile(1, 2); x.triu(1); v.diag(); x.diagonal().sum(); x.rot90(); image.flip(2, 3)
        image.roll((1, 1), (2, 3)); F.pad(image, (2, 2, 2, 2), mode="reflect")
        F.pad(image, (2, 2, 2, 2), mode="replicate"); F.pad(image, (2, 2, 2, 2), mode="circular")
        x.repeat_interleave(2, 1); n = rows % 3 => x.repeat_interleave(n, 0); torch.stack(x.unbind(0))
        x.unfold(1, 4, 2).sum(-1); v.expand(r, c).contiguous(); torch.block_diag(x, y)
        torch.stack(torch.meshgrid(v, v, indexing="ij")); torch.diag_embed(x[:, :16]); F.pixel_unshuffle(image, 2)
        F.channel_shuffle(image, 2); nn.utils.rnn.pad_sequence(list(sequence)); x.tolist()
    """,
    "products": """
        torch.addmm(v, y[:, :8], x[:8]); sequence @ sequence[0].t()
        torch.baddbmm(sequence, sequence @ sequence.mT, sequence); image @ image
        torch.einsum("bij,bij->bi", sequence, sequence); torch.einsum("bchw,bdhw->bcd", image, image)
        torch.einsum("bi,bj->bij", x[:, :32], y[:, :32]); torch.tensordot(x, y, ([0], [0]))
        torch.kron(x[:32, :32], y[:16, :16]); torch.cross(x[:, :3], y[:, :3], dim=1)
        m = nn.Bilinear(16, 16, 32) => m(x[:, :16], y[:, :16]); x.t() @ x[:, 0]; v[None] @ x.t(); x[:4] @ y.t()
        x @ y[:4].t(); torch.linalg.vecdot(x, y); u = y[:, :9].reshape(r, 3, 3).repeat(4, 1, 1) => u @ u
        whole[:64] @ whole[:64].t()
    """,
    "linalg": """
        torch.linalg.eigh(square)[0]; torch.linalg.svd(square)[1]; torch.linalg.det(square * 0.6)
        torch.linalg.pinv(square); torch.linalg.matrix_exp(square); torch.linalg.lstsq(square, square).solution
        torch.linalg.solve_triangular(square, square, upper=True); torch.linalg.matrix_power(square, 3)
        torch.linalg.inv(flat[: r * 9].view(r, 3, 3)); torch.linalg.det(flat[: r * 9].view(r, 3, 3))
        torch.cholesky_solve(square, square.tril()); torch.cdist(x[:64], y[:64], p=1); torch.fft.fft2(image).real
        torch.fft.irfft(torch.fft.rfft(x)); torch.stft(flat, c // 4, return_complex=True).abs()
        q = torch.complex(y, y) => q * q; q = torch.complex(y, y) => q.abs(); q = torch.complex(y, y) => q.exp()
        q = torch.complex(y, y) => q @ q.mH
    """,
    "convolution": """
        m = nn.Conv2d(k, k, 3, 2, 1) => m(image); m = nn.Conv2d(k, k, 3, padding=2, dilation=2) => m(image)
        m = nn.Conv2d(k, k, 3, padding=1, groups=4) => m(image); m = nn.Conv2d(3, 64, 7, 2, 3) => m(image[:, :3])
        m = nn.Conv2d(k, k, 7, padding=3, groups=k) => m(image); m = nn.Conv2d(k, 64, 4, 4) => m(image)
        m = nn.Conv2d(k, k, 1, 2) => m(image); m = nn.Conv3d(1, 8, 3) => m(image[:, None])
        m = nn.ConvTranspose2d(k, k, 2, 2) => m(image); m = nn.ConvTranspose1d(k, k, 4, 2) => m(image.flatten(2))
        m = nn.Conv1d(k, k, 3, dilation=4) => m(image.flatten(2))
        m = nn.Conv1d(k, k, 4, groups=k) => m(image.flatten(2)); m = nn.Conv2d(k, k, (1, 7)) => m(image)
        m = nn.Conv2d(k, 1, 3) => m(image); m = nn.Conv2d(k * 16, 256, 3, padding=1) => m(F.pixel_unshuffle(image, 4))
        m = nn.Conv2d(k, k, 3, padding=1).double() => m(image.double())
        m = nn.Conv2d(k, k, 3, padding=1) => m(image[:1])
        m = nn.Conv2d(k, k, 3, padding=1) => m(image.contiguous(memory_format=torch.channels_last))
    """,
    "normalisation": """
        m = nn.InstanceNorm2d(k) => m(image); m = nn.BatchNorm2d(k).eval() => m(image)
        m = nn.LocalResponseNorm(3) => m(image); m = nn.LayerNorm(k) => m(image.permute(0, 2, 3, 1))
        m = nn.utils.parametrizations.weight_norm(nn.Linear(c, c)) => m(x)
        m = nn.utils.spectral_norm(nn.Linear(c, c)) => m(x)
    """,
    "pooling": """
        F.max_pool2d(image, 3, 2, 1); F.avg_pool2d(image, 3, 1, 1); F.max_pool1d(image.flatten(2), 2)
        F.avg_pool1d(image.flatten(2), 4); F.max_pool3d(image[:, None], 2); F.adaptive_avg_pool2d(image, 7)
        F.adaptive_max_pool2d(image, 1); F.adaptive_max_pool2d(image, 3); F.lp_pool2d(image, 2, 2)
        F.max_unpool2d(*F.max_pool2d(image, 2, return_indices=True), 2)
        F.interpolate(image, scale_factor=2, mode="bicubic")
        F.interpolate(image, scale_factor=0.5, mode="bilinear", antialias=True)
        F.interpolate(image, scale_factor=0.5, mode="area")
        F.interpolate(image.flatten(2), scale_factor=2, mode="linear")
        F.fold(F.unfold(image, 2, stride=2), image.shape[2:], 2, stride=2)
        t = torch.eye(2, 3).repeat(len(image), 1, 1) => F.affine_grid(t, image.shape); F.dropout2d(image)
        F.alpha_dropout(x, training=True)
    """,
    "sequences": """
        m = nn.RNN(w, w) => m(sequence)[0]; m = nn.LSTM(w, w, 2, bidirectional=True) => m(sequence)[0]
        m = nn.GRUCell(w, w) => m(sequence[0])
        m = nn.LSTM(w, w) => m(nn.utils.rnn.pack_sequence([sequence[:, 0], sequence[1:, 1]]))[0].data
        m = nn.TransformerEncoderLayer(w, 4, 4 * w) => m(sequence)
        m = nn.TransformerEncoderLayer(w, 4, 4 * w, batch_first=True).eval() => m(sequence)
        m = nn.TransformerDecoderLayer(w, 4, 4 * w) => m(sequence, sequence)
        q, u = sequence[None], sequence[0] @ sequence[0].T > 0 => F.scaled_dot_product_attention(q, q, q, u)
        F.scaled_dot_product_attention(sequence, sequence, sequence, dropout_p=0.1)
        m = nn.LSTM(w, w) => m(sequence[:, :1])[0]
    """,
    "random": """
        z.exponential_(); torch.poisson(share) * 0; torch.normal(y, share); torch.multinomial(share, 8)
        torch.multinomial(share, 8, True); z.bernoulli_(0.3); nn.init.trunc_normal_(z); nn.init.orthogonal_(z)
        torch.randn(r, c, dtype=torch.float64); D.Gamma(p, p).rsample() * 0; D.Beta(p, p).log_prob(share * 0.9)
        D.Bernoulli(logits=x).entropy(); D.Dirichlet(p).rsample() * 0; z.random_(5); torch.randperm(r * c)
        torch.arange(r * c); torch.linspace(0, 1, r * c); torch.tril_indices(r, r)
    """,
    "optimizers": """
        o = optim.Adamax(weights) => o.step(); o = optim.Adam(weights, amsgrad=True) => o.step()
        o = optim.ASGD(weights) => o.step(); o = optim.Rprop(weights) => o.step()
        nn.utils.clip_grad_value_(weights, 1.0); nn.utils.parameters_to_vector(weights); z.lerp_(y, 0.1)
        z.add_(y, alpha=0.1)
    """,
    "transforms": """
        m = nn.Linear(c, c) => torch.vmap(lambda a: m(a).tanh())(x); torch.vmap(torch.dot)(x, y)
        torch.func.jacrev(lambda a: (y @ a).tanh())(v); torch.func.jacfwd(lambda a: (y @ a).tanh())(v)
        torch.func.hessian(lambda a: (y @ a).tanh().sum())(v)
        torch.vmap(torch.func.grad(lambda a, b: (a @ b).tanh()), (None, 0))(v, y)
        torch.func.jvp(lambda a: (a * y).tanh(), (x,), (y,))[1]
    """,
}
