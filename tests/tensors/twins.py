"""Runs one piece of code on mutagrad and on PyTorch, and compares what comes out."""

import warnings

import numpy as np
import torch

import mutagrad


def outcome(code, library, **names):
    """The value of the last of some `;`-separated statements, or the error. The library is `t`."""
    *statements, last = code.split("; ")
    scope = {"t": library, "np": np, **names}
    try:
        with warnings.catch_warnings():
            if library is torch:
                warnings.simplefilter("ignore")
            exec("\n".join(statements), scope)
            return eval(last, scope)
    except Exception as error:
        return error


def assert_same(ours, theirs, tolerance=0.0):
    """Tensors agree in dtype, layout, history and values. An error must be caught where PyTorch's is."""
    if isinstance(ours, Exception) and not isinstance(theirs, Exception):
        raise ours
    if isinstance(theirs, Exception):
        assert isinstance(ours, type(theirs)), f"{ours!r} is not {theirs!r}"
    elif isinstance(theirs, torch.Tensor):
        assert isinstance(ours, mutagrad.Tensor)
        assert _description(ours) == _description(theirs), (ours, theirs)
        values = [np.array(x.tolist(), str(x.dtype).removeprefix("torch.")) for x in (ours, theirs)]
        if tolerance and values[0].dtype.kind in "fc":
            tolerance *= np.finfo(values[0].dtype).eps
            np.testing.assert_allclose(*values, rtol=tolerance, atol=tolerance)
        else:
            np.testing.assert_array_equal(*values)
    elif type(theirs) in (list, tuple):
        assert type(ours) is type(theirs) and len(ours) == len(theirs)
        for pair in zip(ours, theirs):
            assert_same(*pair, tolerance)
    elif type(theirs) is dict:
        assert_same(list(ours.items()), list(theirs.items()), tolerance)
    else:
        assert repr(ours) == repr(theirs), (ours, theirs)


def _description(x):
    strides = [step for step, size in zip(x.stride(), x.shape) if size > 1 and x.numel()]
    return str(x.dtype), tuple(x.shape), strides, x.requires_grad, type(x.grad_fn).__name__


def agree(code, tolerance=0.0, **names):
    """The code works on PyTorch, and gives the same here. `tolerance` is in units of the dtype's epsilon."""
    theirs = outcome(code, torch, **names)
    assert not isinstance(theirs, Exception), repr(theirs)
    assert_same(outcome(code, mutagrad, **names), theirs, tolerance)


def both_refuse(code, phrase=""):
    """Both libraries raise the same kind of error, with the same key phrase."""
    ours, theirs = outcome(code, mutagrad), outcome(code, torch)
    assert isinstance(theirs, Exception), theirs
    assert_same(ours, theirs)
    assert phrase in str(theirs) and phrase in str(ours), (ours, theirs)


def lines(text):
    return text.strip().splitlines()


def refusals(text):
    """Lines of `code  # key phrase` as pairs."""
    return [tuple(line.partition("  # ")[::2]) for line in lines(text)]
