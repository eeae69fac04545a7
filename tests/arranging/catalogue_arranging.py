"""Ops that order, rearrange, count and scan, and those composed from the basic ones."""

from ops.harness import Fixed, X, call, case

A = X(2, 3)
V = X(3)
CUBE = X(2, 3, 2)
REPEATS = Fixed([[2, 2], [1, 0]])
MASK = Fixed([[True, False, True], [False, True, True]])

COMPOSED = dict.fromkeys(["grad_fn", "strict", "strides", "aliasing"], "it is composed of other ops")
TIES = dict.fromkeys(["bool", "uint8", "int8", "int16", "int32", "int64"], "PyTorch breaks ties arbitrarily")
ROW_MAJOR = {"strides": "the result is always contiguous"}
OWN_MEMORY = {"gradient": "PyTorch's fails its own gradcheck"} | dict.fromkeys(
    ["strided", "expanded"], "it would write outside the input"
)


def composed(*args, but=None, **keywords):
    return call(*args, but=COMPOSED | (but or {}), **keywords)


def with_zeros(x):
    return x * (x.real > -0.5)


CASES = [
    call("sort", CUBE, dim=1, descending=True, stable=True, but=ROW_MAJOR | {"grad_fn": "one node serves"}),
    call("argsort", A, stable=True, but=ROW_MAJOR),
    call("topk", A, 2, but=TIES),
    call("kthvalue", A, 2, but=TIES),
    call("mode", A, 0, True),
    *[call(name, A, *dim) for name in ("median", "nanmedian") for dim in ((), (1,))],
    composed("quantile", A, X(2, domain=(0.1, 0.4)), 1),
    case("searchsorted", lambda torch, x, y: torch.searchsorted(x.sort()[0], y), A, X(2, 2)),
    call("isin", Fixed([1, 2, 3]), Fixed([[3], [1]])),
    case("unique_values", lambda torch, x: x * len(x.detach().unique()), A, but=COMPOSED),
    case("unique_inverse", lambda torch, x: x * x.detach().unique(return_inverse=True)[1], A, but=COMPOSED),
    case("unique", lambda torch, x: x.unique(return_inverse=True, return_counts=True), A, but=COMPOSED),
    call("bincount", Fixed([2, 0, 2]), V, but={"grad_fn": "PyTorch has none"}),
    call("roll", CUBE, (1, -1), (1, 2), but=ROW_MAJOR),
    composed("repeat_interleave", A, 2, 1),
    composed("repeat_interleave", A, Fixed([2, 0, 1]), 1),
    call("diag_embed", A, -1, 2, 0),
    call("trace", A),
    call("block_diag", A, V),
    call("meshgrid", V, X(2), indexing="xy"),
    call("tensor_split", A, 2, 1),
    composed("diagonal_scatter", A, X(2), 1),
    composed("as_strided_scatter", X(4), X(2), (2,), (2,), 1, but=OWN_MEMORY),
    call("cumprod", A, 1),
    case("cumprod of zeros", lambda torch, x: with_zeros(x).cumprod(0), X(5, 2)),
    call("cummax", A, 1, but=ROW_MAJOR),
    call("cummin", A, 0, but=ROW_MAJOR),
    call("logcumsumexp", A, 1, but=dict.fromkeys(["complex64", "complex128"], "it is refused")),
    call("take", A, Fixed([[5, -6], [1, 1]])),
    composed("put", A, Fixed([4, -1, 0]), V),
    composed("put", A, Fixed([4, 4, 0]), V, True),
    composed("masked_scatter", A, MASK, X(5)),
    composed("scatter_reduce", A, 1, REPEATS, X(2, 2), "amax"),
    composed(
        "scatter_reduce", A, 1, REPEATS, X(2, 2), "prod", but={"gradient": "PyTorch's is wrong for complex numbers"}
    ),
    composed("scatter_reduce", A, 1, REPEATS, X(2, 2), "mean", include_self=False),
    case(
        "scatter_reduce of zeros",
        lambda torch, x, index, y: x.scatter_reduce(0, index, with_zeros(y), "prod"),
        *(V, Fixed([0, 2, 0, 0, 2, 0]), X(6)),
        but=COMPOSED,
    ),
    composed("index_reduce", A, 1, Fixed([2, 2]), X(2, 2), "amin", include_self=False),
    composed("renorm", A, 2, 0, 1.5),
    composed("cov", A),
]
