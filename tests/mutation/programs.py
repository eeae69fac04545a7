"""Random programs of views, writes, detaches and backward calls, as source text that either library can run."""

import random
from dataclasses import dataclass

import numpy as np

import mutagrad

PRELUDE = """
logaddexp = torch.logaddexp
x = torch.tensor(X, requires_grad=True)
w = torch.tensor(W, requires_grad=True)
c = torch.tensor(C)

class Triple(torch.autograd.Function):
    @staticmethod
    def forward(ctx, t):
        ctx.mark_dirty(t)
        return t.mul_(3)

    @staticmethod
    def backward(ctx, g):
        return g * 3

    @staticmethod
    def jvp(ctx, tangent):
        return tangent * 3

class Exp(torch.autograd.Function):
    @staticmethod
    def forward(ctx, t):
        ctx.mark_dirty(t.exp_())
        ctx.save_for_backward(t)
        ctx.save_for_forward(t)
        return t

    @staticmethod
    def backward(ctx, g):
        return g * ctx.saved_tensors[0]

    jvp = backward

def slopes(loss, create_graph=False):
    loss = loss + (x * 0).sum() + (w * 0).sum()
    return torch.autograd.grad(loss, (x, w), retain_graph=True, create_graph=create_graph)

def unrelated_backward():
    torch.autograd.grad((w * 2).sum(), w)

def last(index):
    return [i for i, at in enumerate(index) if at not in index[i + 1 :]]
"""

COMPUTE = [
    "{t} * 1", "{t} + 0.5", "{t}.sin()", "{t}.tanh()", "{t}.sigmoid()", "{t} * {a}", "{t} - {a}", "{t}.clone()",
    "{t} / ({a} * {a} + 1)", "{t}.softmax(-1)", "{t}.sum(0)", "{t} * {t}", "logaddexp({t}, {a})",
    "torch.zeros_like({t})", "torch.where({t} > 0.123, {t}, {a})", "torch.stack([{t}, {t}.cos()])",
]  # fmt: skip
COMPUTE_ON_ROWS = ["{t}[{index}]", "{t}.index_select(0, torch.tensor({index}))", "{t}[{t} > 0.123].sum()"]
COMPUTE_ON_MATRICES = ["{t} @ {t}.t() / 4", "{t}.gather(0, torch.tensor([{index}]).t())"]
VIEWS = ["{t}[...]", "{t}[None]", "{t}.squeeze()", "{t}.view(-1)", "{t}.view_as({t})", "{t}.expand(2, *{t}.shape)"]
VIEWS_OF_ROWS = [
    "{t}[{i}]", "{t}[{i}]", "{t}[{i}:]", "{t}[:{i} + 1]", "{t}[::2]", "{t}[..., 0]", "{t}[..., 1:]", "{t}[..., :-1]",
    "{t}.chunk(2)[-1]", "{t}.split(2, -1)[0]", "{t}.unbind()[{i}]", "{t}.unfold(0, 2, 1)", "{t}.unfold(-1, 2, 2)",
    "{t}.view(2, -1)", "{t}.transpose(0, -1)", "{t}.as_strided((2, 2), (2, 1))", "{t}.as_strided((3,), (1,), 1)",
]  # fmt: skip
VIEWS_OF_MATRICES = ["{t}.t()", "{t}.t()", "{t}.diagonal()", "{t}.diagonal(1)", "{t}[:, 1]", "{t}[1:, 1:]"]
ALIASES = ["{t}.detach()", "{t}.data", "torch.from_numpy({t}.detach().numpy())"]
RESHAPES = ["{t}.t_()", "{t}.unsqueeze_(0)", "{t}.squeeze_()"]
# Each write, and the target's new value written without mutation.
WRITES = [
    ("{t}.add_({a})", "{t} + {a}"),
    ("{t} -= {a}", "{t} - {a}"),
    ("{t}.mul_({a})", "{t} * {a}"),
    ("{t}.mul_(0.5)", "{t} * 0.5"),
    ("{t}.div_({a} * {a} + 1)", "{t} / ({a} * {a} + 1)"),
    ("{t}.addcmul_({a}, {a}, value=0.25)", "{t} + 0.25 * {a} * {a}"),
    ("{t}.sin_()", "{t}.sin()"),
    ("{t}.tanh_()", "{t}.tanh()"),
    ("{t}.sigmoid_()", "{t}.sigmoid()"),
    ("{t}.sub_(0.123).relu_()", "({t} - 0.123).relu()"),
    ("{t}.clamp_(-0.613, 0.717)", "{t}.clamp(-0.613, 0.717)"),
    ("{t}.copy_({a})", "{a}.expand_as({t})"),
    ("{t}[...] = {a}", "{a}.expand_as({t})"),
    ("{t}.masked_fill_({t} > 0.123, -0.5)", "{t}.masked_fill({t} > 0.123, -0.5)"),
    ("Triple.apply({t})", "{t} * 3"),
    ("Exp.apply({t}.tanh_())", "{t}.tanh().exp()"),
]
FILLS = [
    ("{t}.zero_()", "torch.zeros_like({t})"),
    ("{t}.fill_(0.75)", "torch.full_like({t}, 0.75)"),
    ("{t}.fill_({a}.mean())", "{a}.mean().expand_as({t})"),
]
ROWS = "{a}.expand_as({t})[{other}]"
WRITES_TO_ROWS = [
    ("{t}[{t} > 0.123] = {a}.mean()", "torch.where({t} > 0.123, {a}.mean(), {t})"),
    ("{t}[{i}] = {t}[-1].sin()", "{t}.index_copy(0, torch.tensor([{i}]), {t}[-1:].sin())"),
    ("{t}[1:] = {t}[:-1]", "torch.cat([{t}[:1], {t}[:-1]])"),
    ("{t}[{i}] *= {t}[0]", "{t}.index_copy(0, torch.tensor([{i}]), ({t}[{i}] * {t}[0])[None])"),
    (
        "{t}[{index}] = " + ROWS,
        "{t}.index_copy(0, torch.tensor({index})[last({index})], " + ROWS + "[last({index})])",
    ),
    ("{t}.index_add_(0, torch.tensor({index}), " + ROWS + ")", "{t}.index_add(0, torch.tensor({index}), " + ROWS + ")"),
    (
        "{t}.index_copy_(0, torch.tensor([{i}]), {a}.expand_as({t})[-1:] * 2)",
        "{t}.index_copy(0, torch.tensor([{i}]), {a}.expand_as({t})[-1:] * 2)",
    ),
    (
        "{t}.scatter_(0, torch.full_like({t}[:1], {i}).long(), {a}.expand_as({t})[:1].cos())",
        "{t}.scatter(0, torch.full_like({t}[:1], {i}).long(), {a}.expand_as({t})[:1].cos())",
    ),
]


@dataclass
class Statement:
    kind: str
    source: str
    name: str = ""  # what it defines or writes to
    pure: str = ""  # its meaning, as an expression
    of: str = ""  # the tensor that a view or an alias is taken from
    strides: tuple = ()


class Machine:
    """Runs statements on one library."""

    def __init__(self, library, seed):
        rng = np.random.default_rng(seed)
        self.names = {
            "torch": library,
            "X": rng.normal(size=(4, 4)),
            "W": rng.normal(size=4),
            "C": rng.normal(size=(4, 4)),
        }
        self.names["found"] = []
        exec(_PRELUDE, self.names)

    def run(self, statement):
        exec(statement.source, self.names)


_PRELUDE = compile(PRELUDE, "<prelude>", "exec")


def overlaps_itself(tensor):
    steps = [np.arange(size) * step for size, step in zip(tensor.shape, tensor.stride())]
    return len(np.unique(sum(np.meshgrid(*steps), 0))) < tensor.numel()


class Writer:
    """Writes a program while running it, so that each statement fits the tensors that exist.

    With `legal`, it keeps to what mutagrad accepts by default. Otherwise it also writes to leaves and
    to views made under no_grad.
    """

    def __init__(self, seed, legal=True):
        self.random, self.legal = random.Random(seed), legal
        self.machine = Machine(mutagrad, seed)
        self.tensors, self.statements = ["x", "w", "c"], []

    def __getitem__(self, name):
        return self.machine.names[name]

    def write(self, length):
        """Yields each statement before it is run."""
        kinds = [self.compute] * 5 + [self.view] * 6 + [self.mutate] * 9 + [self.alias, self.unrecorded, self.backward]
        kinds += [self.reshape] * (self.random.random() < 0.5)
        for step in range(length + 1):
            statement = self.finish() if step == length else (self.compute if step < 2 else self.random.choice(kinds))()
            if statement is not None:
                yield statement
                self.machine.run(statement)
                if statement.name and statement.name not in self.tensors:
                    statement.strides = self[statement.name].stride()
                    self.tensors.append(statement.name)

    def pick(self):
        return self.random.choice(self.tensors[-4:] if self.random.random() < 0.6 else self.tensors)

    def fields(self, name):
        shape = self[name].shape
        fitting = [other for other in self.tensors if self[other].shape in (shape, shape[1:], ())]
        rows = range(shape[0] if shape else 1)
        index, other = self.random.choices(rows, k=3), self.random.choices(rows, k=3)
        return {"t": name, "a": self.random.choice(fitting), "i": index[0], "index": index, "other": other}

    def choose(self, name, general, rows=(), matrices=()):
        ndim = self[name].ndim
        return self.random.choice([*general, *rows * (ndim > 0), *matrices * (ndim == 2)])

    def define(self, kind, template, of):
        name, pure = f"t{len(self.tensors)}", template.format(**self.fields(of))
        return Statement(kind, f"{name} = {pure}", name, pure, of)

    def compute(self):
        name = self.pick()
        if self[name].numel() <= 32:
            return self.define("compute", self.choose(name, COMPUTE, COMPUTE_ON_ROWS, COMPUTE_ON_MATRICES), name)

    def view(self):
        name = self.pick()
        statement = self.define("view", self.choose(name, VIEWS, VIEWS_OF_ROWS, VIEWS_OF_MATRICES), name)
        base = self[name] if self[name]._base is None else self[name]._base
        whole = base.is_contiguous() and not base.storage_offset() and base.numel() >= 4
        try:
            made = eval(statement.pure, {name: self[name].detach()})
        except (RuntimeError, IndexError):  # the strides or the sizes do not allow it
            return None
        if "as_strided" in statement.pure and not (whole and made.storage_offset() + 4 <= base.numel()):
            return None
        if not self.legal and self.random.random() < 0.1:
            statement.source = f"with torch.no_grad(): {statement.source}"
        return statement if 0 < made.numel() <= 64 and made.ndim <= 4 else None

    def alias(self):
        name = self.pick()
        if not overlaps_itself(self[name]):
            return self.define("alias", self.random.choice(ALIASES), name)

    def is_parameter(self, name):
        return self[name] is self["x"] or self[name] is self["w"] or any(self[name]._base is self[n] for n in "xw")

    def a_write(self, kind, name):
        fills_only = overlaps_itself(self[name])
        if fills_only and not self.legal:
            return None  # PyTorch refuses some of these by accident, and gets others wrong
        source, pure = self.choose(name, FILLS) if fills_only else self.choose(name, WRITES + FILLS, WRITES_TO_ROWS)
        fields = self.fields(name)
        return Statement(kind, source.format(**fields), name, pure.format(**fields))

    def mutate(self):
        name = self.pick()
        if not self.is_parameter(name) or (not self.legal and self.random.random() < 0.1):
            return self.a_write("write", name)

    def unrecorded(self):
        name = self.pick()
        if self.random.random() < 0.25 and not overlaps_itself(self[name]):
            return Statement("unrecorded", f"{name}.detach().numpy()[...] *= 0.5", name, f"{name} * 0.5")
        statement = self.a_write("unrecorded", name)
        if statement is not None:
            statement.source = f"with torch.no_grad(): {statement.source}"
        return statement

    def reshape(self):
        name = self.pick()
        if not self.is_parameter(name) and self[name].ndim <= 2:
            source = self.random.choice(RESHAPES).format(t=name)
            return Statement("reshape", source, name, source)

    def loss(self, names):
        return " + ".join(f"({name} * {1 + at / 7:.3f}).sin().sum()" for at, name in enumerate(names))

    def backward(self):
        loss, choice = self.loss([self.pick(), self.pick()]), self.random.random()
        if choice < 0.4:
            return Statement("observe", f"found.extend(slopes({loss}))")
        if choice < 0.6:  # one that frees its graph, after which overwrites may drop history
            return Statement("observe", "unrelated_backward()")
        return self.define("compute", f"slopes({loss}, True)[{choice < 0.8:d}].tanh()", "x")

    def finish(self):
        names = self.tensors if self.legal else self.random.sample(self.tensors, 2)
        return Statement(
            "observe",
            f"first = slopes({self.loss(names)}, True)\n"
            "found.extend([*first, *slopes(first[0].sin().sum() + first[1].cos().sum())])",
        )
