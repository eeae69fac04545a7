import numpy as np
import pytest
from nn.catalogue import CASES
from ops.harness import trials
from ops.judging import assert_all_close, on_both

import mutagrad
from mutagrad.autograd import gradcheck, gradgradcheck


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("check", "entry"), trials(CASES))
def test_op(check, entry):
    check(entry)


# Each of these is refused by both libraries, with this type of error and this phrase.
REFUSED = [
    ("F.linear(ones(2, 3), ones(4, 5), ones(4))", RuntimeError, r"shapes cannot be multiplied \(2x3 and 5x4\)"),
    ("F.linear(ones(2, 3).double(), ones(4, 3), ones(4))", RuntimeError, "must have the same dtype"),
    ("F.linear([1.0], ones(4, 1))", TypeError, "must be Tensor, not list"),
    ("F.conv2d(ones(1, 2, 5, 5), ones(4, 3, 3, 3))", RuntimeError, "to have 3 channels, but got 2 channels instead"),
    ("F.conv2d(ones(1, 3, 2, 5), ones(4, 3, 3, 3))", RuntimeError, "Kernel size can't be greater than actual input"),
    ("F.conv2d(ones(5, 5), ones(4, 3, 3, 3))", RuntimeError, r"Expected 3D \(unbatched\) or 4D \(batched\) input"),
    ("F.conv2d(ones(1, 3, 5, 5), ones(4, 3, 3, 3), ones(3))", RuntimeError, "expected bias to be 1-dimensional"),
    ("F.conv2d(ones(1, 3, 5, 5).double(), ones(4, 3, 3, 3), ones(4))", RuntimeError, "should be the same"),
    ("F.conv2d(ones(1, 3, 5, 5), ones(4, 3, 3, 3), stride=0)", RuntimeError, "non-positive stride"),
    ("F.conv2d(ones(1, 3, 5, 5), ones(4, 3, 3, 3), padding=-1)", RuntimeError, "negative padding"),
    ("F.conv2d(ones(1, 3, 5, 5), ones(4, 3, 3, 3), stride=1.5)", TypeError, "stride|invalid combination"),
    ("F.conv2d(ones(1, 3, 5, 5), ones(4, 3, 3, 3), None, 2, 'same')", RuntimeError, "not supported for strided"),
    ("F.conv2d(ones(1, 3, 5, 5), ones(4, 1, 3, 3), groups=3)", RuntimeError, "divisible by 3 at dimension 0"),
    ("F.max_pool2d(ones(1, 1, 2, 2), 3)", RuntimeError, "Output size is too small"),
    ("F.max_pool2d(ones(1, 1, 4, 4), 2, padding=2)", RuntimeError, "pad should be at most half"),
    ("F.max_pool2d(ones(1, 1, 4, 4), 0)", RuntimeError, "should (be greater than|not be) zero"),
    ("F.avg_pool2d(ones(1, 1, 4, 4), 2, divisor_override=0)", RuntimeError, "divisor must be not zero"),
    ("F.adaptive_avg_pool2d(ones(1, 1, 4, 4), -1)", RuntimeError, "must be greater than or equal to 0"),
    ("F.pad(ones(2, 3), (1,))", RuntimeError, "must be divisible by 2"),
    ("F.pad(ones(2, 3), (3, 0), 'reflect')", RuntimeError, "should be less than the corresponding input dimension"),
    ("F.pad(ones(2, 3), (4, 0), 'circular')", RuntimeError, "wrapping around more than once"),
    ("F.pad(ones(2, 3), (-4, 3), 'circular')", RuntimeError, "crops all of|match the broadcast shape"),
    ("F.pad(ones(2, 3), (1, 0), 'reflect', 1)", RuntimeError, "doesn't take in value argument"),
    ("F.pad(ones(2, 3), (-2, -2))", RuntimeError, "must be non-negative"),
    ("F.embedding(tensor([4]), ones(4, 2))", IndexError, "index out of range in self"),
    ("F.embedding(tensor([-1]), ones(4, 2))", IndexError, "index out of range in self"),
    ("F.embedding(ones(1), ones(4, 2))", RuntimeError, "scalar types: Long, Int"),
    ("F.one_hot(tensor([3]), 3)", RuntimeError, "smaller than num_classes"),
    ("F.one_hot(tensor([-1]))", RuntimeError, "must be non-negative"),
    ("F.dropout(ones(2), 1.5)", ValueError, "has to be between 0 and 1"),
    ("F.hardtanh(ones(2).byte(), -1, 2)", RuntimeError, "unsigned type with negative limits"),
    ("F.hardtanh(ones(2).long(), 0, 1e30)", RuntimeError, "without overflow"),
    ("F.elu(2.0)", TypeError, "must be Tensor, not float"),
    ("F.glu(ones(3))", RuntimeError, "Halving dimension must be even"),
    ("F.gelu(ones(3), approximate='fast')", RuntimeError, "either none or tanh"),
    ("F.prelu(ones(2, 3), ones(2))", RuntimeError, "Mismatch of parameter numbers"),
    ("F.cross_entropy(ones(2, 3), tensor([0, 3]))", IndexError, "Target 3 is out of bounds"),
    ("F.cross_entropy(ones(2, 3), tensor([0, -1]))", IndexError, "Target -1 is out of bounds"),
    ("F.cross_entropy(ones(2, 3), tensor([0]))", ValueError, r"batch_size \(2\) to match target batch_size \(1\)"),
    ("F.cross_entropy(ones(2, 3), tensor([[0], [1]]))", RuntimeError, "multi-target not supported"),
    ("F.cross_entropy(ones(2, 3), ones(2))", RuntimeError, "Long"),
    ("F.cross_entropy(ones(2, 3), tensor([0, 1]), ones(2))", RuntimeError, "for all 3 classes or no classes"),
    ("F.nll_loss(ones(2, 3), tensor([0, 1]), ones(3).requires_grad_())", RuntimeError, "not differentiable"),
    ("F.mse_loss(ones(2), ones(2), reduction='max')", ValueError, "not a valid value for reduction"),
    ("F.binary_cross_entropy(ones(2) * 2, ones(2))", RuntimeError, "should be between 0 and 1"),
    ("F.binary_cross_entropy(ones(2, 1), ones(2))", ValueError, "different to the input size"),
    ("F.binary_cross_entropy_with_logits(ones(2, 1), ones(2))", ValueError, "must be the same as input size"),
    ("nn.Conv2d(3, 4, 1, groups=2)", ValueError, "in_channels must be divisible by groups"),
    ("nn.Conv2d(3, 4, 1, padding='full')", ValueError, "Invalid padding string"),
    ("nn.Conv2d(3, 4, 1, padding_mode='edge')", ValueError, "padding_mode must be one of"),
    ("nn.Dropout(-0.1)", ValueError, "has to be between 0 and 1"),
    ("nn.Embedding(3, 4, padding_idx=3)", AssertionError, "must be within num_embeddings"),
    ("nn.init.xavier_normal_(ones(3))", ValueError, "fewer than 2 dimensions"),
    ("nn.init.calculate_gain('gelu')", ValueError, "Unsupported nonlinearity"),
]


def evaluate(torch, source):
    names = {"nn": torch.nn, "F": torch.nn.functional, "tensor": torch.tensor, "ones": torch.ones}
    return eval(source, names)


@pytest.mark.parametrize(("source", "error", "phrase"), REFUSED)
def test_bad_input_raises_pytorchs_error(torch, source, error, phrase):
    with pytest.raises(error, match=phrase):
        evaluate(torch, source)


def test_embedding_refuses_sparse_gradients():
    for source in "nn.Embedding(3, 2, sparse=True)", "F.embedding(tensor([0]), ones(3, 2), sparse=True)":
        with pytest.raises(NotImplementedError, match="sparse"):
            evaluate(mutagrad, source)


@pytest.mark.parametrize(
    "name",
    "relu relu6 hardtanh leaky_relu elu selu celu gelu silu mish softplus logsigmoid hardswish".split(),  # noqa: SIM905
)
def test_activations_at_kinks_and_extremes(name):
    def run(torch):
        x = torch.tensor([-1e4, -90, -3, -1, 0, 1, 3, 6, 90, 1e4], requires_grad=True)
        y = getattr(torch.nn.functional, name)(x)
        return y, *torch.autograd.grad(y.sum(), x)

    assert_all_close(*on_both(run))


@pytest.mark.parametrize("name", ["leaky_relu_", "elu_", "celu_"])
def test_in_place_with_a_negative_slope_still_has_the_right_gradient(name):
    x = mutagrad.tensor([-1.5, -0.5, 0.5], dtype=mutagrad.float64, requires_grad=True)
    assert gradcheck(lambda x: getattr(mutagrad.nn.functional, name)(x.clone(), -0.5), [x])


def test_saturated_probabilities_have_a_finite_loss():
    def run(torch):
        p = torch.tensor([0.0, 1.0, 0.0, 1.0], requires_grad=True)
        loss = torch.nn.functional.binary_cross_entropy(p, torch.tensor([0.0, 0.0, 1.0, 1.0]), reduction="none")
        return loss, *torch.autograd.grad(loss.sum(), p)

    assert_all_close(*on_both(run))


def test_a_masked_logit_does_not_spoil_an_ignored_target():
    def run(torch):
        x = torch.tensor([[-torch.inf, 1.0, 2.0], [0.5, 1.0, -torch.inf]], requires_grad=True)
        loss = torch.nn.functional.cross_entropy(x, torch.tensor([-100, 1]))
        return loss, *torch.autograd.grad(loss, x)

    assert_all_close(*on_both(run))


def test_numpy_integers_serve_as_sizes(torch):
    two = np.int64(2)
    assert torch.nn.functional.max_pool2d(torch.ones(1, 4, 6), two, two).shape == (1, 2, 3)


def test_a_convnet_has_a_third_derivative():
    mutagrad.manual_seed(0)
    F, shapes = mutagrad.nn.functional, [(1, 2, 5, 5), (2, 2, 2, 2), (2,)]
    inputs = [mutagrad.randn(shape, dtype=mutagrad.float64, requires_grad=True) for shape in shapes]

    def gradients(*inputs):
        pooled = F.avg_pool2d(F.max_pool2d(F.conv2d(*inputs).tanh(), 2, 1).square(), 2)
        loss = F.cross_entropy(pooled.flatten(1), mutagrad.tensor([1]))
        return mutagrad.autograd.grad(loss, inputs, create_graph=True)

    assert gradcheck(gradients, inputs)
    assert gradgradcheck(gradients, inputs)
