"""A neural ODE, trained through torchdiffeq."""

import torch
from torch import nn
from torchdiffeq import odeint, odeint_adjoint, odeint_event


class Field(nn.Module):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(2, 16), nn.Tanh(), nn.Linear(16, 2)).double()

    def forward(self, t, y):
        return self.net(y)


start, times = torch.tensor([[2.0, 0.0], [0.0, 1.0]], dtype=torch.float64), torch.linspace(0, 1, 5).double()
spiral = torch.tensor([[-0.1, 2.0], [-2.0, -0.1]], dtype=torch.float64)
target = odeint(lambda t, y: y @ spiral, start, times)
results = {"target": target}

for solve in odeint, odeint_adjoint:
    for method in "dopri5 dopri8 bosh3 adaptive_heun fehlberg2 euler midpoint heun3 rk4 implicit_adams".split():  # noqa: SIM905
        torch.manual_seed(0)
        field, inputs = Field(), [start.clone().requires_grad_(), times.clone().requires_grad_()]
        path = solve(field, *inputs, method=method, rtol=1e-3, atol=1e-4)
        (path - target).square().mean().backward()
        results[f"{solve.__name__} {method}"] = [path, *(each.grad for each in (*inputs, *field.parameters()))]

    torch.manual_seed(0)
    field, losses = Field(), []
    optimizer = torch.optim.Adam(field.parameters(), lr=0.05)
    for _ in range(25):
        optimizer.zero_grad()
        loss = (solve(field, start, times, rtol=1e-4, atol=1e-5) - target).square().mean()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0] / 10, losses
    results[f"{solve.__name__} losses"] = torch.tensor(losses, dtype=torch.float64)

height = torch.tensor([10.0], dtype=torch.float64, requires_grad=True)
landing, _ = odeint_event(
    lambda t, state: (state[1], torch.full_like(state[1], -9.8)),
    (height, torch.zeros_like(height)),
    times[0],
    event_fn=lambda t, state: state[0],
)
results["event"] = [landing, *torch.autograd.grad(landing, height)]
results["scipy"] = odeint(lambda t, y: -y, start, times, method="scipy_solver")
