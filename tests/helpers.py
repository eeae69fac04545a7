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
