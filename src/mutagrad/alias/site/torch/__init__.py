"""Not PyTorch: this is mutagrad, under its alias."""

import sys

from mutagrad.alias.modules import install

install(sys.modules[__name__])
del install, sys
