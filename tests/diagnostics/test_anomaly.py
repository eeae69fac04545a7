import threading

import pytest
from helpers import cited, leaf, noise

import mutagrad


@pytest.fixture(autouse=True)
def anomaly_mode():
    with mutagrad.autograd.detect_anomaly():
        yield


def failure(loss):
    with pytest.raises(RuntimeError) as error:
        loss.backward()
    return str(error.value)


def test_a_nan_born_going_forward_is_followed_through_views_and_writes():
    x, buffer = leaf(values=[0.5, -1e-9]), mutagrad.zeros(2, 2)
    root = x.sqrt()  # born
    buffer[1] = root - 1
    message = failure(buffer.t().tanh().sum())
    cited(message, "born")
    assert "returned nan values in its 0th output" in message and "born in the forward pass of Sqrt" in message
    assert x.grad is None


def test_a_nan_born_going_backward():
    length = (leaf(values=[0.0]) ** 2).sum().sqrt()  # born
    message = failure((length * 0).exp())
    cited(message, "born")
    assert "'SqrtBackward0' returned nan" in message and "nan was born in the backward pass of Sqrt" in message


def test_an_infinite_gradient():
    root = (leaf(values=[0.0]) * 2).sqrt()  # born
    message = failure(root.sum())
    cited(message, "born")
    assert "inf was born in the backward pass of Sqrt" in message


def test_a_nan_made_from_an_overflow_names_both_and_not_the_mask():
    masked = leaf(values=[1.0, 800.0]).masked_fill(mutagrad.tensor([True, False]), -mutagrad.inf)
    large = masked * 1e308  # overflow
    weights = large.softmax(0)  # born
    cited(failure(weights[1]), "born", "overflow")


def test_a_loss_that_is_not_finite_although_its_gradient_is():
    logarithm = leaf(values=[-1.0]).log()  # born
    cited(failure(logarithm.sum()), "born")


def test_a_nan_that_came_with_the_data_or_from_a_hook():
    data = mutagrad.tensor([mutagrad.nan, 1, 1])
    product = leaf() * data  # used
    message = failure(product.sum())
    cited(message, "used")
    assert "nan was already in" in message
    b = leaf() * 1  # hooked
    b.register_hook(lambda grad: grad * mutagrad.nan)
    cited(failure(b.sum()), "hooked")


def test_harmless_values_pass():
    x, future = noise(4, 4), mutagrad.ones(4, 4).triu(1).bool()
    scores = x.masked_fill(future, -mutagrad.inf)
    (scores.softmax(1) @ x + scores.logsumexp(1) + scores.exp() + x.relu().sqrt()).sum().backward()
    (x + mutagrad.where(future, -mutagrad.inf, 0)).log_softmax(1).backward(~future * 1.0)
    x.log().isnan().sum()
    assert x.grad.isfinite().all()


def test_it_holds_for_every_thread():
    made = []

    def work():
        made.append(leaf(values=[-1.0]).sqrt())  # born

    worker = threading.Thread(target=work)
    worker.start(), worker.join()
    cited(failure(made[0].tanh().sum()), "born")


def test_a_harmless_value_in_the_same_tensor_does_not_hide_the_culprit():
    labels = mutagrad.tensor([mutagrad.nan, 1, 1])
    logarithm = mutagrad.tensor([1.0, -1, 1]).log()  # born
    cited(failure(((labels - logarithm) * leaf())[1:].sum()), "born")
    mask = mutagrad.zeros(2).masked_fill_(mutagrad.tensor([True, False]), -mutagrad.inf)
    large = leaf(values=[1.0, 800.0]).exp()  # overflow
    message = failure((mask + large).softmax(0)[1])
    cited(message, "overflow")
    assert "masked_fill" not in message


def test_a_nan_from_an_optimizer_or_from_numpy():
    class Log(mutagrad.autograd.Function):
        forward = staticmethod(lambda ctx, t: mutagrad.from_numpy(t.detach().numpy() * mutagrad.nan))
        backward = staticmethod(lambda ctx, g: g)

    w = leaf()
    y = Log.apply(w)  # born
    cited(failure(y.sin().sum()), "born")
    w.grad = mutagrad.zeros_like(w)
    mutagrad.optim.Adam([w], eps=0).step()  # stepped
    cited(failure(w.sin().sum()), "stepped")
