"""Write docs/in-place.md from the op declarations.

python tools/in_place_table.py
"""

import importlib
import pkgutil
from pathlib import Path

import mutagrad
from mutagrad.core.op import OPS
from mutagrad.core.rules import PYTORCH_NAMES

PAGE = Path(__file__).parents[1] / "docs" / "in-place.md"
INTRODUCTION = """\
# Which ops break in place?

None does: after any op you may overwrite its inputs or its result, and the gradient stays right. This table says what
that costs. `tools/in_place_table.py` writes it from the op declarations.

- **free**: backward never reads the value.
- **copy**: the write first copies the value, if the graph is still alive. PyTorch and `strict()` refuse it.
- **free\\***: backward never reads it, but PyTorch saves it, so PyTorch and `strict()` refuse the write.

An op saves only what a wanted gradient reads. The table assumes that all are wanted; in `x * constant`, for one, only
the constant is saved. Views, `cat` and `stack` save nothing. A function that is not listed is built from those that
are, and `explain` shows what it saved. The node is the name in `grad_fn`, less its ending.

| Node | Op | Saves | Writing an input | Writing the result |
|---|---|---|---|---|
"""


def cost(op, name):
    return "copy" if name in op.reads else "free\\*" if op.slots.index(name) in op.checks else "free"


def row(op):
    def shown(name):
        return f"`{PYTORCH_NAMES.get(name, name)}`"

    costs = {name: cost(op, name) for name in op.operands}
    if len(set(costs.values())) == 1:
        inputs = costs[op.operands[0]]
    else:
        inputs = ", ".join(f"{shown(name)} {price}" for name, price in costs.items())
    saves = ", ".join(shown(name) for name in op.slots if name in op.reads) or "nothing"
    node = op.node_class.__name__.rstrip("0123456789").removesuffix("Backwards").removesuffix("Backward")
    return f"| {node} | `{op.name}` | {saves} | {inputs} | {cost(op, 'out')} |\n"


def files():
    for module in pkgutil.walk_packages(mutagrad.__path__, "mutagrad."):
        if module.name != "mutagrad.as_torch":  # importing that one turns the alias on
            importlib.import_module(module.name)  # some ops are declared on first use
    return {PAGE: INTRODUCTION + "".join(sorted((row(op) for op in OPS.values() if op.rules), key=str.lower))}


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
