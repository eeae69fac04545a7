"""Checking derivatives against finite differences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core import geometry
from ..core.capture import refuse
from ..core.dtypes import Array
from ..core.lines import warn
from ..core.state import modes
from ..core.tensor import Tensor, wrap
from .differentiate import grad
from .forward_ad import dual_level, make_dual, unpack_dual


class GradcheckError(RuntimeError):
    """A derivative disagrees with finite differences."""


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if isinstance(value, tuple | list) else (value,)


def _inexact(values: Any) -> list[Tensor]:
    return [v for v in _as_tuple(values) if isinstance(v, Tensor) and v._array.dtype.kind in "fc"]


def _units(array: Array) -> list[tuple[tuple[int, ...], complex]]:
    """Each real number in the array: its index, and 1 or 1j."""
    parts = (1, 1j) if array.dtype.kind == "c" else (1,)
    return [(index, part) for index in np.ndindex(array.shape) for part in parts]


def _reals(array: Array) -> Array:
    flat = np.ravel(array)
    return flat.astype(np.complex128).view(np.float64) if flat.dtype.kind == "c" else flat.astype(np.float64)


def _numerical(evaluate: Callable[[], list[Tensor]], tensor: Tensor, eps: float) -> list[list[Array]]:
    """For each real number in `tensor`, the slope of each output."""
    array, columns = tensor._array, []
    for index, part in _units(array):
        # The function may reach the tensor by another route, so it is changed in place, and put back.
        original, sides = array[index], []
        try:
            for step in (eps, -eps):
                array[index] = original + step * part
                sides.append([_reals(output._array) for output in evaluate()])
        finally:
            array[index] = original
        columns.append([(above - below) / (2 * eps) for above, below in zip(*sides)])
    return columns


def _backward(output: Tensor, tensors: Sequence[Tensor], seed: Array) -> list[Array]:
    found = [None] * len(tensors)
    if output.requires_grad:
        found = grad(output, tensors, wrap(seed), retain_graph=True, allow_unused=True)
    return [_reals(np.zeros_like(t._array) if g is None else g._array) for g, t in zip(found, tensors)]


def _analytical(output: Tensor, tensors: Sequence[Tensor]) -> list[Array]:
    """The Jacobian of `output` for each tensor, with a row for each real number in the output."""
    rows = []
    for index, part in _units(output._array):
        seed = np.zeros_like(output._array)
        seed[index] = part
        rows.append(_backward(output, tensors, seed))
    return [np.array(jacobian) for jacobian in zip(*rows)]


def _compare(
    evaluate: Callable[[], list[Tensor]], tensors: dict[int, Tensor], atol: float, rtol: float,
    nondet_tol: float, slopes: list[list[list[Array]]],
) -> None:  # fmt: skip
    leaves = list(tensors.values())
    outputs = evaluate()
    any_tracked = any(output.requires_grad for output in outputs)
    for o, output in enumerate(outputs):
        if any_tracked and not output.requires_grad:
            continue  # it was marked as not differentiable
        jacobians, again = _analytical(output, leaves), _analytical(output, leaves)
        for i, columns, analytical, repeated in zip(tensors, slopes, jacobians, again):
            numerical = np.array([column[o] for column in columns]).T.reshape(analytical.shape)
            if not np.allclose(analytical, repeated, rtol=0, atol=nondet_tol, equal_nan=True):
                raise GradcheckError(
                    "Backward is not reentrant, i.e., running backward with same input and grad_output "
                    f"multiple times gives different values. The tolerance for that was {nondet_tol}."
                )
            if not np.allclose(analytical, numerical, rtol=rtol, atol=atol):
                raise GradcheckError(
                    f"Jacobian mismatch for output {o} with respect to input {i},\n"
                    f"numerical:{numerical.T}\nanalytical:{analytical.T}"
                )
        if any(found.any() for found in _backward(output, leaves, np.zeros_like(output._array))):
            raise GradcheckError("backward not multiplied by grad_output")


def _compare_forward(
    func: Callable[..., Any],
    arguments: tuple[Any, ...],
    position: int,
    columns: list[list[Array]],
    atol: float,
    rtol: float,
) -> None:
    tensor = arguments[position]
    for (index, part), numerical in zip(_units(tensor._array), columns):
        direction = np.zeros_like(tensor._array)
        direction[index] = part
        with dual_level():
            dual = make_dual(tensor, wrap(direction))
            outputs = _inexact(func(*[dual if argument is tensor else argument for argument in arguments]))
            tangents = [unpack_dual(output).tangent for output in outputs]
        for o, (tangent, slope) in enumerate(zip(tangents, numerical)):
            if not np.allclose(0 if tangent is None else _reals(tangent._array), slope, rtol=rtol, atol=atol):
                raise GradcheckError(
                    f"Jacobian computed with forward mode mismatch for output {o} with respect to input {position},\n"
                    f"numerical:{slope}\nanalytical:{tangent}"
                )


def gradcheck(
    func: Callable[..., Any],
    inputs: Any,
    *,
    eps: float = 1e-6,
    atol: float = 1e-5,
    rtol: float = 1e-3,
    raise_exception: bool = True,
    nondet_tol: float = 0.0,
    check_undefined_grad: bool = True,
    check_grad_dtypes: bool = False,
    check_batched_grad: bool = False,
    check_batched_forward_grad: bool = False,
    check_forward_ad: bool = False,
    check_backward_ad: bool = True,
    fast_mode: bool = False,
    masked: bool | None = None,
) -> bool:
    """Whether the gradients of `func(*inputs)` agree with central differences. Use double precision.

    The whole Jacobian is always compared, which covers `fast_mode`. The engine itself guarantees what
    `check_undefined_grad`, `check_grad_dtypes` and the two `check_batched` options look for.
    """
    if masked:
        raise NotImplementedError("gradcheck checks dense tensors only")
    if not (check_forward_ad or check_backward_ad):
        raise ValueError("Expected at least one of check_forward_ad or check_backward_ad to be True")
    refuse("it runs gradcheck")
    arguments = _as_tuple(inputs)
    tensors = {i: a for i, a in enumerate(arguments) if isinstance(a, Tensor) and a.requires_grad}
    if not tensors:
        raise ValueError(
            "gradcheck expects at least one input tensor to require gradient, but none of the them have "
            "requires_grad=True."
        )
    for i, tensor in tensors.items():
        if tensor._array.dtype not in (np.float64, np.complex128):
            warn(f"Input #{i} requires gradient and is not a double precision floating point or complex.")
        if geometry.overlaps_itself(tensor._array):
            raise RuntimeError(f"The {i}th input has a dimension with stride 0. Call .contiguous() on it first.")

    def evaluate() -> list[Tensor]:
        return _inexact(func(*arguments))

    try:
        with modes(grad_enabled=True):
            slopes = [_numerical(evaluate, tensor, eps) for tensor in tensors.values()]
            if check_backward_ad:
                _compare(evaluate, tensors, atol, rtol, nondet_tol, slopes)
            for position, columns in zip(tensors, slopes) if check_forward_ad else ():
                _compare_forward(func, arguments, position, columns, atol, rtol)
    except GradcheckError:
        if raise_exception:
            raise
        return False
    return True


def gradgradcheck(
    func: Callable[..., Any],
    inputs: Any,
    grad_outputs: Any = None,
    *,
    gen_non_contig_grad_outputs: bool = False,
    check_fwd_over_rev: bool = False,
    check_rev_over_rev: bool = True,
    **options: Any,
) -> bool:
    """`gradcheck` for the gradients of `func`, with respect to `inputs` and to `grad_outputs`.

    Without `grad_outputs`, random ones are used. The other options are those of `gradcheck`.
    """
    arguments = _as_tuple(inputs)

    def tracked(values: Any) -> list[Tensor]:
        return [value for value in _inexact(values) if value.requires_grad]

    if grad_outputs is None:
        random, grad_outputs = np.random.default_rng(0), []
        for output in tracked(func(*arguments)):
            real, imaginary = random.uniform(-1, 1, (2, *output.shape, 2))
            noise = real + 1j * imaginary if output.is_complex() else real
            seed = wrap(noise.astype(output._array.dtype))[..., 0]
            grad_outputs.append((seed if gen_non_contig_grad_outputs else seed.clone()).requires_grad_())
    count = len(arguments)

    def gradients(*values: Any) -> tuple[Tensor, ...]:
        outputs, seeds = tracked(func(*values[:count])), values[count:]
        found = grad(outputs, tracked(values[:count]), seeds, create_graph=True, allow_unused=True)
        return tuple(g for g in found if g is not None)

    return gradcheck(
        gradients,
        (*arguments, *_as_tuple(grad_outputs)),
        check_forward_ad=check_fwd_over_rev,
        check_backward_ad=check_rev_over_rev,
        **options,
    )
