import warnings

import pytest

import mutagrad


@pytest.fixture(autouse=True)
def seeded():
    mutagrad.manual_seed(0)


@pytest.fixture(autouse=True)
def no_unexpected_fallback(request):
    """A step that falls back gives the right results, so a test would not otherwise notice."""
    with warnings.catch_warnings():
        if not request.node.get_closest_marker("filterwarnings"):
            warnings.simplefilter("error", mutagrad.compiler.FallbackWarning)
        yield
