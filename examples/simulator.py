"""Find a string's wave speed along its length from four microphones, by differentiating through a simulator.

The simulator updates its arrays in place, as one would write it in NumPy. PyTorch refuses to differentiate it.
"""

import argparse

import matplotlib.pyplot as plt
from tqdm import trange

import mutagrad as torch

POINTS, STEPS, MICROPHONES = 48, 120, [6, 18, 30, 42]
place = torch.linspace(0, 1, POINTS)


def simulate(speed):
    """What the microphones record after a pluck. The ends are fixed."""
    height = torch.exp(-(((place - 0.25) / 0.06) ** 2))
    velocity = torch.zeros(POINTS)
    recording = torch.empty(STEPS, len(MICROPHONES))
    for step in range(STEPS):
        stiffness = speed[1:-1] ** 2 * (1 + 0.2 * height[1:-1] ** 2)  # it is tauter where it is pulled far
        velocity[1:-1] += stiffness * (height[2:] - 2 * height[1:-1] + height[:-2])
        velocity *= 0.995
        height[1:-1] += velocity[1:-1]
        recording[step] = height[MICROPHONES]
    return recording


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", default="simulator.png")
    parser.add_argument("--rounds", type=int, default=120)
    options = parser.parse_args()

    true_speed = 0.6 - 0.15 * torch.exp(-(((place - 0.6) / 0.12) ** 2))
    heard = simulate(true_speed)
    speed = torch.full((POINTS,), 0.6, requires_grad=True)
    optimizer = torch.optim.Adam([speed], lr=0.005)
    for _ in (progress := trange(options.rounds, unit="round")):
        misfit = (simulate(speed) - heard).square().mean()
        optimizer.zero_grad()
        (misfit + 0.1 * speed.diff().square().mean()).backward()
        optimizer.step()
        progress.set_postfix(misfit=f"{misfit:.1e}")

    found = speed.detach()
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.5), layout="constrained")
    left.plot(place, true_speed, label="true")
    left.plot(place, found, "--", label="found")
    left.set(xlabel="place along the string", ylabel="wave speed")
    right.plot(heard[:, -1], label="heard")
    right.plot(simulate(found)[:, -1], "--", label="simulated")
    right.set(xlabel="time step", ylabel="height at the last microphone")
    left.legend(), right.legend()
    figure.savefig(options.picture)
    print(f"Largest error in the speed: {(found - true_speed).abs().max():.3f}. The plot is in {options.picture}.")


if __name__ == "__main__":
    main()
