"""Each error names the user's own lines, the tensor, and the fix."""

import sys

import pytest
from helpers import cited, leaf
from jupyter_client.manager import KernelManager

import mutagrad
from mutagrad import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 4))

    def forward(self, x):
        return self.body(x)


def test_an_overwritten_value_under_strict():
    with mutagrad.strict(), pytest.raises(RuntimeError) as error:
        root = leaf().sqrt()  # saved
        tail = root[1:]  # viewed
        tail.mul_(2)  # written
        root.sum().backward()
    cited(error.value, "saved", "written", "viewed")
    error.match(
        r"inplace operation: \[torch.DoubleTensor \[3\]\], which is output 0 of Sqrt, is at version 1; expected"
    )
    error.match("Fix: write to a clone")


def test_an_overwritten_buffer_is_named():
    model = nn.Module()
    model.register_buffer("scale", mutagrad.ones(3))
    with mutagrad.strict(), pytest.raises(RuntimeError, match="It is 'scale'"):
        y = leaf() * model.scale
        model.scale.zero_()
        y.sum().backward()


def test_a_stale_parameter_inside_nn_and_optim():
    model = nn.ModuleDict({"encoder": Model()})
    adam = mutagrad.optim.Adam(model.parameters())
    loss = model["encoder"].body(mutagrad.ones(1, 2)).sum()  # used
    loss.backward(retain_graph=True)
    adam.step()  # updated
    adam.step()
    with pytest.raises(RuntimeError) as error:
        loss.backward()
    cited(error.value, "used", "updated")
    error.match(r"parameter 'encoder.body.2.weight' \[torch.FloatTensor \[4, 3\]\]")
    error.match("(?s)Fix: call backward before the update.*allow_stale_parameters")


def test_backward_a_second_time():
    layer = nn.Linear(2, 5)
    loss = layer(mutagrad.ones(1, 2)).sum()  # saved
    loss.backward()  # freed
    with pytest.raises(RuntimeError) as error:
        loss.backward()
    cited(error.value, "saved", "freed")
    error.match(r"(?s)second time.*\[1, 5\].*'weight'.*detach\(\).*retain_graph=True")


def test_backward_a_second_time_through_a_write_and_a_released_attribute():
    class Sine(mutagrad.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.slope = x.cos()
            return x.sin()

        @staticmethod
        def backward(ctx, g):
            return g * ctx.slope

    y = Sine.apply(leaf())  # kept
    buffer = mutagrad.zeros(4)
    buffer[1:] = y  # written
    buffer.sum().backward()  # freed
    with pytest.raises(RuntimeError, match=r"ctx\.slope, of shape \[3\]") as error:
        y.sum().backward()
    cited(error.value, "kept", "freed")
    with pytest.raises(RuntimeError, match="second time") as error:
        buffer.sum().backward()
    cited(error.value, "written", "freed")


def test_writes_to_a_leaf():
    layer = nn.Linear(2, 3)  # made
    with pytest.raises(RuntimeError, match=r"(?s)'bias' \[torch.FloatTensor \[3\]\].*no_grad") as error:
        layer.bias += 1  # written
    cited(error.value, "written", "made")
    row = layer.weight[0]  # viewed
    with pytest.raises(RuntimeError, match=r"\[2\]\], a view of 'weight'") as error:
        nn.functional.relu(row, inplace=True)  # activated
    cited(error.value, "activated", "viewed", "made")


def test_writes_to_a_view_made_under_no_grad():
    b = leaf() * 1
    with mutagrad.no_grad():
        head = b[:2]  # viewed
    with pytest.raises(RuntimeError, match=r"(?s)no_grad mode.*\[2\].*Fix") as error:
        head.mul_(2)  # written
    cited(error.value, "written", "viewed")
    b.add_(1)  # base written
    with pytest.raises(RuntimeError, match="its base") as error:
        head.sum()  # used
    cited(error.value, "viewed", "base written", "used")


def test_a_write_to_an_overlapping_target():
    wide = mutagrad.ones(3).expand(2, 3)  # viewed
    with pytest.raises(RuntimeError, match=r"(?s)single memory location.*\[2, 3\].*clone") as error:
        wide.add_(1)  # written
    cited(error.value, "written", "viewed")


def test_the_warning_about_a_data_write():
    layer = nn.Linear(2, 3)
    loss = layer(mutagrad.ones(1, 2, requires_grad=True)).sum()  # used
    layer.weight.data.zero_()  # written
    with pytest.warns(UserWarning, match="parameter 'weight'") as caught:
        loss.backward()
    cited(caught[0].message, "used", "written")
    assert caught[0].filename == __file__


def test_errors_of_backward_and_grad():
    layer = nn.Linear(2, 3)  # made
    y = layer(mutagrad.ones(2))  # computed
    with pytest.raises(RuntimeError, match=r"(?s)scalar outputs.*\[3\].*sum\(\)") as error:
        y.backward()  # called
    cited(error.value, "called", "computed")
    with pytest.raises(RuntimeError, match=r"(?s)not have been used.*'bias'") as error:
        mutagrad.autograd.grad(layer.weight.sum(), layer.bias)  # asked
    cited(error.value, "asked", "made")


def test_in_a_notebook_the_cell_and_the_line_are_named(tmp_path):
    cells = [
        "import mutagrad\nw = mutagrad.ones(2, requires_grad=True)",
        "def loss():\n    square = w * w\n    return square.sum()",
        "value = loss()\nwith mutagrad.no_grad():\n    w -= 1",
        "mutagrad.explain(value)",
        "mutagrad.viz.make_dot(value)",
        "value.backward()",
    ]
    manager = KernelManager(transport="ipc", ip=str(tmp_path / "kernel"), connection_file=str(tmp_path / "kernel.json"))
    manager.kernel_spec.argv[0] = sys.executable
    manager.start_kernel()
    client, shown = manager.client(), []
    try:
        client.start_channels()
        client.wait_for_ready(timeout=60)
        for cell in cells:
            reply = client.execute_interactive(cell, timeout=60, output_hook=lambda out: shown.append(out["content"]))
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    message = reply["content"]["evalue"]
    assert "Cell In[2], line 2\n      square = w * w" in message and "Cell In[3], line 3\n      w -= 1" in message
    report, picture = (content["data"] for content in shown if "data" in content)
    assert "Cell In[3], line 3" in report["text/html"] and "MulBackward0" in picture["image/svg+xml"]


def test_every_view_on_the_way_is_named_and_other_modules_cannot_get_in_the_way():
    class Odd(nn.Module):
        named_parameters = None

    _odd, w = Odd(), leaf()
    wide = w.expand(2, 3)  # expanded
    tall = wide.t()  # transposed
    with pytest.raises(RuntimeError, match="view of a leaf") as error:
        tall[0] = 1  # written
    cited(error.value, "written", "expanded", "transposed")
