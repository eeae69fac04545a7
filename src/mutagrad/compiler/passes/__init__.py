"""From what was captured to what is replayed. Each pass changes the graph in place, in this order."""

from ..graph import Graph
from .dead import remove_dead
from .functional import make_functional
from .fusion import Group, fuse
from .in_place import put_in_place
from .layouts import choose_layouts
from .lowering import lower
from .repeats import remove_repeats
from .sums import split_sums


def optimize(graph: Graph) -> tuple[list[Group], list[Group]]:
    """The kernels up to the last that can fail, and those after it. Only the latter write to the inputs."""
    make_functional(graph)
    lower(graph)
    choose_layouts(graph)
    remove_repeats(graph)
    remove_dead(graph)
    tentative, committed = put_in_place(graph)
    first, second = fuse(graph, tentative, committed)
    return split_sums(first), split_sums(second)
