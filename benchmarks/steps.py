"""Whole training steps on mutagrad and on its peers, each in a process of its own.

python benchmarks/steps.py [NAME ...]               the same script on mutagrad and on PyTorch
python benchmarks/steps.py --compiled [NAME ...]    mutagrad.compile against PyTorch, torch.compile and JAX

The second needs `pip install jax optax`, and a C++ compiler for torch.compile.
"""

import argparse
import importlib
import json
import resource
import statistics
import subprocess
import sys
import time

from programs import PROGRAMS

# torch.compile has no double backward, and takes minutes to unroll the long loops.
BEYOND_TORCH_COMPILE = "small-ops", "buffer-rows", "gradient-penalty", "pinn"
WITH_JAX = list(PROGRAMS)[:10]


def build(engine, name):
    torch = importlib.import_module("mutagrad" if engine == "jax" else engine.partition(".")[0])
    torch.manual_seed(0)
    if engine == "jax":
        return importlib.import_module("jax_programs").build(name, torch)
    return torch.compile(PROGRAMS[name](torch)) if engine.endswith(".compile") else PROGRAMS[name](torch)


def measure(engine, name, seconds):
    """The time to the tenth step, with the import and without, the median step after that, and the tenth loss."""
    start = time.perf_counter()
    step, built = build(engine, name), time.perf_counter()
    loss = [step().item() for _ in range(10)][-1]
    warm, times = time.perf_counter(), []
    while len(times) < 7 or time.perf_counter() < warm + seconds:
        before = time.perf_counter()
        step().item()
        times.append(time.perf_counter() - before)
    found = {"cold": warm - start, "first": warm - built, "step": statistics.median(times), "loss": loss}
    return found | {"memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10}


def compare(name, engines, options):
    """Each engine's best round. They take turns, so that a noisy moment hits them all."""
    runs = {engine: [] for engine in engines}
    for _ in range(options.rounds):
        for engine, found in runs.items():
            command = [sys.executable, __file__, name, "--seconds", str(options.seconds), "--only", engine]
            found.append(json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout))
    best = {engine: {key: min(run[key] for run in found) for key in found[0]} for engine, found in runs.items()}
    for engine, run in best.items():
        if abs(run["loss"] - (right := best["torch"]["loss"])) > 2e-3 * abs(right):
            raise SystemExit(f"{name}: the loss on {engine} is {run['loss']}, and PyTorch's is {right}")
    return best


def milliseconds(run):
    return "" if run is None else f"{run['step'] * 1e3:.3g} ms"


def eager_row(name, options):
    theirs, ours = compare(name, ["torch", "mutagrad"], options).values()
    ratio, cold = theirs["step"] / ours["step"], f"{ours['cold']:.1f} s against {theirs['cold']:.1f} s"
    return ratio, [
        milliseconds(ours),
        milliseconds(theirs),
        f"{ratio:.2f}x",
        cold,
        f"{ours['memory'] / theirs['memory']:.0%}",
    ]


def compiled_row(name, options):
    peers = ["torch", *["torch.compile"] * (name not in BEYOND_TORCH_COMPILE), *["jax"] * (name in WITH_JAX)]
    runs = compare(name, [*peers, "mutagrad.compile"], options)
    ours = runs.pop("mutagrad.compile")
    ratio = min(run["step"] for run in runs.values()) / ours["step"]
    times = map(milliseconds, [ours, *map(runs.get, ["torch", "torch.compile", "jax"])])
    return ratio, [*times, f"{ratio:.2f}x", f"{ours['first']:.2f} s"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--compiled", action="store_true")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.7)
    parser.add_argument("--only", help="measure this one engine here, and print JSON")
    options = parser.parse_args()
    if options.only:
        return print(json.dumps(measure(options.only, options.names[0], options.seconds)))
    if options.compiled:
        row, names = compiled_row, options.names or WITH_JAX
        titles = "mutagrad.compile", "PyTorch", "torch.compile", "JAX", "Against the fastest", "First ten steps"
    else:
        row, names = eager_row, options.names or PROGRAMS
        titles = "mutagrad", "PyTorch", "Speed-up", "Import and ten steps", "Peak memory"
    print(f"| Program | {' | '.join(titles)} |\n|---{'|---' * len(titles)}|")
    ratios = []
    for name in names:
        ratio, cells = row(name, options)
        ratios.append(ratio)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.2f}x")


if __name__ == "__main__":
    main()
