"""What the catalogue's small random matrices do not reach: degenerate and large input, errors, and `einsum`."""

import numpy as np
import pytest
import torch
from ops.judging import assert_all_close, generator, on_both, tensor

import mutagrad
from mutagrad import linalg


def agree(function, *arrays, slack=1):
    ours, theirs = on_both(lambda library: function(library, *[tensor(library, array) for array in arrays]))
    assert_all_close(ours, theirs, slack)


def gradient(function, x):
    x = x.clone().requires_grad_()
    function(x).sum().backward()
    return x.grad


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_large_matrices(dtype):
    rng = generator("large")
    a, b = (rng.normal(size=(2, 70, 70)) + (dtype == "complex128") * 1j * rng.normal(size=(2, 70, 70)) for _ in "ab")
    a, b = ((x if dtype == "complex128" else x.real).astype(dtype) for x in (a / 9 + 3 * np.eye(70), b))

    def run(torch, a, b):
        positive, la = a @ a.mT.conj(), torch.linalg
        shuffled = a.flip(-2)
        return (
            *(la.solve(shuffled, b), la.solve(shuffled[0], b), la.inv(shuffled), *la.slogdet(shuffled)),
            *(la.cholesky(positive), la.cholesky(positive, upper=True), la.solve_triangular(a, b, upper=False)),
            *(la.eigvalsh(positive), la.eigh(positive, "U")[0], la.svdvals(a), la.svd(a)[1], *la.qr(a)),
        )

    agree(run, a, b, slack=20)


@pytest.mark.parametrize(("order", "dtype"), [(70, "float32"), (130, "float64")])
def test_one_large_matrix(order, dtype):
    a = (generator("one").normal(size=(order, order + 20)) / 19 + 3 * np.eye(order, order + 20)).astype(dtype)

    def run(torch, a):
        square, la = a[:, :order], torch.linalg
        singular = torch.cat([square[1:], 0 * square[:1]])
        (values, vectors), (u, s, vh) = la.eigh(square, "U"), la.svd(a, full_matrices=False)
        return (
            *(*la.slogdet(square.flip(0)), *la.slogdet(-square[1:, 1:].mT), *la.slogdet(singular)),
            *(la.eigvalsh(square), vectors * values @ vectors.mT, la.svdvals(a), u * s @ vh, la.svd(a)[2].norm()),
            *(*la.qr(a), *la.qr(a.mT), la.qr(a.mT, "complete")[1], gradient(la.eigvalsh, square)),
        )

    agree(run, a, slack=20)


@pytest.mark.parametrize(
    "values",
    [lambda a: linalg.eigh(a)[0], lambda a: linalg.eig(a)[0].real, lambda a: linalg.svd(a)[1], linalg.eigvalsh],
)
def test_unused_vectors_do_not_spoil_the_gradient_at_repeated_values(values):
    assert_all_close(gradient(values, mutagrad.eye(3)), np.eye(3, dtype="float32"))


def test_zero_singular_values_have_finite_gradients():
    assert gradient(lambda a: linalg.svd(a, False)[1], mutagrad.zeros(3, 2)).isfinite().all()


def test_the_gradient_of_a_singular_determinant_is_the_cofactors():
    assert_all_close(gradient(linalg.det, mutagrad.tensor([[1.0, 2], [2, 4]])), np.float32([[4, -2], [-2, 1]]))


@pytest.mark.parametrize("mode", ["use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"])
def test_zero_distance_has_zero_gradient(mode):
    points = mutagrad.tensor([[0.0, 0], [3, 4]])
    grad = gradient(lambda x: mutagrad.cdist(x, x, compute_mode=mode), points)
    assert_all_close(grad, np.float32([[-1.2, -1.6], [1.2, 1.6]]))


def test_distances_in_blocks():
    a, b = generator("blocks").normal(size=(2, 90, 40))
    agree(lambda torch, a, b: (torch.cdist(a, b, 1), gradient(lambda x: torch.cdist(a, x, 3), b)), a, b)


def test_factors_are_independent_tensors():
    a = mutagrad.tensor([[2.0, 1], [1, 3]], requires_grad=True)
    values, vectors = linalg.eigh(a)
    vectors.zero_()
    values.mul_(2).sum().backward()
    assert_all_close(a.grad, 2 * np.eye(2, dtype="float32"))


def test_statuses():
    def run(torch, a):
        la = torch.linalg
        return la.cholesky_ex(a).info, la.inv_ex(a).info, la.solve_ex(a, a).info, la.lu_factor_ex(a).info

    agree(run, np.array([np.eye(2), np.ones((2, 2)), np.zeros((2, 2))]))


@pytest.mark.parametrize("driver", ["gels", "gelsy", "gelsd", "gelss"])
def test_lstsq_drivers(driver):
    rng = generator("lstsq")
    a, b = rng.normal(size=(2, 5, 3)), rng.normal(size=(2, 5, 2))
    agree(lambda torch, a, b: torch.linalg.lstsq(a, b, driver=driver), a, b)
    agree(lambda torch, a, b: torch.linalg.lstsq(a, b, driver=driver), a[0], b[0, :, 0])


@pytest.mark.parametrize("points", [12, 50])
def test_lstsq_fits_an_ill_conditioned_system_closely(points):
    a = mutagrad.tensor(np.vander(np.linspace(0, 1, points), 12))
    b = a.sum(1)
    assert (a @ linalg.lstsq(a, b).solution - b).abs().max() < 1e-13


@pytest.mark.parametrize("order", [3, 70])
def test_the_results_of_slogdet_can_be_written_to(order):
    assert [part.add_(2).item() for part in linalg.slogdet(mutagrad.eye(order))] == [3, 2]


@pytest.mark.parametrize(
    ("error", "phrase", "call"),
    [
        ("LinAlgError", "minor of order 2 is not positive-definite", lambda t: t.linalg.cholesky(t.ones(2, 2))),
        ("LinAlgError", "not positive-definite", lambda t: t.linalg.cholesky(t.full((2, 2), t.nan))),
        ("LinAlgError", r"\(Batch element 0\).*singular", lambda t: t.linalg.inv(t.ones(1, 2, 2))),
        ("LinAlgError", "input matrix is singular", lambda t: t.linalg.solve(t.ones(2, 2), t.ones(2))),
        ("LinAlgError", "non-finite", lambda t: t.linalg.svd(t.full((2, 2), t.nan))),
        (RuntimeError, "batches of square matrices", lambda t: t.det(t.ones(2, 3))),
        (RuntimeError, "floating point or complex", lambda t: t.linalg.inv(t.eye(2).long())),
        (RuntimeError, "Incompatible shapes", lambda t: t.linalg.solve(t.eye(2), t.ones(3, 1))),
        (RuntimeError, "must be 1D or 2D", lambda t: t.linalg.norm(t.ones(2, 2, 2), 2)),
        (RuntimeError, "cannot be multiplied", lambda t: t.linalg.multi_dot([t.ones(2, 3), t.ones(2, 3)])),
        (RuntimeError, "ivots", lambda t: t.lu_unpack(t.eye(2), t.tensor([3, 1]).int())),
        (RuntimeError, "does not broadcast", lambda t: t.einsum("i,i", t.ones(2), t.ones(3))),
        (RuntimeError, "is repeated for operand 0", lambda t: t.einsum("ii", t.ones(2, 3))),
        (RuntimeError, "does not match the number of dimensions", lambda t: t.einsum("i", t.ones(2, 3))),
        (RuntimeError, "appears more than once", lambda t: t.einsum("i->ii", t.ones(2))),
        (RuntimeError, "does not appear", lambda t: t.einsum("i->j", t.ones(2))),
        (RuntimeError, "fewer operands", lambda t: t.einsum("i,j", t.ones(2))),
        (RuntimeError, "invalid subscript", lambda t: t.einsum("1", t.ones(2))),
        (ValueError, "valid range", lambda t: t.einsum(t.ones(2), [52])),
    ],
)
def test_errors(error, phrase, call):
    for library in torch, mutagrad:
        with pytest.raises(library._C._LinAlgError if error == "LinAlgError" else error, match=phrase):
            call(library)


def test_a_loss_that_depends_on_a_phase_is_refused():
    a = mutagrad.tensor([[2, 1j], [-1j, 3]])
    with pytest.raises(RuntimeError, match="ill-defined"):
        gradient(lambda a: linalg.eigh(a)[1].imag, a)


def test_random_equations():
    rng = generator("einsum")
    sizes = dict(zip("abcdE", (2, 3, 4, 2, 3)))
    for _ in range(300):
        terms = ["".join(rng.choice(list(sizes), rng.integers(4))) for _ in range(rng.integers(1, 5))]
        arrays = []
        for n, term in enumerate(terms):
            own = {letter: 1 if rng.random() < 0.15 else size for letter, size in sizes.items()}
            batch = [(), (2,), (3, 1)][rng.integers(3)]
            arrays.append(rng.normal(size=(*batch, *map(own.get, term))))
            terms[n] = "..." * bool(batch) + term
        used = rng.permutation(sorted(set("".join(terms)) - {"."}))
        output = ["", "->", "->..."][choice := rng.integers(3)] + "".join(used[: rng.integers(3) * bool(choice)])
        equation = ",".join(terms) + output
        agree(lambda torch, *xs, equation=equation: torch.einsum(equation, *xs), *arrays)


def test_einsum_takes_lists():
    a, b = generator("lists").normal(size=(2, 2, 3, 3))
    agree(lambda torch, a, b: torch.einsum(a, [..., 30, 1], b, [..., 1, 2]), a, b)
    agree(lambda torch, a, b: torch.einsum(a, [0, 1, 2], b, [0, 2, 1], [1]), a, b)
    agree(lambda torch, a, b: torch.einsum("b i j, b j k", [a, b]), a, b)


def test_a_permutation_is_a_view():
    x = mutagrad.zeros(2, 3)
    assert mutagrad.einsum("ij->ji", x)._base is x and mutagrad.einsum("ij->ij", x)._base is x


def test_einsum_avoids_a_huge_intermediate():
    v = mutagrad.ones(10**6)
    assert mutagrad.einsum("i,j,j->i", v, v, v)[0] == 10**6


def test_old_names():
    def run(torch, a, b):
        packed, tau = torch.geqrf(a)
        return (
            *(a.inverse(), a.det(), a.pinverse(), a.norm("nuc"), a.matrix_power(0), *a.qr(), a.svd().S, *a.lu()),
            *(b.lu_solve(*a.lu()), *b.triangular_solve(a, transpose=True), packed.ormqr(tau, b, False, True)),
            *(a.inner(b), a.cross(b, 0), a.__rmatmul__(b), torch.linalg.vander(a[0], N=4)),
            *(torch.linalg.multi_dot([a[0], a, b, b[0]]), torch.linalg.tensorinv(a, 1)),
        )

    agree(run, *generator("old").normal(size=(2, 3, 3)), slack=100)


def test_low_rank_estimates_are_exact_at_low_rank():
    mutagrad.manual_seed(0)
    a = mutagrad.randn(5, 2) @ mutagrad.randn(2, 8)
    u, s, v = mutagrad.svd_lowrank(a, 2)
    assert_all_close(u * s @ v.T, a)
    assert_all_close(mutagrad.pca_lowrank(a, 2)[1], linalg.svdvals(a - a.mean(0))[:2])


@pytest.mark.parametrize("shape", [(3, 3), (4, 2), (2, 4)])
def test_many_small_matrices(shape):
    real, imaginary = generator("many").normal(size=(2, 5, 6, *shape))
    real[0, 0, :, 1] = imaginary[0, 0, :, 1] = 0

    def run(torch, a):
        square = a[1:, :, :2, :2]
        solved = [torch.linalg.solve_triangular(square, square.mT, upper=up, unitriangular=up) for up in (False, True)]
        return *torch.linalg.lu_factor_ex(a), *torch.linalg.lu(a), *solved

    agree(run, real)
    agree(run, real + 1j * imaginary)


def test_the_gradient_of_the_exponential_is_accurate_at_any_scale():
    a = mutagrad.tensor([[0.1, 1.0], [-2.0, 0.3]])
    expected = gradient(mutagrad.matrix_exp, a)
    for scale in 1e-12, 1e12:
        assert_all_close(gradient(lambda a, scale=scale: a.matrix_exp() * scale, a) / scale, expected)


@pytest.mark.parametrize("rate", [1e2, 1e6, 1e20])
def test_the_exponential_of_a_stiff_triangular_matrix_keeps_its_slow_part(rate):
    result = mutagrad.tensor([[-rate, rate], [0, -1]], dtype=mutagrad.float64).matrix_exp()
    np.testing.assert_allclose(result[:, 1].numpy(), np.exp(-1) * np.array([rate / (rate - 1), 1]), 1e-12)
