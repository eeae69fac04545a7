"""The version, and the GPU toolkits that this was built with: none."""

from . import __version__ as __version__

debug = False
cuda = hip = rocm = xpu = git_version = None
