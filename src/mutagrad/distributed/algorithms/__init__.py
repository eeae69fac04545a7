"""Ways of training that build on the collectives."""

from .join import Join, Joinable, JoinHook
