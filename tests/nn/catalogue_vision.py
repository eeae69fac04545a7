"""Transposed convolution, resizing, sampling and rearranging, and the rarer activations, poolings and losses."""

from dataclasses import replace

from nn.catalogue import F, seeded
from ops.harness import Fixed, X, case

OTHER_NODE = {"grad_fn": "one op serves all modes"}
COMPOSED = dict.fromkeys(["grad_fn", "strict", "aliasing", "strides"], "it is composed of other ops than PyTorch's")
DEGENERATE = dict.fromkeys(["0-d", "broadcasting", "empty"], "PyTorch checks such shapes only in part")
NOT_FLOAT = dict.fromkeys(
    ["bool", "uint8", "int8", "int16", "int32", "int64", "complex64", "complex128"], "it is meant for real numbers"
)
COPIED = DEGENERATE | {"strict": "an output padding beyond the stride makes it save a padded copy"}
SIGNS, IMAGE = Fixed([1, -1, -1]), X(2, 3, 4, 5)


def composed(name, *args, but=(), **keywords):
    return F(name, *args, **keywords, but=COMPOSED | DEGENERATE | NOT_FLOAT | dict(but))


def resized(x, **keywords):
    return F("interpolate", x, **keywords, but=OTHER_NODE | {"uint8": "PyTorch blends bytes in fixed point"})


def sampled(x, grid, mode, padding_mode, align_corners):
    coarse = {"float16": "PyTorch rounds the coordinates to float16"}
    return composed("grid_sample", x, grid, mode, padding_mode, align_corners, but=coarse)


def drawn(name, **keywords):
    return replace(seeded(name, X(2, 3, 4), **keywords), but=COMPOSED | NOT_FLOAT)


CASES = [
    F("conv_transpose1d", X(2, 4, 3), X(4, 3, 2), X(6), 2, 1, 1, 2, but=DEGENERATE),
    F("conv_transpose2d", X(2, 3, 3, 2), X(3, 2, 3, 2), X(2), (2, 1), (1, 0), (1, 2), dilation=(1, 3), but=COPIED),
    F("conv_transpose3d", X(2, 2, 2, 3), X(2, 1, 2, 1, 2), stride=2, but=DEGENERATE),
    resized(IMAGE, scale_factor=2),
    resized(X(2, 3, 7), scale_factor=0.6, mode="nearest-exact"),
    resized(X(2, 3, 4), scale_factor=1.7, mode="linear"),
    resized(IMAGE, size=(7, 3), mode="bilinear", align_corners=True),
    resized(IMAGE, scale_factor=(1.6, 0.7), mode="bicubic", recompute_scale_factor=True),
    resized(X(1, 2, 2, 3, 2), size=3, mode="trilinear"),
    sampled(IMAGE, X(2, 3, 2, 2), "bilinear", "zeros", False),
    sampled(IMAGE, X(2, 3, 2, 2), "bicubic", "reflection", False),
    sampled(IMAGE, X(2, 3, 2, 2), "nearest", "reflection", True),
    sampled(IMAGE, X(2, 3, 2, 2), "bilinear", "reflection", False),
    sampled(X(1, 2, 2, 3, 4), X(1, 2, 2, 2, 3), "bilinear", "border", True),
    composed("affine_grid", X(2, 2, 3), (2, 1, 3, 4), False),
    composed("affine_grid", X(1, 3, 4), (1, 1, 2, 1, 3), True),
    F("unfold", IMAGE, (2, 3), (2, 1), 1, (1, 2), but=DEGENERATE),
    F("fold", X(2, 8, 6), (3, 4), 2),
    composed("pixel_shuffle", X(2, 8, 2, 3), 2),
    composed("pixel_unshuffle", X(2, 4, 6), 2),
    composed("channel_shuffle", X(2, 6, 2), 3),
    composed("lp_pool2d", IMAGE, 2, (2, 3), ceil_mode=True),
    composed("max_unpool1d", X(1, 2, 2), Fixed([[[0, 3], [1, 2]]]), 2, output_size=(5,)),
    F("hardshrink", X(3, 4)),
    F("softshrink", X(3, 4), 0.8),
    F("tanhshrink", X(3, 4)),
    F("softmin", X(3, 4), 1),
    drawn("rrelu", training=True),
    drawn("alpha_dropout", training=True, p=0.3),
    drawn("feature_alpha_dropout", training=True),
    composed("cosine_similarity", X(3, 4), X(1, 4)),
    composed("pairwise_distance", X(3, 4), X(3, 4), 3, keepdim=True),
    composed("pdist", X(5, 3), but={"expanded": "a distance of 0 has no second derivative"}),
    composed("pdist", X(4, 3), 1.5, but={"expanded": "a distance of 0 has no second derivative"}),
    composed("soft_margin_loss", X(3), SIGNS),
    composed("margin_ranking_loss", X(3), X(3), SIGNS, 0.5, reduction="none"),
    composed("hinge_embedding_loss", X(3), SIGNS, reduction="sum"),
    composed("cosine_embedding_loss", X(3, 4), X(3, 4), SIGNS, -0.5),
    composed("triplet_margin_loss", X(3, 4), X(3, 4), X(3, 4), swap=True),
    composed("multi_margin_loss", X(3, 4), Fixed([0, 3, 1]), 2, 0.5, X(4, grad=False)),
    composed("multilabel_margin_loss", X(2, 4), Fixed([[3, 0, -1, 1], [2, 2, 1, -1]]), reduction="none"),
    composed("multilabel_soft_margin_loss", X(3, 4), X(3, 4, domain=(0, 1)), X(4)),
    composed("poisson_nll_loss", X(6), X(6, domain=(0.1, 4)), full=True),
    composed("gaussian_nll_loss", X(3, 4), X(3, 4), X(3, domain=(0.5, 2)), True),
    case(
        "ctc_loss",
        lambda torch, x, y: torch.nn.functional.ctc_loss(x.log_softmax(2), y, [4, 3], [2, 1]),
        X(4, 2, 3),
        Fixed([[1, 1], [2, 1]]),
        but=COMPOSED | DEGENERATE | NOT_FLOAT,
    ),
    composed("linear_cross_entropy", X(3, 4), X(5, 4), Fixed([0, 4, 1]), linear_bias=X(5)),
]
