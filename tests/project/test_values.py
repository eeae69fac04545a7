"""A capture sees ops and writes only. So no other code may read a tensor's values without telling it.

Outside an op's `forward`, a use of `tensor._array` or `xp.raw(value)` has to be for the layout or the dtype. This
finds each use that is not plainly so. Those in `REVIEWED` have been read, and are safe for the reason given.
"""

import ast
from pathlib import Path

import mutagrad

PACKAGE = Path(mutagrad.__file__).parent
LAYOUT = {"shape", "ndim", "dtype", "size", "itemsize", "strides", "flags", "nbytes"}
BLIND = {"len", "address", "span", "overlaps_itself", "is_dense", "lies_within", "window_step", "alias", "common"}
BLIND |= {"empty_like", "zeros_like", "full_like", "may_share_memory"}
SAFE = {"plain", "intercepted", "refuse", "announced", "assign"}  # a capture does not come that way, or is told
REVIEWED = {
    "it runs ops, keeps the graph, or is a capture's own way in": """
        core/bfloat16.py core/capture.py core/gradients.py core/leaves.py core/op.py core/pointwise.py
        core/protection.py core/rules.py core/saving.py core/state.py core/targets.py core/tensor.py core/views.py
        core/writes.py optim/fused.py ops/creation.py:make autograd/batching/tape.py
    """,
    "what leads there refuses the capture": """
        autograd/anomaly_mode.py autograd/gradcheck.py compat/tensors.py distributed/payloads.py
        distributed/algorithms/join.py:_exchange
        nn/parallel/agreement.py nn/parallel/reducer.py optim/lbfgs.py utils/checkpoint.py
    """,
    "only a backward on arrays, or a worker process, reads them": """
        autograd/differentiate.py:_seed autograd/hooks.py:from_user utils/data/transport.py
    """,
    "it makes a view, asks about the layout, or hands the array to a short path": """
        autograd/duals.py:_push autograd/duals.py:attach nn/functional/attention.py:scaled_dot_product_attention
        nn/functional/distances.py:pdist nn/functional/grids.py:_suits_kernel ops/convert.py:is_contiguous
        ops/exchange.py:__dlpack_device__ ops/fourier.py:_multiplicity ops/indexing.py:__getitem__
        nn/functional/likelihoods.py:ctc_loss ops/choosing.py:_clamped
        ops/products.py:_recorded_linear ops/strided.py:_window_of ops/views.py:view
    """,
    "the tensor was just made of a Python number": "nn/functional/padding.py:pad",
}


class Uses:
    def __init__(self, source):
        self.tree = ast.parse(source)
        self.parents = {child: parent for parent in ast.walk(self.tree) for child in ast.iter_child_nodes(parent)}

    def functions_around(self, node):
        while node := self.parents.get(node):
            if isinstance(node, ast.FunctionDef):
                yield node

    def is_blind(self, node):
        """Whether nothing is done with this expression that could depend on the array's values."""
        parent = self.parents[node]
        if isinstance(parent, ast.List | ast.Tuple) and isinstance(self.parents[parent], ast.Call):
            parent = self.parents[parent]
        match parent:
            case ast.Attribute(attr=name):
                return name in LAYOUT
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
                return name in BLIND
            case ast.Compare(ops=[ast.Is() | ast.IsNot()]):
                return True
            case ast.Assign(targets=[ast.Name() as target]):
                return self.is_blind_variable(target)
            case ast.NamedExpr(target=target):
                return self.is_blind(parent) and self.is_blind_variable(target)
            case ast.Tuple(elts=values) if isinstance(assignment := self.parents[parent], ast.Assign):
                targets = getattr(assignment.targets[0], "elts", ())
                return len(targets) == len(values) and self.is_blind_variable(targets[values.index(node)])
        return False

    def is_blind_variable(self, target):
        scope = next(self.functions_around(target), self.tree)
        names = [node for node in ast.walk(scope) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
        return isinstance(target, ast.Name) and all(self.is_blind(node) for node in names if node.id == target.id)

    def unseen(self):
        """The functions that may read values behind a capture's back."""
        for node in ast.walk(self.tree):
            is_array = isinstance(node, ast.Attribute) and node.attr == "_array" and isinstance(node.ctx, ast.Load)
            if (is_array or getattr(getattr(node, "func", None), "attr", "") == "raw") and not self.is_blind(node):
                around = list(self.functions_around(node))
                words = {getattr(each, "attr", getattr(each, "id", "")) for f in around[:1] for each in ast.walk(f)}
                if words.isdisjoint(SAFE):
                    yield around[-1].name if around else "<module>"


def test_values_are_read_only_where_a_capture_is_told():
    found = set()
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE).as_posix()
        if not name.startswith(("backends/", "compiler/")):
            found |= {f"{name}:{function}" for function in Uses(path.read_text()).unseen()}
    reviewed = {entry for entries in REVIEWED.values() for entry in entries.split()}
    assert sorted(each for each in found if not {each, each.partition(":")[0]} & reviewed) == []
    assert sorted(reviewed - found - {each.partition(":")[0] for each in found}) == []


def test_the_check_can_fail():
    source = """
def peeks(x):
    array = x._array
    return array.shape, array.any()
def passes_on(xp, x):
    return f(xp.raw(x))
def measures(x):
    array, n = x._array, 1
    return len(array) + array.ndim + x._array.size
"""
    assert set(Uses(source).unseen()) == {"peeks", "passes_on"}
