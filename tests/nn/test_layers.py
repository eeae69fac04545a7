"""Each layer and initialiser, built from one seed in both libraries."""

import copy
import pickle

import pytest
import torch as pytorch
from ops.judging import assert_all_close, gradients, inexact, outputs

import mutagrad

IMAGE = "randn(2, 4, 6, 5)"
ON_IMAGES = """
    Identity(3) Linear(5,3) Linear(5,3,bias=False) Flatten() Flatten(0,2) Unflatten(1,(2,2))
    Conv2d(4,6,3) Conv2d(4,6,(3,2),2,1,groups=2,bias=False) Conv2d(4,2,2,padding='same',dilation=(1,2))
    Conv2d(4,2,3,padding=(1,2),padding_mode='reflect') Conv2d(4,2,(2,3),padding='same',padding_mode='circular')
    Conv3d(2,3,2,padding=1,padding_mode='replicate') MaxPool2d(2) MaxPool2d(3,2,1,return_indices=True,ceil_mode=True)
    MaxPool3d(2,1) AvgPool2d(2) AvgPool2d((3,2),1,1,count_include_pad=False) AvgPool3d(2,divisor_override=3)
    AdaptiveMaxPool2d((2,3)) AdaptiveMaxPool3d(2,True) AdaptiveAvgPool2d(1) AdaptiveAvgPool3d((None,4,2))
    Dropout() Dropout(0.2,True) Dropout2d(0.4) Dropout3d() Dropout().eval()
    ReLU() ReLU(True) ReLU6() ReLU6(True) LeakyReLU() LeakyReLU(0.2,True) PReLU() PReLU(4,0.1) ELU() ELU(2.0,True)
    SELU(True) CELU(0.5) GELU() GELU('tanh') SiLU(True) Mish() Softplus() Softplus(2,1) Softsign() Hardtanh()
    Hardtanh(-2,0.5,True) Hardsigmoid() Hardswish(True) Threshold(0.1,20) GLU(1) Tanh() Sigmoid() LogSigmoid()
    Softmax(1) LogSoftmax(dim=-1) Sequential(nn.Conv2d(4,2,3),nn.Sequential(nn.ReLU(),nn.Flatten()),nn.Linear(24,2))
"""
ON_LINES = """
    Conv1d(4,2,3,padding='valid') MaxPool1d(2) AvgPool1d(3,1,1) AdaptiveMaxPool1d(3) AdaptiveAvgPool1d(4) Dropout1d()
"""
LAYERS = [
    *[(layer, IMAGE) for layer in ON_IMAGES.split()],
    *[(layer, "randn(2, 4, 7)") for layer in ON_LINES.split()],
    ("Embedding(5, 4)", "tensor([[0, 4], [4, 2]])"),
    ("Embedding(5, 4, padding_idx=-1)", "tensor([0, 4, 1])"),
    ("Embedding.from_pretrained(rand(5, 2), freeze=False, padding_idx=1)", "tensor([0, 1])"),
    ("MSELoss()", "randn(3), randn(3)"),
    ("MSELoss(size_average=False)", "randn(3), randn(3)"),
    ("L1Loss(reduce=False)", "randn(3), randn(3)"),
    ("SmoothL1Loss(beta=0.5)", "randn(9), randn(9)"),
    ("SmoothL1Loss(beta=0)", "randn(9), randn(9)"),
    ("HuberLoss('sum', 0.5)", "randn(9), randn(9)"),
    ("KLDivLoss(reduction='batchmean', log_target=True)", "randn(2, 3), randn(2, 3)"),
    ("BCELoss(rand(3))", "rand(2, 3), rand(2, 3)"),
    ("BCEWithLogitsLoss(pos_weight=rand(3))", "randn(2, 3), rand(2, 3)"),
    ("NLLLoss(rand(3), ignore_index=1)", "randn(3, 3), tensor([0, 1, 2])"),
    ("CrossEntropyLoss()", "randn(2, 3), tensor([0, 2])"),
    ("CrossEntropyLoss(rand(3), label_smoothing=0.1)", "randn(2, 3), tensor([0, 2])"),
]
INITIALISERS = """
    uniform_(w,-2,3) normal_(w,1,2) constant_(w,3) ones_(w) zeros_(w) eye_(w[0]) dirac_(w,2) xavier_uniform_(w,2)
    xavier_normal_(w) kaiming_uniform_(w,0.2) kaiming_normal_(w,mode='fan_out',nonlinearity='relu')
    kaiming_normal_(w,nonlinearity='tanh',generator=Generator().manual_seed(5)) orthogonal_(w,2) orthogonal_(w[0].t())
    sparse_(w[0],0.4) trunc_normal_(w) trunc_normal_(w,0.5,2,-1,1) trunc_normal_(w,0,1,1,2) trunc_normal_(w,std=0.02)
"""

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def observe(torch, layer, arguments, through=lambda module: module):
    torch.manual_seed(0)
    module = through(eval(f"nn.{layer}", vars(torch).copy()))
    inputs = outputs(eval(arguments, vars(torch).copy()))
    leaves = [x.requires_grad_() for x in inexact(inputs)] + list(module.parameters())
    results = outputs(module(*[x.clone() for x in inputs]))
    state = module.state_dict()
    return [repr(module), list(state)], [*state.values(), *results, *gradients(torch, inexact(results), leaves)]


@pytest.mark.parametrize(("layer", "arguments"), LAYERS)
def test_a_layer_and_its_copies_match_pytorch(layer, arguments):
    texts, tensors = observe(pytorch, layer, arguments)
    for through in lambda module: module, copy.deepcopy, lambda module: pickle.loads(pickle.dumps(module)):
        ours = observe(mutagrad, layer, arguments, through)
        assert ours[0] == texts
        assert_all_close(ours[1], tensors)


@pytest.mark.parametrize("source", INITIALISERS.split())
def test_an_initialiser_draws_pytorchs_numbers(source):
    def run(torch):
        torch.manual_seed(1)
        w = torch.nn.Parameter(torch.ones(4, 3, 5))
        eval(f"nn.init.{source}", vars(torch) | {"w": w})
        assert w.grad_fn is None
        return w, torch.rand(1)

    assert_all_close(run(mutagrad), run(pytorch))


def test_a_changed_setting_takes_effect(torch):
    layer = torch.nn.LeakyReLU(0.5)
    layer.negative_slope = 0.25
    assert layer(torch.tensor(-4.0)).item() == -1


def test_a_layer_can_be_subclassed(torch):
    class Doubled(torch.nn.Conv1d):
        def __init__(self, width):
            super().__init__(width, width, 1, bias=False, dtype=torch.float64)

        def reset_parameters(self):
            torch.nn.init.dirac_(self.weight)

        def forward(self, x):
            return self._conv_forward(x, 2 * self.weight, self.bias)

    assert Doubled(2)(torch.ones(2, 1).double()).tolist() == [[2], [2]]
