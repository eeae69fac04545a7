import gc

import pytest
import torch as pytorch

import mutagrad
from mutagrad.core import short

pytorch.set_num_threads(1)
short.PATIENCE = 0  # or tests, which call each op a few times, would not reach the paths that programs run on


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk through PyTorch and every test


@pytest.fixture(params=[mutagrad, pytorch], ids=["mutagrad", "pytorch"])
def torch(request):
    """Each library in turn, for behaviour that is meant to be PyTorch's: the test is then its own judge."""
    return request.param


@pytest.fixture
def no_collector():
    """With the garbage collector off, anything that a cycle holds stays alive."""
    gc.collect()
    gc.disable()
    yield
    gc.enable()
