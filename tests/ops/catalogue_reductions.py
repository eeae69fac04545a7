"""Reductions and matrix products."""

from math import inf

import torch
from ops.harness import X, call, case

A = X(2, 3)
CUBE = X(2, 3, 4)
COMPOSED = {"grad_fn": "PyTorch wraps the product in other reshapes"}
BROADCAST = {**COMPOSED, "strict": "PyTorch saves a copy of a broadcast operand, and so misses a write to it"}


def with_zeros(x):
    return x * (x.real > -1)


CASES = [
    *[call(name, CUBE) for name in ("sum", "mean", "prod", "var", "std", "norm", "all", "any")],
    *[call(name, CUBE) for name in ("max", "min", "amax", "argmax", "argmin")],
    *[call(name, CUBE, 0) for name in ("sum", "prod", "cumsum", "max", "argmin", "all", "softmax", "logsumexp")],
    *[call(name, CUBE, -1) for name in ("mean", "var", "cumsum", "amin", "softmax", "log_softmax")],
    *[call(name, CUBE, 1, keepdim=True) for name in ("prod", "min", "argmax", "any")],
    *[call(name, CUBE, (0, -1), keepdim=True) for name in ("sum", "mean", "std", "amax", "logsumexp", "any")],
    *[call(name, A, 1, dtype=torch.float64) for name in ("sum", "mean", "prod", "cumsum", "softmax")],
    *[call(name, A, ()) for name in ("sum", "mean", "amax", "all")],
    case("nansum", lambda torch, x: x.real.masked_fill(x.real > 1, torch.nan).nansum(-1), CUBE),
    case("prod of zeros", lambda torch, x: with_zeros(x).prod(), X(2, 2)),
    case("prod(0) of zeros", lambda torch, x: with_zeros(x).prod(0), X(5, 4)),
    call("sum_to_size", CUBE, 3, 1),
    call("var", CUBE, False),
    call("var", CUBE, 1, unbiased=False),
    call("std", CUBE, 2, correction=2),
    *[call("norm", CUBE, p, 0) for p in (0, 1, 2, 3, 0.5, -1, inf, -inf)],
    call("norm", CUBE, "fro", (1, 2), True),
    call("mm", A, X(3, 4)),
    call("bmm", CUBE, X(2, 4, 5)),
    call("mv", A, X(3), but={"0-d": "PyTorch raises IndexError for this one wrong rank"}),
    call("dot", X(3), X(3)),
    call("outer", X(2), X(3)),
    call("addmm", X(4), A, X(3, 4), but={"in_place": "the target would have to grow"}),
    call("diff", CUBE),
    call("diff", CUBE, 2, 1),
    call("addmm", X(2, 4), A, X(3, 4), beta=2, alpha=3),
    call("diff", CUBE),
    call("diff", CUBE, 2, 1),
    call("addmm", X(2, 4), A, X(3, 4), beta=0),
    call("matmul", X(3), X(3)),
    call("matmul", A, X(3)),
    call("matmul", X(2), A, but=COMPOSED),
    call("matmul", CUBE, X(4)),
    call("matmul", X(3), CUBE, but=BROADCAST),
    call("matmul", CUBE, X(4, 5)),
    call("matmul", X(5, 3), CUBE, but=BROADCAST),
    call("matmul", X(2, 1, 3, 4), X(3, 4, 5), but=BROADCAST),
    call("matmul", CUBE, X(2, 4, 5), but=COMPOSED),
    case("x @ y", lambda torch, x, y: x @ y, A, X(3, 4)),
]
