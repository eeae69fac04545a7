"""Limited-memory BFGS."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.capture import refuse
from ..core.dtypes import Array
from ..core.state import modes, thread
from ..core.tensor import Tensor, wrap
from .fused import check_options, scalar
from .line_search import _cubic_interpolate, _strong_wolfe
from .optimizer import Optimizer, ParamsT

__all__ = ["LBFGS", "_cubic_interpolate", "_strong_wolfe"]  # other libraries import the last two from here


class LBFGS(Optimizer):
    """A quasi-Newton method on all parameters as one vector. `line_search_fn` is None or "strong_wolfe"."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
    ) -> None:
        defaults = {
            "lr": lr, "max_iter": max_iter, "max_eval": max_iter * 5 // 4 if max_eval is None else max_eval,
            "tolerance_grad": tolerance_grad, "tolerance_change": tolerance_change, "history_size": history_size,
            "line_search_fn": line_search_fn,
        }  # fmt: skip
        check_options(defaults, {"lr": "learning rate"})
        super().__init__(params, defaults)
        self._check_groups()

    @property
    def _params(self) -> list[Tensor]:
        return self.param_groups[0]["params"]

    def _check_groups(self) -> None:
        if len(self.param_groups) != 1:
            raise ValueError("LBFGS doesn't support per-parameter options (parameter groups)")

    def step(self, closure: Callable[[], Any]) -> Any:  # type: ignore[override]
        """Take up to `max_iter` iterations, and return the first loss. `closure` computes the loss and gradients."""
        self._check_groups()
        refuse("L-BFGS decides what to do next from the values that it meets")
        if self.param_groups[0]["line_search_fn"] not in (None, "strong_wolfe"):
            raise RuntimeError("only 'strong_wolfe' is supported")
        closure = modes(grad_enabled=True)(closure)
        first_loss = closure()
        with modes(grad_enabled=False):
            self._descend(closure, float(first_loss))
        return first_loss

    def _descend(self, closure: Callable[[], Any], loss: float) -> None:
        options, state = self.param_groups[0], self.state[self._params[0]]
        lr, tolerance = scalar(options["lr"]), options["tolerance_change"]
        state["func_evals"] = state.get("func_evals", 0) + 1
        state.setdefault("n_iter", 0)
        last_evaluation = state["func_evals"] - 1 + options["max_eval"]
        grad = self._gather_flat_grad()
        for left in reversed(range(options["max_iter"])):
            if _largest(grad) <= options["tolerance_grad"]:
                break
            direction = wrap(thread.state.run(_direction, state, grad._array, options["history_size"]))
            t = lr if state["n_iter"] else lr * min(1.0, 1 / (float(grad.abs().sum()) or 1.0))
            state.update(n_iter=state["n_iter"] + 1, d=direction, t=t, prev_flat_grad=grad, prev_loss=loss)
            slope = float(grad.dot(direction))
            if slope > -tolerance:
                break
            if options["line_search_fn"]:
                loss, grad, t, evaluations = _strong_wolfe(
                    lambda start, t, d: self._directional_evaluate(closure, start, t, d),
                    [param.clone() for param in self._params], t, direction, loss, grad, slope,
                    max_ls=last_evaluation - state["func_evals"],
                )  # fmt: skip
                state.update(t=t, func_evals=state["func_evals"] + evaluations)
                self._add_grad(t, direction)
            else:
                self._add_grad(t, direction)
                if left:  # the next step begins by evaluating
                    loss, grad = float(closure()), self._gather_flat_grad()
                    state["func_evals"] += 1
            stalled = _largest(direction) * abs(t) <= tolerance or abs(loss - state["prev_loss"]) < tolerance
            if stalled or state["func_evals"] >= last_evaluation:
                break

    def _gather_flat_grad(self) -> Tensor:
        """All the gradients as one real vector."""
        parts = [np.zeros_like(p._array) if p.grad is None else p.grad._array for p in self._params]
        return wrap(np.concatenate([part.ravel().view(part.real.dtype) for part in parts]))

    def _add_grad(self, t: float, direction: Tensor) -> None:
        """Move the parameters by `t * direction`."""
        move, start = (direction * t)._array, 0
        for param in self._params:
            own = param._array
            stop = start + own.nbytes // own.real.itemsize
            param.add_(wrap(move[start:stop].astype(own.real.dtype).view(own.dtype).reshape(own.shape)))
            start = stop

    def _directional_evaluate(
        self, closure: Callable[[], Any], start: list[Tensor], t: float, direction: Tensor
    ) -> tuple[float, Tensor]:
        """The loss and the gradient at `start + t * direction`. The parameters are left at `start`."""
        self._add_grad(t, direction)
        try:
            return float(closure()), self._gather_flat_grad()
        finally:
            for param, value in zip(self._params, start):
                param.copy_(value)


def _largest(vector: Tensor) -> float:
    return float(np.abs(vector._array).max(initial=0))


def _direction(state: dict[str, Any], grad: Array, history_size: int) -> Array:
    """Learn from the last move, and multiply `-grad` by the estimate of the inverse Hessian."""
    if not state["n_iter"]:
        state.update(old_dirs=[], old_stps=[], ro=[], H_diag=1)
        return -grad
    change, move = grad - state["prev_flat_grad"]._array, state["d"]._array * float(state["t"])
    if (curvature := change @ move) > 1e-10:
        for name, value in ("old_dirs", change), ("old_stps", move), ("ro", 1 / curvature):
            state[name].append(wrap(np.asarray(value)))
            del state[name][: max(len(state[name]) - history_size, 0)]
        state["H_diag"] = wrap(np.asarray(curvature / (change @ change)))
    # The two-loop recursion (Nocedal and Wright, algorithm 7.4).
    history = [
        (y._array, s._array, rho._array[()]) for y, s, rho in zip(state["old_dirs"], state["old_stps"], state["ro"])
    ]
    result, weights = -grad, []
    for change, move, rho in reversed(history):
        weights.append(move.dot(result) * rho)
        result -= weights[-1] * change
    result *= float(state["H_diag"])
    for change, move, rho in history:
        result += (weights.pop() - change.dot(result) * rho) * move
    return result
