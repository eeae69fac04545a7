"""bfloat16 against PyTorch. Every op gives PyTorch's numbers, to the dtype's precision, or refuses."""

import copy
import pickle
import subprocess
import sys

import pytest
import torch
from ops import catalogue_pointwise, catalogue_reductions, catalogue_shapes
from ops.harness import Sample, X, on_view
from ops.judging import attempt, outputs
from ops.snippets import lines

import mutagrad

ENTRIES = catalogue_pointwise.CASES + catalogue_reductions.CASES + catalogue_shapes.CASES
PROGRAMS = """
    b, b[0], b[:, [0, 2]], b[b > 1], b.t().contiguous(), b.as_strided((2,), (4,)), b.float(), b.long(), b.half()
    b + b.half(), b + 1.5, b * b.long(), b + b[0, 0].double(), b.float() + b, b * 1j, torch.cat([b, b.float()])
    torch.full((2,), 0.1, dtype=b.dtype), torch.tensor([1e-9, 3], dtype=b.dtype), torch.arange(3, dtype=b.dtype)
    torch.finfo(b.dtype), b.dtype.is_floating_point, b.is_floating_point(), b.type(), b.tolist(), b.element_size()
    b.new_ones(1000).sum(), b.new_ones(1000).mean(), b.new_ones(1000) @ b.new_ones(1000), b.new_ones(999).cumsum_(0)[-1]
    torch.autograd.grad((one := b.new_ones(1).requires_grad_()).expand(1000) * 1, one, b.new_ones(1000))
    torch.autograd.grad((one := b.new_ones(1).requires_grad_()) + b.new_ones(1000), one, b.new_ones(1000))
    torch.randn(3, dtype=b.dtype), torch.randint(9, (3,), dtype=b.dtype)
    torch.rand(3, dtype=b.dtype), torch.randn(20, dtype=b.dtype)
"""


@pytest.mark.parametrize("code", lines(PROGRAMS))
def test_prints_as_in_pytorch(code):
    def text(library):
        library.manual_seed(0)
        return repr(eval(code, {"torch": library, "b": (library.arange(6).reshape(2, 3) * 0.7).bfloat16()}))

    assert text(mutagrad) == text(torch)


def assert_near(ours, theirs):
    assert len(ours) == len(theirs)
    for mine, expected in zip(ours, theirs):
        if isinstance(expected, torch.Tensor):
            assert str(mine.dtype) == str(expected.dtype)
            mine = torch.tensor(mine.tolist(), dtype=expected.dtype).reshape(mine.shape)
        torch.testing.assert_close(mine, expected, rtol=0.03, atol=0.03, equal_nan=True)


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.name)
def test_catalogue(entry):
    def outcome(library, variant):
        inputs = Sample(variant, "float32").inputs(library)
        inputs = [x.bfloat16() if isinstance(kind, X) else x for x, kind in zip(inputs, entry.operands)]
        leaves = [x.requires_grad_() for x, kind in zip(inputs, entry.operands) if kind.grad]
        results = outputs(variant.function(library, *inputs))
        ends = [end.real.sum() for end in results if getattr(end, "requires_grad", False)]
        if "gradient" in entry.but or not ends:
            return results
        return [*results, *library.autograd.grad(ends, leaves, materialize_grads=True)]

    for variant in [entry, on_view(entry)] if entry.in_place and "in_place" not in entry.but else [entry]:
        if not isinstance(theirs := attempt(lambda library, v=variant: outcome(library, v), torch), Exception):
            assert_near(attempt(lambda library, v=variant: outcome(library, v), mutagrad), theirs)


def test_a_module_trains():
    def trained(library):
        library.manual_seed(0)
        nn = library.nn
        model = nn.Sequential(nn.Embedding(9, 8), nn.LayerNorm(8), nn.GELU(), nn.Linear(8, 3)).to(library.bfloat16)
        optimizer = library.optim.SGD(model.parameters(), 0.1, momentum=0.9)
        for _ in range(3):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(library.arange(9)), library.arange(9) % 3)
            loss.backward()
            optimizer.step()
        return [loss, *model.bfloat16().parameters()]

    assert_near(trained(mutagrad), trained(torch))


def test_copies_keep_the_values():
    column = mutagrad.arange(6).bfloat16().view(3, 2)[:, 1]
    for twin in copy.deepcopy(column), pickle.loads(pickle.dumps(column)):
        assert (twin.dtype, twin.tolist()) == (mutagrad.bfloat16, [1, 3, 5])


def test_the_library_loads_on_first_use():
    pickled = pickle.dumps(mutagrad.ones(1, dtype=mutagrad.bfloat16))
    code = (
        "import pickle, sys, mutagrad; assert 'ml_dtypes' not in sys.modules; "
        f"assert pickle.loads({pickled!r}).dtype is mutagrad.bfloat16"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
