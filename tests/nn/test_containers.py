"""Each script runs on both libraries, and must leave the same container and the same `result`."""

from collections import OrderedDict

import pytest
import torch as pytorch

import mutagrad

SEQUENCE_EDITS = [
    "result = c[-1], c[1:], len(c), list(c)",
    "c[1] = Sigmoid(); c.append(ReLU()).extend(Sequential(Tanh()))",
    "c.insert(1, Sigmoid()); result = c.pop(0)",
    "del c[:2]",
    "del c[-2]",
    "result = c + c",
    "c += type(c)(*c) if isinstance(c, Sequential) else list(c)",
    "c[3]",
    "c.append(3)",
]
DICTIONARY_EDITS = [
    "result = len(c), list(c), list(c.keys()), [key for key, _ in c.items()], len(list(c.values())), 'a' in c",
    "c['c'] = new(); del c['b']",
    "c.update([('z', new()), ('y', new())]); c.pop('a')",
    "c.clear()",
    "c.update([('z',)])",
    "c.update(3)",
]
SCRIPTS = [
    *[f"c = Sequential(Linear(1, 2), Tanh(), Tanh()); {edit}" for edit in [*SEQUENCE_EDITS, "result = 2 * c; c *= 2"]],
    *[f"c = ModuleList([Linear(1, 2), Tanh(), Tanh()]); {edit}" for edit in [*SEQUENCE_EDITS, "c.extend(3)"]],
    *[f"new = ReLU; c = ModuleDict({{'b': Linear(1, 2), 'a': new()}}); {edit}" for edit in DICTIONARY_EDITS],
    *[f"new = lambda: ones(2, 1); c = ParameterDict({{'b': new(), 'a': 3}}); {edit}" for edit in DICTIONARY_EDITS],
    "c = Sequential(OrderedDict(first=Linear(1, 2), then=Tanh())); result = c.then, c[1:]",
    "c = ModuleList(); result = c, ModuleDict(), ParameterList(), Sequential()",
    "c = ModuleList(Sequential(Linear(1, 1)) for _ in range(3))",
    "c = ModuleDict({'keys': ReLU()})",
    "c = ModuleDict(); c['absent']",
    "c = ParameterList([ones(2), Parameter(ones(1, 3)), 'text']); c[0] = ones(4); c += [ones(1)]; result = c[1:], c[0]",
    "c = ParameterList(ones(2))",
    "c = ParameterDict({'a': ones(1)}); result = c | c.fromkeys('bc', ones(2)), c.get('z'), c.setdefault('d', ones(1))",
    "c = ParameterDict({'a': ones(1), 'b': ones(2)}); result = c.copy(), list(reversed(c)), c.popitem()",
]


def run(torch, script):
    names = vars(torch.nn) | {"ones": torch.ones, "OrderedDict": OrderedDict, "result": None}
    try:
        exec(script, names)
    except (TypeError, ValueError, LookupError) as error:
        return type(error)
    return repr(names["c"]), list(names["c"].state_dict()), repr(names["result"])


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_container_behaves_as_pytorchs(script):
    assert run(mutagrad, script) == run(pytorch, script)


def test_appending_to_a_slice_replaces_nothing():
    nn = mutagrad.nn
    tail = nn.Sequential(nn.ReLU(), nn.Tanh())[1:].append(nn.Sigmoid())
    assert [type(module) for module in tail] == [nn.Tanh, nn.Sigmoid]
