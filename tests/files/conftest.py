import pytest
from files.exchange import DIRECTIONS


@pytest.fixture(params=DIRECTIONS)
def libraries(request):
    """The library that writes a file, and the one that reads it."""
    return DIRECTIONS[request.param]
