import importlib


def test_the_helpers_that_users_layers_import(torch):
    helpers = importlib.import_module(f"{torch.__name__}.nn.modules.utils")
    assert helpers._pair(3) == (3, 3) and helpers._triple([1, 2, 3]) == (1, 2, 3)
    layer = torch.nn.Linear(2, 2)
    state = torch.nn.ModuleDict({"module": layer}).state_dict()
    helpers.consume_prefix_in_state_dict_if_present(state, "module.")
    assert list(state) == ["weight", "bias"] and not layer.load_state_dict(state).missing_keys
