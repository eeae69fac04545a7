import itertools

import pytest
import torch as pytorch
from nn.catalogue_vision import CASES
from nn.test_functional import evaluate
from nn.test_layers import IMAGE, observe
from ops.harness import trials
from ops.judging import assert_all_close, gradients, on_both

import mutagrad
from mutagrad.autograd import gradcheck, gradgradcheck

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(("check", "entry"), trials(CASES))
def test_op(check, entry):
    check(entry)


ON_IMAGES = """
    LayerNorm(5) LayerNorm([6,5],bias=False) LayerNorm(5,elementwise_affine=False) RMSNorm(5) GroupNorm(2,4)
    BatchNorm2d(4) BatchNorm2d(4).eval() InstanceNorm2d(4) InstanceNorm3d(2,affine=True) LocalResponseNorm(3,0.5)
    ConvTranspose2d(4,6,3,2,1,1,2) ConvTranspose3d(2,3,2,bias=False,dilation=2) Upsample(scale_factor=2)
    Upsample((3,4),mode='area') UpsamplingNearest2d(3) UpsamplingBilinear2d(scale_factor=(2,1.5)) Unfold(2,stride=2)
    PixelShuffle(2) PixelUnshuffle(1) ChannelShuffle(2) ZeroPad1d(1) ZeroPad2d((1,0,2,-1)) ZeroPad3d(1)
    ConstantPad1d(1,2.5) ConstantPad2d(1,3) ConstantPad3d(1,-1) ReflectionPad2d(2) ReflectionPad3d(1)
    ReplicationPad2d(2) ReplicationPad3d(1) CircularPad2d(2) CircularPad3d(1) LPPool2d(2,2) LPPool3d(4,2,1)
    AlphaDropout(0.2) FeatureAlphaDropout() RReLU() RReLU(0.1,0.5,True).eval() Softmin(1) Softmax2d() Tanhshrink()
    Softshrink(0.2) Hardshrink()
"""
ON_LINES = """
    BatchNorm1d(4) InstanceNorm1d(4) ConvTranspose1d(4,2,3) ReflectionPad1d(2) ReplicationPad1d((1,2)) CircularPad1d(3)
    LPPool1d(2,3) LPPool1d(inf,2) Fold((2,8),2)
"""
PAIR, SIGNS = "randn(3, 4), randn(3, 4)", "tensor([1, -1, -1])"
LAYERS = [
    *[(layer, IMAGE) for layer in ON_IMAGES.split()],
    *[(layer, "randn(2, 4, 7)") for layer in ON_LINES.split()],
    ("BatchNorm3d(2)", "randn(2, 2, 2, 3, 2)"),
    ("MaxUnpool2d(2)", f"nn.functional.max_pool2d_with_indices({IMAGE}[..., :4], 2)"),
    ("CosineSimilarity(0)", PAIR),
    ("PairwiseDistance(1)", PAIR),
    ("SoftMarginLoss()", f"randn(3), {SIGNS}"),
    ("HingeEmbeddingLoss(2.0)", f"randn(3), {SIGNS}"),
    ("MarginRankingLoss(0.5)", f"randn(3), randn(3), {SIGNS}"),
    ("CosineEmbeddingLoss(reduction='none')", f"{PAIR}, {SIGNS}"),
    ("TripletMarginLoss(2.0, 1)", f"{PAIR}, randn(3, 4)"),
    ("TripletMarginWithDistanceLoss(swap=True)", f"{PAIR}, randn(3, 4)"),
    ("TripletMarginWithDistanceLoss(distance_function=nn.CosineSimilarity())", f"{PAIR}, randn(3, 4)"),
    ("MultiMarginLoss(weight=rand(4))", "randn(2, 4), tensor([0, 3])"),
    ("MultiLabelMarginLoss()", "randn(3), tensor([2, -1, 0])"),
    ("MultiLabelSoftMarginLoss(rand(4))", PAIR),
    ("PoissonNLLLoss(False, eps=0.1)", "rand(3), rand(3)"),
    ("GaussianNLLLoss(eps=0.5)", f"{PAIR}, rand(3, 1)"),
]


@pytest.mark.parametrize(("layer", "arguments"), LAYERS)
def test_a_layer_matches_pytorch(layer, arguments):
    ours, theirs = observe(mutagrad, layer, arguments), observe(pytorch, layer, arguments)
    assert ours[0] == theirs[0]
    assert_all_close(ours[1], theirs[1])


def value_and_gradient(torch, function, *shape):
    torch.manual_seed(0)
    x = torch.rand(shape, dtype=torch.float64, requires_grad=True)
    out = function(x)
    return out, *gradients(torch, [out], [x])


@pytest.mark.parametrize(
    "settings",
    [
        {"mode": "nearest"},
        {"mode": "nearest-exact"},
        {"mode": "lanczos", "antialias": True},
        *[
            {"mode": mode, "align_corners": aligned, "antialias": antialias}
            for mode, aligned, antialias in itertools.product(["bilinear", "bicubic"], [False, True], [False, True])
        ],
    ],
    ids=str,
)
def test_resizing_between_many_sizes(settings):
    targets = [{"size": (n, 2 * n + 1)} for n in (1, 2, 7, 14, 23)] + [{"scale_factor": f} for f in (0.4, 0.5, 1.7, 3)]
    for shape, target in itertools.product([(4, 5), (14, 9), (26, 6)], targets):

        def run(torch, shape=shape, options=settings | target):
            return value_and_gradient(torch, lambda x: torch.nn.functional.interpolate(x, **options), 1, 2, *shape)

        assert_all_close(*on_both(run))


@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic"])
def test_an_image_of_bytes_is_resized_to_within_rounding(mode):
    def run(torch):
        torch.manual_seed(0)
        image = torch.randint(256, (1, 3, 9, 8), dtype=torch.uint8)
        return torch.nn.functional.interpolate(image, (5, 13), mode=mode).int().numpy()

    ours, theirs = on_both(run)
    assert abs(ours - theirs).max() <= (mode != "nearest")


@pytest.mark.parametrize(
    "source",
    [
        "nn.ConvTranspose2d(2, 1, 3, 2, 1).double()(x, output_size=(6, 7))",
        "nn.functional.gumbel_softmax(x, 0.5)",
        "nn.functional.conv_transpose2d(x[:0, :, :0], x) + x.sum()",
        "nn.functional.conv_transpose2d(x[:0, :, :1], x[:, :, :2], padding=1)",
        "nn.functional.nll_loss(x[0, 0, :, :0], full([3], -100), x.new_ones(0), reduction='none')",
        "nn.functional.cross_entropy(x[:, :0], full([2, 3, 4], -100), reduction='sum')",
        "nn.functional.cross_entropy(x[0, 0, :, :0], full([3], -100), label_smoothing=0.1)",
        "nn.functional.cross_entropy(x[:, :0], x[:, :0], label_smoothing=0.1)",
        "nn.functional.cross_entropy(x[0, 0], tensor([3, 1, 0]), x.new_ones(4).cumsum(0), None, 1, label_smoothing=.2)",
        "nn.functional.gumbel_softmax(x, hard=True, dim=1)",
        "nn.functional.grid_sample(x, nn.functional.affine_grid(x[:, 0, :2, :3], x.shape))",
        "max_pool2d(conv2d(x, x[..., :2, :2]), 2)",
        "dropout(layer_norm(x, [4]), 0.5, True)",
        "batch_norm(x, x[0, :, 0, 0], None, None, None, True, 0.1, 1e-3, False)",
        "instance_norm(group_norm(x, 1), None, x[0, :, 0, 0], None, None, True, 0.1, 1e-3, False)",
        "constant_pad_nd(x.hardshrink(), (1, 2), 3)",
    ],
)
def test_an_expression_matches_pytorch(source):
    def run(torch):
        return value_and_gradient(torch, lambda x: eval(source, vars(torch) | {"x": x}), 2, 2, 3, 4)

    assert_all_close(*on_both(run))


@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
@pytest.mark.parametrize(
    ("labels", "durations", "lengths", "blank"),
    [
        ([[1, 1, 2], [3, 2, 0], [0, 0, 0]], [6, 4, 5], [3, 2, 0], 0),
        ([0, 1, 1, 2, 0], (6, 0, 3), (3, 0, 2), 3),
        ([[1, 1, 1], [1, 2, 3], [2, 2, 2]], [4, 3, 5], [3, 3, 3], 0),  # the first cannot be spelt in time
    ],
)
def test_ctc_loss_of_logits(labels, durations, lengths, blank, reduction):
    def run(torch):
        loss = torch.nn.CTCLoss(blank, reduction, zero_infinity=True)
        return value_and_gradient(
            torch, lambda x: loss(x.log_softmax(2), torch.tensor(labels), durations, lengths), 6, 3, 4
        )

    assert_all_close(*on_both(run))


def test_ctc_loss_has_true_derivatives_without_a_softmax():
    def loss(x, labels=(1, 2, 2)):
        return mutagrad.nn.functional.ctc_loss(x, mutagrad.tensor(labels), [5], [len(labels)])

    mutagrad.manual_seed(0)
    x = mutagrad.randn(5, 3, dtype=mutagrad.float64, requires_grad=True)
    assert gradcheck(loss, [x])
    assert gradgradcheck(loss, [x])
    assert loss(x, (1, 1, 1, 1)).item() == mutagrad.inf


def test_the_gradient_of_a_wide_border_is_rounded_to_half_precision_once():
    x = mutagrad.zeros(1, 2, dtype=mutagrad.float16, requires_grad=True)
    mutagrad.nn.functional.pad(x, (2999, 0), "replicate").sum().backward()
    assert x.grad.tolist() == [[3000, 1]]


def test_a_window_wholly_in_the_padding_sends_no_gradient():
    x = mutagrad.ones(1, 2, 2, 5, requires_grad=True)
    pooled = mutagrad.nn.functional.max_pool2d(x, 2, 1, 1, (3, 1))
    pooled.backward(mutagrad.ones_like(pooled))
    assert (pooled == -mutagrad.inf).all()
    assert not x.grad.any()


@pytest.mark.parametrize("size", [3, 3000])
@pytest.mark.parametrize("wrong", [-1e-3, 1.001, mutagrad.nan, mutagrad.inf])
@pytest.mark.parametrize("name", ["input", "target"])
def test_binary_cross_entropy_takes_only_probabilities(name, wrong, size):
    operands = {role: mutagrad.linspace(0, 1, size) for role in ("input", "target")}
    assert mutagrad.nn.functional.binary_cross_entropy(**operands).isfinite()
    operands[name][-2] = wrong
    with pytest.raises(RuntimeError, match=f"all elements of {name} should be between 0 and 1"):
        mutagrad.nn.functional.binary_cross_entropy(**operands)


@pytest.mark.parametrize("name", ["mse_loss", "huber_loss", "binary_cross_entropy", "binary_cross_entropy_with_logits"])
def test_the_gradient_of_a_long_mean_is_rounded_to_half_precision_once(name):
    mutagrad.manual_seed(0)
    x, target = (mutagrad.rand(2, 30011) * 0.9 + 0.05).half()
    half, single = (x.to(dtype, copy=True).requires_grad_() for dtype in (mutagrad.float16, mutagrad.float32))
    for each in half, single:
        getattr(mutagrad.nn.functional, name)(each, target.to(each.dtype)).backward()
    assert half.grad.equal(single.grad.half())


REFUSED = [
    ("F.layer_norm(ones(2, 3), [2])", RuntimeError, r"expected input with shape \[\*, 2\]"),
    ("F.layer_norm(ones(2, 3), [3], ones(2))", RuntimeError, "weight to be of same shape as normalized_shape"),
    ("nn.LayerNorm(3)(ones(2, 3).double())", RuntimeError, "mixed dtype"),
    ("nn.BatchNorm1d(3)(ones(1, 3))", ValueError, "Expected more than 1 value per channel when training"),
    ("nn.BatchNorm1d(3)(ones(2, 4))", RuntimeError, "running_mean should contain 4 elements not 3"),
    ("nn.BatchNorm2d(3)(ones(2, 3))", ValueError, r"expected 4D input \(got 2D input\)"),
    ("F.batch_norm(ones(2, 3), None, None)", RuntimeError, "must be defined in evaluation mode"),
    ("nn.InstanceNorm1d(3)(ones(2, 3, 1))", ValueError, "Expected more than 1 spatial element"),
    ("nn.GroupNorm(2, 3)", ValueError, "must be divisible by num_groups"),
    ("nn.ConvTranspose1d(2, 1, 3)(ones(3, 4))", RuntimeError, "to have 2 channels, but got 3 channels"),
    ("nn.ConvTranspose1d(2, 1, 3, 2, 0, 2)(ones(2, 4))", RuntimeError, "output padding must be smaller"),
    ("nn.ConvTranspose1d(2, 1, 3, 2)(ones(2, 4), [11])", ValueError, r"valid sizes range from \[9\] to \[10\]"),
    ("F.interpolate(ones(1, 1, 2))", ValueError, "either size or scale_factor should be defined"),
    ("F.interpolate(ones(1, 1, 2), (2, 2))", ValueError, "same number of spatial dimensions"),
    ("F.interpolate(ones(1, 1, 2), 3, align_corners=True)", ValueError, "align_corners option can only be set"),
    ("F.interpolate(ones(1, 1, 2), 3, mode='bilinear')", NotImplementedError, "bilinear mode needs 4D input"),
    ("F.interpolate(ones(1, 1, 2), 3, antialias=True)", ValueError, "Anti-alias option is restricted"),
    ("F.interpolate(ones(1, 1, 2), scale_factor=0.1)", RuntimeError, "sizes should be greater than 0"),
    ("F.grid_sample(ones(1, 1, 2, 2), ones(1, 2, 2, 3))", RuntimeError, "grid to have size 2 in last dimension"),
    ("F.affine_grid(ones(1, 3, 3), (1, 1, 2, 2))", ValueError, "Expected a batch of 2D affine matrices"),
    ("F.fold(ones(4, 5), 3, 2)", RuntimeError, "calculated number of sliding blocks"),
    ("F.pixel_shuffle(ones(3, 2, 2), 2)", RuntimeError, "divisible by the square of upscale_factor"),
    ("F.max_unpool1d(ones(1, 1), tensor([[2]]), 2)", RuntimeError, "Found an invalid max index"),
    ("F.multi_margin_loss(ones(1, 2), tensor([2]))", RuntimeError, "target out of range"),
    ("F.gaussian_nll_loss(ones(2), ones(2), -ones(2))", ValueError, "var has negative entry"),
    ("F.ctc_loss(ones(2, 1, 3), tensor([[1]]), [3], [1])", RuntimeError, "input_lengths to have value at most 2"),
]


@pytest.mark.parametrize(("source", "error", "phrase"), REFUSED)
def test_bad_input_raises_pytorchs_error(torch, source, error, phrase):
    with pytest.raises(error, match=phrase):
        evaluate(torch, source)
