"""The errors of communication."""


class DistError(RuntimeError):
    """The ranks could not communicate: one has gone, is late, or disagrees with the others."""


DistBackendError = DistNetworkError = DistStoreError = DistError

INSTALL = 'In a clone of mutagrad, run `pip install ".[distributed]"`, which installs mpi4py and mpich.'
