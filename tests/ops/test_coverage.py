"""Every declared op is run by an entry of some catalogue, forward or backward."""

import importlib
from pathlib import Path

from ops.harness import Sample, on_view
from ops.judging import attempt

import mutagrad
import mutagrad.nn
from mutagrad.core.op import OPS
from mutagrad.core.state import modes
from mutagrad.core.variadic import Variadic
from mutagrad.core.views import ViewOp
from mutagrad.core.writes import InPlace
from mutagrad.core.xp import TENSORS
from mutagrad.ops.deferred import FAMILIES

TESTS = Path(__file__).parents[1]


class Witness:
    outer = None

    def __init__(self):
        self.seen = set()

    def __call__(self, op, call, args):
        self.seen.add(getattr(op.op if isinstance(op, InPlace) else op, "name", None))
        return call(*args)

    def made(self, tensor):
        pass


def declared():
    for family in FAMILIES:
        importlib.import_module(f"mutagrad.ops.{family}")
    owners = [getattr(function, "__self__", None) for function in vars(TENSORS).values()]
    ops = [*OPS.values(), *[owner for owner in owners if isinstance(owner, ViewOp | Variadic)]]
    return {op.name for op in ops}


DECLARED = declared()  # before any test declares ops of its own


def entries():
    for path in sorted(TESTS.glob("*/catalogue*.py")):
        for entry in importlib.import_module(f"{path.parent.name}.{path.stem}").CASES:
            yield entry
            if entry.in_place and "in_place" not in entry.but:
                yield on_view(entry)


def test_every_op_is_in_a_catalogue():
    witness = Witness()
    with modes(interceptor=witness):
        for entry in entries():
            for dtype in "float64", "complex128", "int64":
                sample = Sample(entry, dtype)
                attempt(sample.run, mutagrad)
                attempt(lambda library, sample=sample: sample.grads(library, create_graph=True), mutagrad)
    assert not (missing := DECLARED - witness.seen), f"no catalogue entry runs {sorted(missing)}"
