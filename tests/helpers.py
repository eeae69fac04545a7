import inspect
import re
from pathlib import Path

import numpy as np

import mutagrad


def leaf(torch=mutagrad, values=(1.0, 2.0, 3.0)):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


def noise(*shape, seed=0, torch=mutagrad, requires_grad=True):
    return torch.tensor(np.random.default_rng(seed).normal(size=shape), requires_grad=requires_grad)


def same(actual, expected, tolerance=1e-9):
    actual, expected = (np.array(t.tolist() if hasattr(t, "tolist") else t) for t in (actual, expected))
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def graph(node):
    """The graph below a node, as nested class names."""
    if node is None:
        return "None"
    inputs = ", ".join(graph(following) for following, _ in node.next_functions)
    return type(node).__name__ + (f"({inputs})" if inputs else "")


def cited(message, *marks):
    """Check that a message names the caller's lines that end in `# <mark>`, by number and by text, in this order."""
    frame = inspect.currentframe().f_back
    source, first = inspect.getsourcelines(frame.f_code)
    position = 0
    for mark in marks:
        ((offset, line),) = ((at, line) for at, line in enumerate(source) if line.rstrip().endswith(f"# {mark}"))
        entry = re.escape(f"{frame.f_code.co_filename}:{first + offset}") + r"\s+" + re.escape(line.strip())
        found = re.compile(entry).search(str(message), position)
        assert found, f"the line marked '{mark}' is missing from:\n{message}"
        position = found.end()
    assert str(Path(mutagrad.__file__).parent) not in str(message)
