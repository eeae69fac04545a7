"""Whole training steps on mutagrad and on PyTorch, each library in a process of its own.

python benchmarks/steps.py [NAME ...]
"""

import argparse
import importlib
import json
import statistics
import subprocess
import sys
import time

from programs import PROGRAMS


def measure(library, name, seconds):
    """The time from the import to the tenth step, the median step after that, and the tenth loss."""
    start = time.perf_counter()
    torch = importlib.import_module(library)
    torch.manual_seed(0)
    step = PROGRAMS[name](torch)
    loss = [step().item() for _ in range(10)][-1]
    cold, times, end = time.perf_counter() - start, [], time.perf_counter() + seconds
    while len(times) < 7 or time.perf_counter() < end:
        start = time.perf_counter()
        step().item()
        times.append(time.perf_counter() - start)
    return {"cold": cold, "step": statistics.median(times), "loss": loss}


def compare(name, rounds, seconds):
    """Each library's best round. They take turns, so that a noisy moment hits both."""
    runs = {"torch": [], "mutagrad": []}
    for _ in range(rounds):
        for library, found in runs.items():
            command = [sys.executable, __file__, name, "--seconds", str(seconds), "--only", library]
            found.append(json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout))
    theirs, ours = ({key: min(run[key] for run in found) for key in found[0]} for found in runs.values())
    if abs(ours["loss"] - theirs["loss"]) > 2e-3 * abs(theirs["loss"]):
        raise SystemExit(f"{name}: the loss is {ours['loss']}, and PyTorch's is {theirs['loss']}")
    return ours, theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(PROGRAMS), metavar="NAME")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.7)
    parser.add_argument("--only", help="measure this one library here, and print JSON")
    options = parser.parse_args()
    if options.only:
        print(json.dumps(measure(options.only, options.names[0], options.seconds)))
        return
    print("| Program | mutagrad | PyTorch | Speed-up | Import and ten steps |\n|---|---|---|---|---|")
    ratios = []
    for name in options.names:
        ours, theirs = compare(name, options.rounds, options.seconds)
        ratios.append(theirs["step"] / ours["step"])
        steps = f"{ours['step'] * 1e3:.2f} ms | {theirs['step'] * 1e3:.2f} ms | {ratios[-1]:.2f}x"
        print(f"| {name} | {steps} | {ours['cold']:.1f} s against {theirs['cold']:.1f} s |", flush=True)
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    main()
