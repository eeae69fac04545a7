"""`Module` and `Parameter`. A test that takes `torch` runs on PyTorch too."""

import copy
import pickle
import weakref

import pytest

import mutagrad
from mutagrad import nn

COPIERS = [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]


def model(torch):
    nn, shared = torch.nn, torch.nn.Linear(2, 2)
    net = nn.Module()
    net.scale = nn.Parameter(torch.ones(2))
    net.register_buffer("steps", torch.tensor(3))
    net.cache = nn.Buffer(torch.zeros(2), persistent=False)
    net.body, net.again, net.absent = nn.Sequential(shared, nn.Dropout()), shared, None
    return net


def names(pairs):
    return [name for name, _ in pairs]


def test_members_are_walked_in_order_and_once(torch):
    net = model(torch)
    assert names(net.named_parameters()) == ["scale", "body.0.weight", "body.0.bias"]
    assert names(net.named_parameters("net", recurse=False)) == ["net.scale"]
    assert names(net.named_parameters(remove_duplicate=False))[3:] == ["again.weight", "again.bias"]
    assert names(net.named_buffers()) == ["steps", "cache"]
    assert names(net.named_children()) == ["body", "again"]
    assert names(net.named_modules()) == ["", "body", "body.0", "body.1"]
    visited = []
    assert net.body.apply(visited.append) is net.body
    assert visited == [*net.body, net.body]


def test_members_are_found_by_path(torch):
    net = model(torch)
    assert net.get_submodule("body.0") is net.again
    assert net.get_parameter("body.0.bias") is net.again.bias
    assert net.get_buffer("steps") is net.steps
    net.set_submodule("body.1", torch.nn.Tanh())
    assert isinstance(net.body[1], torch.nn.Tanh)
    for getter, path in (net.get_submodule, "body.2"), (net.get_parameter, "steps"), (net.get_buffer, "scale"):
        with pytest.raises(AttributeError):
            getter(path)


def test_assignment_moves_a_name_between_kinds(torch):
    net = model(torch)
    net.steps = torch.tensor(4)
    net.cache = torch.ones(2)
    assert names(net.named_buffers()) == ["steps", "cache"]
    assert "cache" not in net.state_dict()
    net.steps = torch.nn.Parameter(torch.ones(1))
    net.scale, net.absent = None, torch.nn.ReLU()
    del net.body
    assert names(net.named_parameters()) == ["steps", "again.weight", "again.bias"]
    assert names(net.named_children()) == ["again", "absent"]
    assert net.scale is None
    assert not hasattr(net, "body")


def test_bad_members_are_refused(torch):
    net = model(torch)
    with pytest.raises(TypeError, match=r"cannot assign 'torch\.FloatTensor' as parameter 'scale'"):
        net.scale = torch.ones(2)
    with pytest.raises(TypeError, match="as child module 'body'"):
        net.body = 3
    with pytest.raises(TypeError, match="as buffer 'steps'"):
        net.steps = 3
    for name in "a.b", "", "forward", "scale":
        with pytest.raises(KeyError):
            net.register_buffer(name, torch.ones(1))
    with pytest.raises(AttributeError, match=r"before Module\.__init__\(\) call"):
        torch.nn.Module.__new__(torch.nn.Module).weight = net.scale
    with pytest.raises(NotImplementedError, match='missing the required "forward" function'):
        net()


def test_the_tables_can_be_written_directly(torch):
    layer, plain = torch.nn.Linear(2, 2), torch.eye(2)
    layer._parameters["weight"] = plain
    layer._parameters.update(bias=None)
    assert layer(torch.ones(1, 2)).tolist() == [[1, 1]]
    assert layer._parameters.pop("weight") is plain
    assert not hasattr(layer, "weight")
    layer._buffers.setdefault("weight", plain)
    assert layer.weight is plain
    layer._buffers = {"other": plain}
    assert (hasattr(layer, "weight"), layer.other) == (False, plain)
    layer._buffers.clear()
    assert not hasattr(layer, "other")


def test_a_module_made_from_a_copied_dict_keeps_working(torch):
    twin = torch.nn.Linear.__new__(torch.nn.Linear)
    vars(twin).update(copy.deepcopy(vars(torch.nn.Linear(2, 2))))
    twin.weight = weight = torch.nn.Parameter(torch.eye(2))
    assert twin.weight is weight is next(twin.parameters())


def test_reading_a_member_needs_no_getattr():
    layer = nn.Linear(2, 2)
    assert not hasattr(nn.Module, "__getattr__")
    assert vars(layer)["weight"] is layer.weight


def test_a_module_is_freed_with_its_last_name(no_collector):
    net = model(mutagrad)
    net.register_forward_hook(print)
    net.load_state_dict(net.state_dict())
    weight = weakref.ref(net.again.weight)
    del net
    assert weight() is None


def test_modes_and_gradients(torch):
    net = model(torch)
    assert not any(module.training for module in net.eval().modules())
    assert all(module.training for module in net.train().modules())
    net.scale.sum().backward()
    grad = net.scale.grad
    net.zero_grad(set_to_none=False)
    assert (net.scale.grad is grad, grad.tolist()) == (True, [0, 0])
    net.zero_grad()
    assert net.scale.grad is None
    assert not any(p.requires_grad for p in net.requires_grad_(False).parameters())


def test_conversion_keeps_parameters_and_integers(torch):
    net = model(torch)
    scale = net.scale
    scale.sum().backward()
    for convert, dtype in (net.double, torch.float64), (net.half, torch.float16), (net.float, torch.float32):
        assert convert() is net
        assert [t.dtype for t in (scale, scale.grad, net.cache, net.steps)] == [dtype] * 3 + [torch.int64]
    net.to("cpu", torch.float64).cpu()
    net.body(scale).sum().backward()
    assert net.scale is scale
    assert net.again.weight.grad.dtype == torch.float64
    assert net.type(torch.float32).steps.dtype == torch.float32
    conv = torch.nn.Conv2d(2, 2, 2).to(memory_format=torch.channels_last)
    assert conv.weight.is_contiguous(memory_format=torch.channels_last)
    with pytest.raises(TypeError, match="only accepts floating point or complex dtypes"):
        net.to(torch.int64)


def test_a_gpu_is_refused():
    with pytest.raises(RuntimeError, match="runs on the CPU"):
        nn.ReLU().cuda()


def test_forward_hooks_change_arguments_and_results_in_order(torch):
    layer = torch.nn.Identity()
    first = layer.register_forward_pre_hook(lambda module, args: args[0] + "b")
    layer.register_forward_pre_hook(lambda module, args, kwargs: (("a",), {}), prepend=True, with_kwargs=True)
    layer.register_forward_hook(lambda module, args, out: out + "d")
    layer.register_forward_hook(lambda module, args, kwargs, out: out + "c", prepend=True, with_kwargs=True)
    once = layer.register_forward_hook(lambda module, args, out: once.remove())
    assert layer(input="") == "abcd"
    first.remove()
    assert layer("") == "acd"


def test_only_an_always_called_hook_runs_after_an_error(torch):
    layer, calls = torch.nn.Linear(2, 2), []
    layer.register_forward_hook(lambda *args: calls.append("usual"))
    layer.register_forward_hook(lambda module, args, out: calls.append(out), always_call=True)
    with pytest.raises(RuntimeError):
        layer(torch.ones(1, 3))
    assert calls == [None]


def test_a_parameter_shares_memory_and_gives_plain_results(torch):
    data = torch.ones(2)
    parameter = torch.nn.Parameter(data)
    data[0] = 2
    assert repr(parameter) == "Parameter containing:\ntensor([2., 1.], requires_grad=True)"
    assert {type(t) for t in (parameter + 1, parameter[0], parameter.detach(), parameter.data)} == {torch.Tensor}
    assert torch.nn.Parameter().shape == (0,)


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_keeps_tied_weights_and_shares_nothing(torch, copier):
    net = model(torch)
    net.tied, net.scale.note = net.scale, "kept"
    net.scale.sum().backward()
    twin = copier(net)
    assert twin.tied is twin.scale
    assert twin.again is twin.body[0]
    assert (type(twin.scale), twin.scale.grad, twin.scale.requires_grad) == (torch.nn.Parameter, None, True)
    twin.scale.data.zero_()
    twin._buffers["steps"] = None
    assert (net.scale.tolist(), net.steps.item(), twin.steps) == ([1, 1], 3, None)


@pytest.mark.parametrize("copier", COPIERS)
def test_a_module_whose_buffer_has_history_can_be_copied_and_trained(copier):
    layer = nn.Linear(2, 2)
    layer.register_buffer("mirror", mutagrad.zeros(2, 2))
    layer.mirror.copy_(layer.weight)
    twin = copier(layer)
    assert layer.mirror.grad_fn is not None
    assert twin.mirror.equal(layer.weight)
    for _ in range(2):
        twin.mirror.copy_(twin.weight).sum().backward()
    assert (twin.weight.grad.tolist(), layer.weight.grad) == ([[2, 2], [2, 2]], None)
