"""Collectives that autograd differentiates."""

from . import functional
from .functional import all_gather, all_reduce
