"""Imports point down the layers only."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import mutagrad

PACKAGE = Path(mutagrad.__file__).parent
# From the bottom up. Whatever is not listed belongs to the training library.
LAYERS = [
    {"lazy"}, {"backends"}, {"core"}, {"autograd"}, {"ops"}, {"library"}, {"compiler"},
    {"diagnostics", "viz"},
    {"compat", "hub", "safetensors", "serialization"}, {"alias", "as_torch"}, {"cli", "__main__"},
]  # fmt: skip


def height(part):
    return next((n for n, layer in enumerate(LAYERS) if part in layer), LAYERS.index({"library"}))


def imported(source, package):
    """The modules that some source imports, at any depth in it."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def upward_imports(source, part, package):
    names = [name.split(".") for name in imported(source, package)]
    return [
        ".".join(name)
        for name in names
        if name[0] == "torch" or (name[0] == "mutagrad" and (len(name) < 2 or height(name[1]) > height(part)))
    ]


def test_no_module_imports_a_higher_layer_or_pytorch():
    found = {}
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        if parts != ("__init__",) and (
            names := upward_imports(path.read_text(), parts[0], ".".join(("mutagrad", *parts[:-1])))
        ):
            found["/".join(parts)] = names
    assert not found


def test_the_check_can_fail():
    source = "from .. import backends, ops\ndef f():\n    import torch\n    from ..nn import Module"
    assert upward_imports(source, "core", "mutagrad.core") == ["mutagrad.ops", "torch", "mutagrad.nn.Module"]


def test_the_import_loads_nothing_large():
    script = "import sys, mutagrad; print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )
    large = "llvmlite scipy numpy.random ml_dtypes graphviz safetensors multiprocessing"
    ours = "compat distributions fft func linalg special utils.data viz"
    assert "mutagrad.ops" in loaded and not loaded & {*large.split(), *(f"mutagrad.{name}" for name in ours.split())}


def test_a_family_loads_on_first_use_by_any_of_its_names():
    script = """
import sys, mutagrad as torch
assert not {"mutagrad.ops.sorting", "mutagrad.ops.printing", "mutagrad.ops.scans"} & set(sys.modules)
x = torch.tensor([2.0, 1.0], requires_grad=True)
print(torch.sort(x).indices, x.cumprod(0).tolist(), torch.Tensor.trace.__name__, "einsum" in dir(torch))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "tensor([1, 0]) [2.0, 2.0] trace True\n", done.stderr
