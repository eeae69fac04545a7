"""Neural networks: modules that hold parameters, and the functions that they apply."""

from . import functional, init, utils
from .modules import *  # noqa: F403
from .parameter import Buffer, Parameter, UninitializedParameter
