"""`import mutagrad.as_torch` makes `torch` mean mutagrad, in this process and in those that it starts."""

import sys

from .alias import switch_on

sys.modules[__name__] = switch_on()  # so that `import mutagrad.as_torch as torch` does what it says
