"""The functions of `nn.functional`, for the harness that checks ops against PyTorch and finite differences."""

from dataclasses import replace
from functools import partial

from ops.harness import Fixed, X, call, case

import mutagrad
from mutagrad.core.xp import TENSORS

COMPLEX = ["complex64", "complex128"]
INNER = [*COMPLEX, "bool", "uint8", "int8", "int16", "int32", "int64", "grad_fn", "strict"]
UNBATCHED = dict.fromkeys(["aliasing", "grad_fn"], "a lone sample is pooled as a batch of one")
NO_CHANNELS = {"empty": "PyTorch has no consistent answer for kernels of size 0"}
NO_MEAN = {"empty": "the mean of nothing has no derivatives"}
NO_DIMS = {"0-d": "PyTorch trips over a missing dimension before it checks"}
WRAPPED = {"grad_fn": "PyTorch assembles it from slices", "empty": "it is refused, as for the other modes"}
PADDED = NO_DIMS | {"finite_differences": "the padding row is read, but gets no gradient"}
COMPOSED = {"aliasing": "PyTorch reshapes only a contiguous input, so only that gives a view"}


def F(name, *args, **keywords):
    return replace(call(f"nn.functional.{name}", *args, **keywords), with_out=None)  # `out=` is undocumented there


def normal(torch, x):
    """The standard normal distribution function, and its density."""
    if torch is mutagrad:
        return TENSORS.normal_cdf(x), TENSORS.normal_pdf(x)
    return torch.special.ndtr(x), (-x * x / 2).exp() * (2 * torch.pi) ** -0.5


def writing(name, *args, **keywords):
    """An activation that also takes `inplace=True`."""
    return replace(F(name, *args, **keywords), in_place=F(name, *args, inplace=True, **keywords).function)


def seeded(name, x, **keywords):
    def run(torch, x, **more):
        torch.manual_seed(3)
        return getattr(torch.nn.functional, name)(x, **keywords, **more)

    but = {"strides": "a product with a broadcast mask may be laid out differently"}
    return case(f"{name}{x.shape}{keywords}", run, x, in_place=partial(run, inplace=True), but=but)


WIDE = X(3, 4, domain=(-7, 7))
ACTIVATIONS = [
    writing("relu", X(3, 4)),
    writing("relu6", WIDE),
    writing("threshold", X(3, 4), 0.5, 2),
    writing("hardtanh", X(3, 4), 0, 1),
    writing("leaky_relu", X(3, 4), 0.2),
    writing("elu", X(3, 4), 1.5),
    writing("selu", X(3, 4)),
    writing("celu", X(3, 4), 0.7),
    writing("silu", WIDE, but=dict.fromkeys(COMPLEX, "PyTorch has no gradient, or an unconjugated one in place")),
    writing("mish", WIDE),
    writing("hardsigmoid", WIDE, slack=100),  # PyTorch rounds 1/6 to single precision
    writing("hardswish", WIDE),
    F("leaky_relu", X(3, 4), -0.5),
    F("gelu", WIDE),
    case("gelu's two factors", normal, WIDE, but=dict.fromkeys(INNER, "only rules use them, on floats")),
    F("gelu", WIDE, approximate="tanh"),
    F("softplus", WIDE, beta=2, threshold=5),
    F("softsign", X(3, 4)),
    F("logsigmoid", WIDE, but={"strides": "it keeps the layout, as other pointwise ops do"}),
    F("prelu", X(2, 3, 4), X(3)),
    F("prelu", X(4), X(1)),
    F("glu", X(3, 4)),
    F("glu", X(4, 3), 0),
    F("softmax", X(3, 4), 1),
    F("log_softmax", X(3, 4)),
]

DENSE = [
    F("linear", X(2, 3), X(4, 3), X(4)),
    F("linear", X(2, 3), X(4, 3)),
    F("linear", X(2, 5, 3), X(4, 3), X(4), but=COMPOSED),
    F("linear", X(3), X(4, 3), X(4), but=COMPOSED),
    F("embedding", Fixed([[0, 2], [2, 1]]), X(4, 3)),
    case(
        "embedding_bag",
        lambda torch, index, weight, starts, shares: torch.nn.functional.embedding_bag(
            index, weight, starts, mode="sum", per_sample_weights=shares
        ),
        *(Fixed([0, 2, 2, 1]), X(4, 3), Fixed([0, 1, 1]), X(4)),
        but={"strict": "it saves bounds of its own in place of the offsets"},
    ),
    F("embedding", Fixed([0, 4, 4, 1], "int32"), X(5, 3), padding_idx=-1, but=PADDED),
    F("one_hot", Fixed([[0, 2], [3, 1]])),
    F("one_hot", Fixed([0, 2]), 5),
    F("normalize", X(3, 4, domain=(1, 2))),
    F("normalize", X(3, 4, domain=(1, 2)), p=1, dim=0),
    seeded("dropout", X(4, 5), p=0.3),
    seeded("dropout", X(4, 5), p=1.0),
    seeded("dropout", X(4, 5), training=False),
    seeded("dropout1d", X(3, 4, 2)),
    seeded("dropout2d", X(3, 4, 2, 2)),
    seeded("dropout3d", X(3, 4, 2, 1, 2)),
]

CONVOLUTIONS = [
    F("conv1d", X(2, 3, 7), X(4, 3, 3), X(4), stride=2, padding=1),
    F("conv1d", X(3, 7), X(4, 3, 2), padding="same", dilation=3, but=NO_CHANNELS),
    F("conv2d", X(2, 3, 5, 6), X(4, 3, 3, 2), X(4), but=NO_CHANNELS),
    F("conv2d", X(3, 4, 7, 6), X(6, 2, 2, 3), None, (2, 1), (1, 2), (1, 2), 2, but=NO_CHANNELS),
    F("conv2d", X(2, 3, 5, 6), X(4, 3, 3, 5), X(4), padding="same"),
    F("conv2d", X(3, 5, 6), X(4, 3, 3, 2), padding="valid", but=NO_CHANNELS),
    F("conv3d", X(1, 2, 4, 3, 5), X(3, 2, 2, 2, 3), X(3), padding=(0, 1, 1), stride=(1, 2, 1)),
    F("pad", X(2, 3, 4), (1, 2, -1, 1), value=2),
    *[
        F("pad", X(*shape), amounts, mode, but=WRAPPED if mode == "circular" else {})
        for mode in ("reflect", "replicate", "circular")
        for shape, amounts in [((2, 4), (3, 1)), ((2, 1, 3, 4), (2, -1, 0, 2)), ((2, 3, 3, 3), (1, 0, 1, 2, 0, 1))]
    ],
]

POOLING = [
    F("max_pool1d", X(2, 3, 7), 3, 2, 1, return_indices=True),
    F("max_pool2d", X(2, 3, 6, 7), 2),
    F("max_pool3d", X(2, 3, 4, 3, grad=False), 2, 1, 1),
    F("max_pool2d", X(2, 3, 7, 6), (3, 2), (2, 1), 1, (1, 2), ceil_mode=True, return_indices=True),
    F("max_pool2d", X(3, 5, 4), 2, 1, return_indices=True, but=UNBATCHED),
    F("max_pool3d", X(1, 2, 4, 5, 3), 2, ceil_mode=True, return_indices=True),
    F("avg_pool1d", X(3, 7), 3, 2, 1, count_include_pad=False),
    F("avg_pool2d", X(2, 3, 6, 7), 2, but=NO_DIMS),
    F("avg_pool2d", X(2, 3, 6, 7), 3, 2, 1, ceil_mode=True, but=NO_DIMS),
    F("avg_pool2d", X(3, 6, 7), (3, 2), divisor_override=5, but=UNBATCHED | NO_DIMS),
    F("avg_pool3d", X(1, 2, 4, 5, 3), 2, 1, 1, count_include_pad=False),
    F("adaptive_max_pool1d", X(2, 3, 7), 3, return_indices=True),
    F("adaptive_max_pool2d", X(2, 3, 5, 4), (3, None), return_indices=True),
    F("adaptive_max_pool3d", X(1, 2, 4, 5, 3), (2, 3, 4)),
    F("adaptive_avg_pool1d", X(2, 3, 7), 4),
    F("adaptive_avg_pool2d", X(2, 3, 4, 6), (2, 3)),
    F("adaptive_avg_pool2d", X(2, 3, 5, 4), (3, 7)),
    F("adaptive_avg_pool2d", X(2, 3, 5, 4), 1, but=NO_DIMS | dict.fromkeys(COMPLEX, "refused")),
    F("adaptive_avg_pool3d", X(1, 2, 4, 5, 3), (3, None, 2)),
]

PROBABILITIES = X(3, 4, domain=(0.1, 0.9))
LABELS, SEQUENCES, IMAGE_LABELS = Fixed([1, 3, 0]), Fixed([[1, 0], [3, 2], [0, 1]]), Fixed([[[1, 0]], [[2, 1]]])
SOFT = NO_MEAN | {"grad_fn": "it is composed in another order"}


def weight(*shape):
    return X(*shape, domain=(0.5, 2), grad=False)


LOSSES = [
    entry
    for how in ({}, {"reduction": "sum"}, {"reduction": "none"})
    for entry in [
        F("mse_loss", X(3, 4), X(3, 4), **how),
        F("l1_loss", X(3, 4), X(3, 4), **how),
        F("smooth_l1_loss", X(3, 4), X(3, 4), beta=1.5, **how),
        F("huber_loss", X(3, 4), X(3, 4), delta=1.5, **how),
        F("binary_cross_entropy", PROBABILITIES, PROBABILITIES, weight(4), **how),
        F("binary_cross_entropy_with_logits", WIDE, PROBABILITIES, weight(3, 1), pos_weight=weight(4), **how),
        F("nll_loss", X(3, 4), LABELS, weight(4), ignore_index=3, **how),
        F("cross_entropy", X(3, 4), LABELS, **how),
        F("cross_entropy", X(3, 4, 2), SEQUENCES, weight(4), ignore_index=0, label_smoothing=0.2, but=NO_MEAN, **how),
        F("cross_entropy", X(3, 4), PROBABILITIES, weight(4), label_smoothing=0.1, but=SOFT, **how),
    ]
] + [
    F("mse_loss", X(3, 4), X(3, 4), weight=weight(3, 4), but=NO_MEAN),
    F("l1_loss", X(3, 4), X(3, 4), weight=weight(3, 4), but=NO_MEAN),
    F("huber_loss", X(3, 4), X(3, 4), weight=weight(3, 4), but=NO_MEAN),
    F("mse_loss", X(3, 4), X(3, 4), size_average=False),
    F("binary_cross_entropy", PROBABILITIES, PROBABILITIES),
    F("binary_cross_entropy_with_logits", WIDE, PROBABILITIES),
    F("kl_div", X(3, 4), PROBABILITIES, reduction="batchmean", but=NO_MEAN),
    F("kl_div", X(3, 4), X(3, 4), reduction="none", log_target=True),
    F("nll_loss", X(2, 3, 1, 2), IMAGE_LABELS),
    F("cross_entropy", X(4), Fixed(2)),
    F("cross_entropy", X(3, 4), Fixed([-100, 2, 0]), label_smoothing=0.3, but=NO_MEAN),
    F("cross_entropy", X(3, 4), Fixed([-100] * 3)),
]

CASES = ACTIVATIONS + DENSE + CONVOLUTIONS + POOLING + LOSSES
