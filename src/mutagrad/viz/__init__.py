"""Pictures of the autograd graph. They need the extra `viz`, and no `dot` program."""

try:
    from .classic import make_dot
    from .files import save
    from .render import Graph
except ModuleNotFoundError as error:
    error.add_note("mutagrad.viz needs the extra `viz`: pip install graphviz pygraphviz")
    raise

__all__ = ["Graph", "make_dot", "save"]
