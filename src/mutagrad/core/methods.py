"""A base for `Tensor` that only editors and type checkers need.

The layers above attach Tensor's methods when they are imported. `methods.pyi`, which
`tools/stubs.py` writes, lists them all with their signatures and docstrings.
"""


class Methods:
    __slots__ = ()
