"""Linear algebra on batches of real or complex matrices, differentiable to any order."""

from ._checks import LinAlgError
from ._cholesky import cholesky, cholesky_ex
from ._determinants import det, slogdet
from ._least_squares import lstsq, matrix_rank, pinv
from ._lu import lu, lu_factor, lu_factor_ex, lu_solve
from ._norms import cond, matrix_norm, norm, vector_norm
from ._products import cross, diagonal, matmul, matrix_exp, matrix_power, multi_dot, vander, vecdot
from ._qr import householder_product, qr
from ._solvers import inv, inv_ex, solve, solve_ex, solve_triangular, tensorinv, tensorsolve
from ._spectra import eig, eigh, eigvals, eigvalsh, svd, svdvals
