import numpy as np
import pytest

from mutagrad.backends import fusion, settings
from mutagrad.backends.native import capi


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def use_target():
    """Switches the target, and puts all settings back afterwards."""
    target, threads = settings.target(), settings.threads()
    yield settings.set_target
    settings.set_target(target)
    settings.set_threads(threads)


@pytest.fixture
def portable(use_target):
    use_target(None)


@pytest.fixture(params=["host", "avx2", "baseline", "wide"])
def target(request, use_target):
    """Each target in turn, on three threads. LLVM splits the AVX-512 tiles of "wide" to fit any host."""
    if request.param == "wide":
        chosen = settings.find_target("host")._replace(vector_bytes=64, registers=32)
    else:
        try:
            chosen = settings.find_target(request.param)
        except ValueError as error:
            pytest.skip(str(error))
    use_target(chosen)
    settings.set_threads(3)
    return chosen


@pytest.fixture
def launches(monkeypatch, use_target):
    """A list that gains an entry whenever native code has done a piece of work."""
    done, builtin = [], capi.builtin

    def counted(address, owner):
        kernel = builtin(address, owner)

        def call(*operands):
            result = kernel(*operands)
            if result is not None:
                done.append(address)
            return result

        return call

    monkeypatch.setattr(capi, "builtin", counted)
    use_target(settings.target())  # forgets the plans made so far
    return done


@pytest.fixture
def eager_fusion(monkeypatch):
    """Formulas are compiled after their first call."""
    monkeypatch.setattr(fusion, "COMPILE_SECONDS", 0)
