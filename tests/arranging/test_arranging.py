"""The catalogue, and one-line programs whose results and errors must be PyTorch's."""

import pickle

import numpy as np
import pytest
import torch
from arranging.catalogue_arranging import CASES
from ops.harness import trials
from ops.judging import array, assert_all_close, assert_close, attempt
from ops.snippets import lines, scope

import mutagrad

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(("check", "entry"), trials(CASES))
def test_op(check, entry):
    check(entry)


def names_for(library):
    rng = np.random.default_rng(0)
    return scope(library) | {
        "wide": library.tensor(rng.normal(size=(3, 40))),
        "tied": library.tensor(rng.integers(0, 4, (3, 40))),
        "holes": library.tensor([[2, np.nan, 1, np.nan, 4], [np.nan] * 5, [3, 3, 1, 3, 0]]),
    }


RESULTS = """
    wide.sort(), wide.sort(0, True), wide.msort(), tied.float().sort(descending=True, stable=True)
    holes.repeat(1, 9).sort(stable=True), tied[0].sort(stable=True), tied.argsort(dim=-1, stable=True)
    wide.index_add(0, tied[0] % 3, wide[0] + wide[0, :, None]), wide.put(tied.repeat(3, 1) - 2, wide.repeat(3, 1), True)
    holes.sort(), holes.sort(descending=True), holes.topk(2)[0], s.sort(), s.topk(1)
    wide.topk(3), wide.topk(3, largest=False), wide.topk(0), wide.topk(40), tied.topk(15)[0]
    holes.median(1), holes.nanmedian(1), holes.median(), holes.nanmedian(), tied.median(1), v[:0].median()
    tied.mode()[0], i.mode(0), holes[2].mode(), holes.kthvalue(3)[0], holes.cummax(1), tied.cummin(1)
    [wide.quantile(0.3, 1, interpolation=how) for how in ("lower", "higher", "nearest", "midpoint")]
    holes.quantile(0.5, 1), holes.nanquantile(t([0.1, 1]), 1, True), x.quantile(0.25, keepdim=True), s.quantile(1)
    torch.searchsorted(tied.sort()[0], tied, side="right"), torch.searchsorted(v, 2, out_int32=True)
    torch.searchsorted(-v, t([-2.5, nan]), sorter=t([2, 1, 0])), torch.searchsorted(x, holes[:2])
    torch.bucketize(x, v), torch.bucketize(2.5, i[0]), torch.isin(2, v), torch.isin(holes, holes[0], invert=True)
    tied.unique(True, True, True), tied.unique(True, True, True, 1), holes.unique()
    s.unique(True, True), v[:0].unique()
    tied.unique_consecutive(True, True), tied[:2].unique_consecutive(True, True, 1)
    tied[0].bincount(minlength=6), k.bincount(k), k[:0].bincount(minlength=2), x.count_nonzero(0), x.argwhere()
    k[:0].bincount(v[:0], 2), k[:0].bincount(v.double()), v[:0].histogram(2, weight=v[:0]).hist
    wide.histc(7), x.histc(3, 1, 4), s.histc(4), wide.histogram(5), s.histogram(2), v[:0].histogram(2)
    x.histogram(v, weight=x, density=True), x.histogram(2, range=(1, 4))
    torch.atleast_1d(s), torch.atleast_2d(s, v), torch.atleast_3d([s, v, x]), torch.atleast_1d()
    torch.hstack([s, v]), torch.hstack([x, i]), torch.vstack([v, x]), torch.dstack([x, x]), torch.column_stack([k, x])
    x.tile(2), v.tile(2, 1), x.repeat_interleave(2), torch.repeat_interleave(k + 1), x.repeat_interleave(t(2), 0)
    x.roll(2), s.roll(1), x.fliplr(), x.flipud(), [x.rot90(turns) for turns in range(-1, 3)]
    torch.broadcast_tensors(s, v, x), t(torch.broadcast_shapes((2, 1), 3)), torch.meshgrid([v, s])
    torch.cartesian_prod(v, v), torch.cartesian_prod(v), torch.combinations(v), torch.combinations(k, 3, True)
    [f(r, 3, k) for f in (torch.tril_indices, torch.triu_indices) for r in (0, 2, 5) for k in (-9, -2, 0, 2, 9)]
    torch.tril_indices(3, 4, -1), torch.triu_indices(2, 3, dtype=torch.int32), torch.unravel_index(i, (2, 3))
    x.diagflat(1), i.trace(), (x * 1j).H, x[None].mH, x.adjoint()
    x.fill_diagonal_(9), wide.view(40, 3).fill_diagonal_(9, True), torch.zeros(2, 2, 2).fill_diagonal_(1)
    x.tensor_split([2, 1, -1], 1), x.tensor_split(t(4)), x.hsplit(3), x.vsplit([1]), x[None].dsplit([1])
    x.split_with_sizes([1, 2], 1), torch.t_copy(x), torch.unbind_copy(x, 1), x.narrow_copy(1, 1, 2)
    torch.slice_copy(x, 1, 1), torch.expand_copy(v, (2, 3)), torch.alias_copy(x)
    x.select_scatter(v, 0, 1), x.slice_scatter(-x[:, :2], 1, step=2), x[1].as_strided_scatter(v[:2], (2,), (2,))
    x.take_along_dim(k[None] - 1, 1), x.take_along_dim(k), s.take(k - 1), s.put(k[:1], v[:1]), s.put_(k[0], -s, True)
    x.scatter(1, k[None] * 0, 3, reduce="multiply"), x.scatter_(0, k[None], -x, reduce="multiply")
    wide.view(-1).scatter_reduce_(0, t([7, 2, 7]), v.double(), "sum", include_self=False)
    i.scatter_reduce(1, i * 0, -i * 3, "mean"), holes.scatter_reduce(0, tied[:, :5] % 3, holes, "amin")
    x.scatter_reduce(0, k[:0], x, "amax"), s.scatter_reduce(0, k[0], s, "prod"), v.scatter_reduce(0, k, v, "sum")
    holes.nansum(1), holes.nanmean(0, True), i.nansum(), x.aminmax(), x.aminmax(dim=0, keepdim=True)
    torch.var_mean(x, 1), torch.std_mean(x, False), x.dist(v, 1), wide.corrcoef(), v.corrcoef(), i.cov()
    x.cov(correction=0, fweights=t([1, 2, 3])), (x * x).cov(fweights=t([1, 2, 3]), aweights=v)
    wide.diff(2), mask.diff(), x.diff(dim=0, prepend=v[None]), v.diff(5), t([-inf, -inf, 0, 1000]).logcumsumexp(0)
    torch.gradient(i * i), torch.gradient(x * x, spacing=[v * v], dim=1, edge_order=2), torch.gradient(v, spacing=2)
    torch.trapezoid(i), torch.trapz(x, v * v), torch.cumulative_trapezoid(x, x * x, dim=0), torch.trapezoid(v, dx=3)
    [getattr(torch.masked, f)(i + 1, 1, mask=mask) for f in "sum prod amax amin argmax argmin cumsum cumprod".split()]
    [getattr(torch.masked, f)(x, 1, mask=mask) for f in "mean median var std softmax softmin log_softmax".split()]
    torch.masked.norm(x, 1, mask=mask), torch.masked.normalize(x, 2, 1, mask=mask), torch.masked.prod(x + 1, mask=mask)
    torch.masked.logsumexp(x, 1, mask=mask), torch.masked.logaddexp(v, -v, input_mask=mask)
    v.set_(x).add_(1), x, t([v.is_set_to(x), v.is_set_to(x.T), v.is_same_size(x)]), s.set_()
    v.set_(x, 1, (2, 2), (1, 2)), s.set_(x, 2, (2, 2))
"""


def leaves(result):
    return [leaf for part in result for leaf in leaves(part)] if isinstance(result, tuple | list) else [result]


@pytest.mark.parametrize("code", lines(RESULTS), ids=lambda code: code[:30])
def test_results(code):
    assert_all_close(*[tuple(leaves(eval(code, names_for(library)))) for library in (mutagrad, torch)])


REFUSED = """
    v.topk(4)                                  | selected index k out of range
    v.kthvalue(0)                              | selected number k out of range
    x[:0].median(0)                            | to have non-zero size
    i.quantile(0.5)                            | must be either float or double
    v.quantile(2)                              | must be in the range [0, 1]
    v.quantile(0.5, interpolation="cubic")     | interpolation must be one of
    torch.searchsorted(x, v)                   | the first N-1 dimensions
    torch.searchsorted(v, v, side="up")        | side can only be 'left' or 'right'
    torch.bucketize(v, x)                      | boundaries tensor must be 1 dimension
    (k - 1).bincount()                         | only supports 1-d non-negative integral inputs
    k.bincount(v)                              | same length as input
    holes.histc()                              | is not finite
    v.histc(3, 2, 1)                           | max must be larger than min
    v.repeat_interleave(k)                     | repeats must have the same size as input along dim
    k.repeat_interleave(k - 1)                 | repeats can not be negative
    x.roll((1, 1), 0)                          | shifts and dimensions must align
    x.rot90(1, (0, -2))                        | expected rotation dims to be different
    torch.meshgrid(v, k)                       | to have the same dtype
    v.trace()                                  | expected a matrix
    v.H                                        | only supported on matrices
    v.fill_diagonal_(1)                        | dimensions must larger than 1
    x.hsplit(2)                                | is not divisible by the split_size 2
    x.tensor_split(0)                          | number of sections must be larger than 0
    x.select_scatter(s, 0, 0)                  | expected src to have a size equal to the slice of self
    v.take(k + 2)                              | tried to access index 3 on a tensor of 3 elements
    v.put_(k, v)                               | the same number of elements
    x.masked_scatter_(mask, v)                 | Number of elements of source < number of ones in mask
    v.scatter_reduce_(0, k, -v, "median")      | reduce argument must be either sum, prod, mean, amax or amin
    v.scatter_reduce_(0, k + 2, -v, "amax")    | index 3 is out of bounds for dimension 0 with size 3
    v.index_reduce_(0, k, -v[:2], "sum")       | Expected reduce to be one of prod, mean, amax or amin
    v.set_(k)                                  | Could not set tensor of type
    x.renorm_(0, 0, 1)                         | non-positive-norm not supported
    x.cov(fweights=v)                          | expected fweights to have integral dtype
    torch.gradient(x, edge_order=2)            | at least edge_order+1
    torch.trapezoid(x, k)                      | one `x` value for each sample point
    torch.Size([1.5])                          | takes an iterable of 'int'
    torch.zeros(True)                          | must be tuple of ints
"""


@pytest.mark.parametrize("line", lines(REFUSED), ids=lambda line: line[:36].strip())
def test_refused(line):
    code, phrase = (part.strip() for part in line.split(" | "))
    names = names_for(mutagrad)
    ours = attempt(lambda library: eval(code, names), mutagrad)
    theirs = attempt(lambda library: eval(code, names_for(library)), torch)
    assert isinstance(ours, type(theirs))
    assert phrase in str(theirs) and phrase in str(ours)
    assert not any(value._version for value in names.values() if isinstance(value, mutagrad.Tensor))


@pytest.mark.parametrize(
    "code",
    [
        "x.median()",
        "x.median(0)[0]",
        "x.cummax(0)[0]",
        "x.aminmax(dim=0)[1]",
        "(x * 500).logcumsumexp(0)",
        "x.scatter_reduce(0, t([0, 0, 0, 1]), x, 'amax')",
    ],
)
def test_gradient_at_ties(code):
    def gradient(library):
        x = library.tensor([2.0, 1, 2, 2], dtype=library.float64, requires_grad=True)
        return library.autograd.grad(eval(code, {"x": x, "t": library.tensor}).sum(), x)[0]

    assert_close(gradient(mutagrad), array(gradient(torch)))


def test_an_excluded_target_takes_no_share_of_a_tie():
    src = mutagrad.ones(1, requires_grad=True)
    mutagrad.ones(1).scatter_reduce(0, mutagrad.tensor([0]), src, "amax", include_self=False).backward()
    assert src.grad.item() == 1


def test_result_types_are_published_and_survive_pickling():
    result = pickle.loads(pickle.dumps(mutagrad.ones(2).topk(1)))
    assert type(result) is mutagrad.return_types.topk
    assert not hasattr(mutagrad.return_types, "sum")


def test_size_holds_plain_ints():
    assert repr(mutagrad.Size([np.int64(2), mutagrad.tensor(3)])) == "torch.Size([2, 3])"
    assert type(mutagrad.ones(2).shape[:1]) is mutagrad.Size


def test_set_keeps_what_backward_needs_and_is_not_recorded():
    weight, x = mutagrad.ones(2, requires_grad=True), mutagrad.full((2,), 3.0)
    loss = (weight * x).sum()
    x.set_(mutagrad.zeros(5))
    loss.backward()
    assert weight.grad.tolist() == [3, 3]
    with pytest.raises(RuntimeError, match="no derivative"):
        x.set_(weight)
