"""Factorisations, solvers, contractions and sparse products."""

from math import inf

from ops.harness import X, call, case

SQUARE, BATCH, TALL, WIDE = X(3, 3), X(2, 2, 2), X(3, 2), X(2, 3)
COMPOSED = {
    "grad_fn": "it is composed of other ops than PyTorch's",
    "strict": "it saves other values than PyTorch does",
    "aliasing": "whether a fresh result counts as a view of a temporary differs",
    "strides": "results are row-major, where PyTorch keeps LAPACK's order",
    "0-d": "PyTorch's error for a missing dimension varies",
}
SINGULAR = {**COMPOSED, "expanded": "equal rows make the matrix singular", "float16": "LAPACK lacks it"}


def regular(torch, x):
    return x + 5 * torch.eye(*x.shape[-2:], dtype=x.dtype)


def hermitian(torch, x):
    return x @ x.mT.conj() + torch.eye(x.shape[-2], dtype=x.dtype)


def of(name, prepare, *operands, finish=lambda result: result, but=SINGULAR, **keywords):
    """`name` on a prepared first operand, with `finish` to drop what is arbitrary in the result."""

    def run(torch, x, *others):
        owner = torch if name.startswith(".") else torch.linalg
        return finish(getattr(owner, name.lstrip("."))(prepare(torch, x), *others, **keywords))

    label = f"{name}({[x.shape for x in operands]},{keywords})".replace(" ", "")
    return case(label, run, *operands, but=but, slack=20)


def as_given(torch, x):
    return x


def magnitudes(results):
    return tuple(part.abs() for part in results)


def by_real_part(result):
    """Weights that do not depend on the order or the phases of the eigenvectors."""
    values, vectors = result
    return (values * values).sum(-1), (vectors.abs() * values.real[..., None, :]).sum(-1)


def projectors(result):
    """Of the leading singular vectors, and of the rest."""
    u, s, vh = result
    k = s.shape[-1]
    return *[part @ part.mT.conj() for part in (u[..., k:], vh[..., k:, :].mT)], s, u[..., :k] @ vh[..., :k, :]


def lu_solve(left, adjoint):
    def run(torch, a, b):
        return torch.linalg.lu_solve(*torch.linalg.lu_factor(a), b, left=left, adjoint=adjoint)

    return case(f"lu_solve({left},{adjoint})", run, SQUARE, TALL if left else WIDE, but=SINGULAR, slack=100)


def sparse(torch, values):
    return torch.sparse_coo_tensor([[0, 1, 1, 0], [2, 0, 2, 2]], values, (2, 3), check_invariants=True)


PRODUCTS = {**COMPOSED, "bool": "PyTorch's support for it varies with the shapes"}
ONLY_SHAPED = {**PRODUCTS, "empty": "the sizes are fixed", "broadcasting": "the sizes are fixed"}
SPARSE = {**ONLY_SHAPED, "float16": "PyTorch's sparse kernels lack it"}

CASES = [
    of("cholesky", hermitian, BATCH),
    of("cholesky", hermitian, X(2, 2), upper=True),
    of("inv", regular, BATCH),
    of("solve", regular, X(2, 2), X(3, 2, 1)),
    of("solve", regular, BATCH, X(2)),
    of("solve", regular, X(2, 2), TALL, left=False),
    of("solve_triangular", regular, X(2, 2, 2), X(2, 1), upper=True),
    of("solve_triangular", regular, SQUARE, WIDE, upper=False, left=False, unitriangular=True),
    case(
        "cholesky_solve",
        lambda torch, a, b: torch.cholesky_solve(b, regular(torch, a).tril()),
        *(X(2, 2), WIDE),
        but=SINGULAR,
    ),
    of(".cholesky_inverse", lambda torch, x: torch.linalg.cholesky(hermitian(torch, x)).mT, X(2, 2), upper=True),
    of("det", as_given, BATCH),
    of("slogdet", as_given, BATCH),
    of(".logdet", hermitian, X(2, 2)),
    of("eigh", hermitian, SQUARE, finish=magnitudes, UPLO="U"),
    of("eigvalsh", hermitian, BATCH),
    of("eig", as_given, SQUARE, finish=by_real_part),
    *[of("svd", as_given, x, finish=magnitudes, full_matrices=False) for x in (TALL, WIDE)],
    *[
        of("svd", as_given, x, finish=projectors, but={**SINGULAR, "gradient": "PyTorch ignores the extra vectors"})
        for x in (TALL, WIDE)
    ],
    of("svdvals", as_given, WIDE),
    *[of(name, as_given, x) for name in ("qr", "lu", "pinv") for x in (TALL, WIDE)],
    of(".geqrf", as_given, TALL),
    of("lu_factor", as_given, BATCH),
    lu_solve(left=True, adjoint=False),
    lu_solve(left=True, adjoint=True),
    lu_solve(left=False, adjoint=False),
    of("pinv", hermitian, X(2, 2), hermitian=True),
    of("matrix_rank", as_given, WIDE),
    of("lstsq", as_given, TALL, X(3, 1), finish=lambda result: result[0], but={**SINGULAR, "broadcasting": "rank"}),
    of("householder_product", as_given, TALL, X(2)),
    of("matrix_exp", as_given, X(2, 2)),
    *[of("matrix_power", regular, X(2, 2), n=n) for n in (-3, 2)],
    *[of("matrix_norm", as_given, WIDE, ord=ord) for ord in ("nuc", -2, 1, inf)],
    of("cond", regular, X(2, 2), p="fro"),
    *[of(".cdist", as_given, X(2, 2, 2), TALL, p=p) for p in (1, 2, 3)],
    of(".cdist", as_given, X(2, 2), TALL, compute_mode="use_mm_for_euclid_dist"),
    call("linalg.vecdot", WIDE, X(3), but=COMPOSED),
    call("linalg.cross", WIDE, X(1, 3)),
    call("einsum", "bij,bkj->bki", BATCH, X(2, 1, 2), but=PRODUCTS),
    call("einsum", "ii,...i,j", X(2, 2), TALL, X(2), but={**PRODUCTS, "broadcasting": "opt_einsum raises"}),
    call("tensordot", WIDE, TALL, ([0], [1]), but=PRODUCTS),
    call("kron", X(2), WIDE, but={**PRODUCTS, "transposed": "PyTorch fails on it"}),
    call("vdot", X(3), X(3), but=PRODUCTS),
    call("addmv", X(2), WIDE, X(3), beta=2, alpha=3, but=ONLY_SHAPED),
    call("addr", WIDE, X(2), X(3), beta=0, but=ONLY_SHAPED),
    call("baddbmm", X(1, 2, 2), X(1, 2, 1), X(1, 1, 2), alpha=2, but=ONLY_SHAPED),
    call("addbmm", X(1, 1), X(2, 1, 2), X(2, 2, 1), but=ONLY_SHAPED),
    case("sparse mm", lambda torch, v, x: torch.sparse.mm(sparse(torch, v), x), X(4), TALL, but=SPARSE),
    case("to_dense", lambda torch, v: (2 * sparse(torch, v).t()).coalesce().to_dense(), X(4), but=SPARSE),
]
