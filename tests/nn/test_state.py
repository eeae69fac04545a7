"""`state_dict` and `load_state_dict`. A test that takes `torch` runs on PyTorch too."""

import copy

import pytest
from nn.test_module import model

import mutagrad


def values(module):
    return {key: value.tolist() for key, value in module.state_dict().items()}


def test_the_state_shares_memory_and_has_no_history(torch):
    net = model(torch)
    state = net.state_dict()
    assert list(state) == ["scale", "steps", "body.0.weight", "body.0.bias", "again.weight", "again.bias"]
    assert list(state._metadata) == ["", "body", "body.0", "body.1", "again"]
    assert not state["scale"].requires_grad
    state["scale"].zero_()
    assert net.scale.tolist() == [0, 0]
    assert net.state_dict(prefix="net.", keep_vars=True)["net.scale"] is net.scale


def test_loading_copies_into_the_same_tensors(torch):
    source, net = model(torch).double(), model(torch)
    weight = net.again.weight
    assert repr(net.load_state_dict(source.state_dict())) == "<All keys matched successfully>"
    assert (net.again.weight is weight, weight.dtype) == (True, torch.float32)
    assert values(net) == values(source)


def test_assigning_takes_over_the_tensors(torch):
    source, net = model(torch).double(), model(torch).requires_grad_(False)
    net.load_state_dict(source.state_dict(), assign=True)
    assert (type(net.scale), net.scale.requires_grad) == (torch.nn.Parameter, False)
    assert net.scale.data_ptr() == source.scale.data_ptr()


def test_keys_that_do_not_match_are_reported(torch):
    net = model(torch)
    state = net.state_dict() | {"cache": torch.ones(2), "body.0.extra": 1, "body.7.weight": 2}
    del state["scale"]
    assert net.load_state_dict(state, strict=False) == (["scale"], ["cache", "body.7.weight", "body.0.extra"])
    with pytest.raises(RuntimeError) as caught:
        net.load_state_dict(state | {"steps": torch.ones(2)})
    assert str(caught.value).split("\n\t") == [
        "Error(s) in loading state_dict for Module:",
        'Missing key(s) in state_dict: "scale". ',
        'Unexpected key(s) in state_dict: "cache", "body.7.weight", "body.0.extra". ',
        "size mismatch for steps: copying a param with shape torch.Size([2]) from checkpoint, the shape in current "
        "model is torch.Size([]).",
    ]


@pytest.mark.parametrize("assign", [False, True])
@pytest.mark.parametrize("flaw", [{"again.bias": mutagrad.ones(3)}, {"again.bias": [1, 2]}, {"extra": 0}])
def test_a_failed_load_changes_nothing(flaw, assign):
    net = model(mutagrad)
    before, parameters = values(net), list(net.parameters())
    with pytest.raises(RuntimeError, match="in loading state_dict"):
        net.load_state_dict({key: value + 1 for key, value in net.state_dict().items()} | flaw, assign=assign)
    assert values(net) == before
    assert all(now is then for now, then in zip(net.parameters(), parameters))


def test_hooks_and_overrides_can_rename_keys(torch):
    class Renamed(torch.nn.Linear):
        _version = 2

        def _load_from_state_dict(self, state, prefix, metadata, *rest):
            assert metadata == {"version": 2}
            state[prefix + "weight"] = state.pop(prefix + "w")
            super()._load_from_state_dict(state, prefix, metadata, *rest)

    def rename(module, state, prefix, metadata):
        state[prefix + "w"] = state.pop(prefix + "weight")

    layer, calls = Renamed(2, 2), []
    layer.register_state_dict_pre_hook(lambda module, prefix, keep_vars: calls.append(prefix))
    layer.register_state_dict_post_hook(rename)
    layer.register_load_state_dict_pre_hook(lambda module, state, prefix, *rest: state.pop(prefix + "bias"))
    layer.register_load_state_dict_post_hook(lambda module, keys: calls.append(keys.missing_keys.pop()))
    net = torch.nn.Sequential(layer)
    state = copy.deepcopy(net.state_dict())
    state["0.w"].zero_()
    net.load_state_dict(state)
    assert (calls, list(state), layer.weight.any().item()) == (["0.", "0.bias"], ["0.bias", "0.w"], False)


def test_extra_state_is_saved_and_loaded(torch):
    class Counting(torch.nn.Module):
        count = 0

        def get_extra_state(self):
            return self.count

        def set_extra_state(self, state):
            self.count = state

    module = Counting()
    module.load_state_dict({"_extra_state": 3})
    assert module.state_dict() == {"_extra_state": 3}
    with pytest.raises(RuntimeError):
        module.load_state_dict({"_extra_state": 4, "other": 0})
    assert module.count == (3 if torch is mutagrad else 4)
