"""Normal distributions of vectors."""

from __future__ import annotations

import math

from .. import linalg, ops
from ..core import shapes
from ..core.tensor import Tensor
from . import constraints
from .distribution import Distribution, Sizes, forwarded
from .location_scale import LOG_ROOT_TAU
from .utils import lazy_property


def _times(matrix: Tensor, vectors: Tensor) -> Tensor:
    return (vectors.unsqueeze(-2) @ matrix.mT).squeeze(-2)


def _invert(tril: Tensor) -> Tensor:
    return linalg.solve_triangular(tril, ops.eye(tril.shape[-1], dtype=tril.dtype), upper=False)


def _log_det(tril: Tensor) -> Tensor:
    return tril.diagonal(0, -2, -1).log().sum(-1)


def _whitened_square(tril: Tensor, vectors: Tensor) -> Tensor:
    """The squared length of `tril^-1 @ vector`. Vectors that share a matrix become the columns of one solve."""
    shared = vectors.dim() + 1 - tril.dim()
    outer, inner = vectors.shape[:shared], vectors.shape[shared:]
    columns = vectors.reshape(math.prod(outer), *inner).movedim(0, -1)
    squares = linalg.solve_triangular(tril, columns, upper=False).square().sum(-2).movedim(-1, 0)
    return squares.reshape(outer + squares.shape[1:])


def _check_dims(name: str, value: Tensor, dims: int) -> None:
    if value.dim() < dims:
        least = "one-dimensional." if dims == 1 else "two-dimensional, with optional leading batch dimensions"
        raise ValueError(f"{name} must be at least {least}")


class Gaussian(Distribution):
    """What the full and the low-rank form share. Work is done on the parameters as given, not on their broadcasts."""

    support = constraints.real_vector
    has_rsample = True
    _batched = ("scale_tril", "covariance_matrix", "precision_matrix")
    mean = mode = forwarded("loc")
    loc: Tensor

    @property
    def _unbroadcasted_scale_tril(self) -> Tensor:
        raise NotImplementedError

    def _mahalanobis(self, offsets: Tensor) -> Tensor:
        """The squared distance that each offset from the mean amounts to."""
        raise NotImplementedError

    def _half_log_det(self) -> Tensor:
        raise NotImplementedError

    def _for_batch(self, matrix: Tensor) -> Tensor:
        return matrix.expand(*self._batch_shape, -1, -1)

    @lazy_property
    def scale_tril(self) -> Tensor:
        """The lower Cholesky factor of the covariance."""
        return self._for_batch(self._unbroadcasted_scale_tril)

    @lazy_property
    def covariance_matrix(self) -> Tensor:
        """The covariance."""
        tril = self._unbroadcasted_scale_tril
        return self._for_batch(tril @ tril.mT)

    @lazy_property
    def precision_matrix(self) -> Tensor:
        """The inverse of the covariance."""
        inverse = _invert(self._unbroadcasted_scale_tril)
        return self._for_batch(inverse.mT @ inverse)

    def log_prob(self, value: Tensor) -> Tensor:
        distance = self._mahalanobis(self._checked(value) - self.loc)
        return -0.5 * distance - self._event_shape[0] * LOG_ROOT_TAU - self._half_log_det()

    def entropy(self) -> Tensor:
        entropy = self._event_shape[0] * (0.5 + LOG_ROOT_TAU) + self._half_log_det()
        return entropy.expand(self._batch_shape) if self._batch_shape else entropy


class MultivariateNormal(Gaussian):
    """The normal distribution with mean `loc`, and one of the three matrices."""

    arg_constraints = {
        "loc": constraints.real_vector,
        "covariance_matrix": constraints.positive_definite,
        "precision_matrix": constraints.positive_definite,
        "scale_tril": constraints.lower_cholesky,
    }
    _unbroadcasted_scale_tril = forwarded("_tril")
    variance = property(lambda self: self._tril.square().sum(-1).expand(self.loc.shape))

    def __init__(
        self,
        loc: Tensor,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        _check_dims("loc", loc, 1)
        matrices = {
            "covariance_matrix": covariance_matrix,
            "precision_matrix": precision_matrix,
            "scale_tril": scale_tril,
        }
        given = [(name, matrix) for name, matrix in matrices.items() if matrix is not None]
        if len(given) != 1:
            raise ValueError("Exactly one of covariance_matrix or precision_matrix or scale_tril may be specified.")
        name, matrix = given[0]
        _check_dims(name.replace("tril", "tril matrix"), matrix, 2)
        batch_shape = shapes.broadcast(matrix.shape[:-2], loc.shape[:-1])
        self.loc = loc.expand(*batch_shape, -1)
        setattr(self, name, matrix.expand(*batch_shape, -1, -1))
        super().__init__(batch_shape, loc.shape[-1:], validate_args)
        if precision_matrix is not None:
            # Factoring in reverse order gives U with U U^T = precision, so the inverse of U^T is the lower factor.
            self._tril = _invert(linalg.cholesky(matrix.flip(-2, -1)).flip(-2, -1).mT)
        else:
            self._tril = linalg.cholesky(matrix) if scale_tril is None else scale_tril

    def rsample(self, sample_shape: Sizes = ()) -> Tensor:
        return self.loc + _times(self._tril, ops.randn(self._extended_shape(sample_shape), dtype=self.loc.dtype))

    def _mahalanobis(self, offsets: Tensor) -> Tensor:
        return _whitened_square(self._tril, offsets)

    def _half_log_det(self) -> Tensor:
        return _log_det(self._tril)


class LowRankMultivariateNormal(Gaussian):
    """The normal distribution whose covariance is `cov_factor @ cov_factor.mT + diag(cov_diag)`."""

    arg_constraints = {
        "loc": constraints.real_vector,
        "cov_factor": constraints.independent(constraints.real, 2),
        "cov_diag": constraints.independent(constraints.positive, 1),
    }
    variance = property(lambda self: (self._factor.square().sum(-1) + self._diag).expand(self.loc.shape))

    def __init__(self, loc: Tensor, cov_factor: Tensor, cov_diag: Tensor, validate_args: bool | None = None) -> None:
        _check_dims("loc", loc, 1)
        _check_dims("cov_factor", cov_factor, 2)
        event_shape = loc.shape[-1:]
        if cov_factor.shape[-2:-1] != event_shape:
            raise ValueError(f"cov_factor must be a batch of matrices with shape {event_shape[0]} x m")
        if cov_diag.shape[-1:] != event_shape:
            raise ValueError(f"cov_diag must be a batch of vectors with shape {event_shape}")
        try:
            batch_shape = shapes.broadcast(loc.shape[:-1], cov_factor.shape[:-2], cov_diag.shape[:-1])
        except RuntimeError:
            raise ValueError(
                f"Incompatible batch shapes: loc {loc.shape}, cov_factor {cov_factor.shape}, cov_diag {cov_diag.shape}"
            ) from None
        self.loc, self.cov_diag = loc.expand(*batch_shape, -1), cov_diag.expand(*batch_shape, -1)
        self.cov_factor = cov_factor.expand(*batch_shape, -1, -1)
        super().__init__(batch_shape, event_shape, validate_args)
        self._factor, self._diag = cov_factor, cov_diag
        # By Woodbury's identity, only this small matrix needs factoring.
        self._weighted = cov_factor.mT / cov_diag.unsqueeze(-2)
        self._capacitance_tril = linalg.cholesky(_plus_identity(self._weighted @ cov_factor))

    @property
    def _unbroadcasted_scale_tril(self) -> Tensor:
        root = self._diag.sqrt().unsqueeze(-1)
        scaled = self._factor / root  # so that no eigenvalue is below 1
        return root * linalg.cholesky(_plus_identity(scaled @ scaled.mT))

    def rsample(self, sample_shape: Sizes = ()) -> Tensor:
        shape, dtype = self._extended_shape(sample_shape), self.loc.dtype
        shared = _times(self._factor, ops.randn(*shape[:-1], self._factor.shape[-1], dtype=dtype))
        return self.loc + shared + self._diag.sqrt() * ops.randn(shape, dtype=dtype)

    def _mahalanobis(self, offsets: Tensor) -> Tensor:
        explained = _whitened_square(self._capacitance_tril, _times(self._weighted, offsets))
        return (offsets.square() / self._diag).sum(-1) - explained

    def _half_log_det(self) -> Tensor:
        return _log_det(self._capacitance_tril) + 0.5 * self._diag.log().sum(-1)


def _plus_identity(matrix: Tensor) -> Tensor:
    return matrix + ops.eye(matrix.shape[-1], dtype=matrix.dtype)
