"""What a program with writes means, worked out on PyTorch without ever changing a tensor's values in place.

Memory is a flat tensor that each write replaces. A name stands for positions in it. Tensors that share
memory but not history, such as `t` and `t.detach()`, each have a flat tensor of their own with the same values.
"""

import numpy as np
import torch
from mutation.programs import Machine


class History:
    def __init__(self, flat, family):
        self.flat, self.family = flat, family
        family.append(self)


class Oracle:
    def __init__(self, seed, nudge=None):
        """With a generator as `nudge`, each input moves by up to 4 units in its last place."""
        self.globals = Machine(torch, seed).names
        # The second derivative of PyTorch's own is NaN where the operands are far apart.
        self.globals["logaddexp"] = lambda a, b: torch.stack(torch.broadcast_tensors(a, b)).logsumexp(0)
        self.found = self.globals["found"]
        self.places = {}
        for name in "xwc":
            if nudge is not None:
                values = self.globals[name].detach().numpy()
                values += np.spacing(values) * nudge.integers(-4, 5, values.shape)
            self.adopt(name, self.globals[name], self.globals[name].stride())

    def adopt(self, name, value, strides):
        positions = torch.arange(value.numel()).as_strided(value.shape, strides)
        flat = torch.zeros(value.numel(), dtype=torch.float64).index_put(
            (positions.flatten().clone(),), value.flatten()
        )
        self.places[name] = History(flat, []), positions

    def __getitem__(self, name):
        history, positions = self.places[name]
        return history.flat[positions.flatten().clone()].reshape(positions.shape)

    def run(self, statement):
        name, kind = statement.name, statement.kind
        if kind == "observe":
            exec(statement.source, self.globals, Scope(self))
        elif kind == "compute":
            self.adopt(name, eval(statement.pure, self.globals, Scope(self)), statement.strides)
        elif kind in ("view", "reshape"):
            source = statement.of or name
            history, positions = self.places[source]
            self.places[name] = history, eval(statement.pure, {source: positions[...]})
        elif kind == "alias":
            history, positions = self.places[statement.of]
            if "from_numpy" in statement.pure:  # its storage offsets count from its own first element
                positions = torch.from_numpy(positions.numpy())
            self.places[name] = History(history.flat.detach(), history.family), positions
        else:
            self.write(name, eval(statement.pure, self.globals, Scope(self)), recorded=kind == "write")

    def write(self, name, value, recorded):
        history, positions = self.places[name]
        targets, first = map(torch.tensor, np.unique(positions.flatten().numpy(), return_index=True))
        flat = history.flat.index_put((targets,), value.flatten()[first])
        for other in history.family:
            # To the other histories, and to all if it is not recorded, a write counts as the identity.
            identity = flat.detach() + (other.flat - other.flat.detach())
            other.flat = flat if recorded and other is history else identity


class Scope(dict):
    def __init__(self, oracle):
        self.oracle = oracle

    def __missing__(self, name):
        return self.oracle[name]
