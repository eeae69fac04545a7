"""Tensors, their memory and their history, and how an op is declared and called.

`docs/architecture.md` gives the order in which to read these files.
"""
