"""Determinants."""

from __future__ import annotations

import numpy as np

from ..core.op import Op
from ..core.tensor import Tensor
from ..core.xp import Namespace, Value
from ..ops.extremes import Results, named_results
from . import _lapack
from ._checks import check_factorable, public
from ._factors import Factorisation, Shapes, adjoint, conjugate, is_complex, product, unpack, with_diagonal

_Slogdet = named_results("linalg_slogdet", "sign", "logabsdet")


def _times_inverse(xp: Namespace, scale: Value, a: Value) -> Value:
    return scale[..., None, None] * adjoint(xp.linalg_inv_ex(a)[0])


def _det_rule(xp: Namespace, g: Value, a: Value, out: Value) -> Value:
    if xp.values(xp.computed(np.all, out)):
        return _times_inverse(xp, g * conjugate(out), a)
    # A singular matrix has no inverse, but its cofactors follow from its singular values.
    n = a.shape[-1]
    shapes = (n, n), (n,), (n, n)
    u, s, vh = unpack(xp.linalg_svd(a, shapes, False), shapes)
    others = with_diagonal(xp, xp.zeros_like(s) + 1, s[..., None, :]).prod(-1)
    scale = g * conjugate(xp.linalg_det(product(u, vh)))
    return scale[..., None, None] * product(u * others[..., None, :], vh)


def _slogdet_rule(xp: Namespace, g: Value, a: Value, out: Value, shapes: Shapes) -> Value:
    sign_grad, scale = unpack(g, shapes)
    if is_complex(a):
        scale = scale.real + 1j * (sign_grad * out[..., 0].conj()).imag
    return _times_inverse(xp, scale, a)


_det = Op("linalg_det", _lapack.det, a=_det_rule, holomorphic=False)
_slogdet = Factorisation("linalg_slogdet", _lapack.slogdet, _slogdet_rule, real=1)


@public
def det(A: Tensor) -> Tensor:
    """The determinant of each matrix."""
    check_factorable("linalg.det", A, square=True)
    return _det(A)


@public
def slogdet(A: Tensor) -> Results:
    """The sign of each determinant, and the logarithm of its magnitude."""
    check_factorable("linalg.slogdet", A, square=True)
    return _Slogdet(_slogdet(A, ((), ())))
