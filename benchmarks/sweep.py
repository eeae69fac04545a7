"""Every family of ops and layers, and whole programs, beside PyTorch. Prints the worst row first.

python benchmarks/sweep.py [--rare] [--chart docs/sweep.svg] [WORD ...]

A row runs if its family or its code has one of the words. The libraries take turns, each in a process of its own.
"""

import argparse
import ast
import importlib
import json
import os
import statistics
import subprocess
import sys
import time
import warnings
from typing import NamedTuple

import numpy as np
from programs import COLD, PROGRAMS
from sweep_rare import RARE
from sweep_rows import DIFFERENTIABLE, FAMILIES, SIZES, TRANSPOSABLE, lines, values

BATCH_SECONDS = 0.001
BATCHES = 12
# On one thread the processor's time is the better clock: it leaves out what other programs take.
clock = time.process_time if os.environ.get("OMP_NUM_THREADS") == "1" else time.perf_counter


class Row(NamedTuple):
    family: str
    code: str
    size: str = ""
    transposed: bool = False
    backward: bool = False

    @property
    def case(self):
        return ", ".join(filter(None, [self.size, self.transposed and "transposed", self.backward and "backward"]))


def names_in(code):
    return {node.id for node in ast.walk(ast.parse(code.replace(" => ", "\n"))) if isinstance(node, ast.Name)}


def rows(words, sizes, rare):
    found = [] if rare else [Row("programs", name) for name in (*PROGRAMS, *COLD)]
    for family, text in (RARE if rare else FAMILIES).items():
        for code in lines(text):
            names = names_in(code)
            layouts = [(size, False) for size in SIZES] + [("medium", True)] * bool(names & TRANSPOSABLE)
            passes = [False] + [True] * bool((names & DIFFERENTIABLE and "z" not in names) or "m" in names)
            found += [Row(family, code, *layout, backward) for layout in layouts for backward in passes]
    chosen = [row for row in found if not words or any(word in row.family or word in row.code for word in words)]
    return [row for row in chosen if not sizes or row.size in sizes]


def tensors_in(torch, result):
    return [part for part in (result if isinstance(result, tuple) else [result]) if isinstance(part, torch.Tensor)]


def prepare(torch, row):
    """The function to time, and one that lists what it changed. None if the row has no backward pass."""
    if row.family == "programs":
        return (PROGRAMS | COLD)[row.code](torch), list
    makers = values(torch, row.size, row.transposed)
    scope = {name: makers[name]() for name in sorted(names_in(row.code) & set(makers))}
    leaves = [scope[name].requires_grad_() for name in scope if row.backward and name in DIFFERENTIABLE]
    setup, _, code = row.code.rpartition(" => ")
    exec(setup, scope)
    body = f"return {code}" if isinstance(ast.parse(code).body[0], ast.Expr) else f"global z; {code}"
    exec(f"def forward(): {body}", scope)
    forward = scope["forward"]
    if "m" in scope:
        leaves += scope["m"].requires_grad_(row.backward).parameters()
    if not row.backward:
        return forward, lambda: [*scope.get("weights", []), scope.get("z")]
    outputs = tensors_in(torch, forward())
    if not outputs or outputs[0].grad_fn is None:
        return None
    shape = tuple(outputs[0].shape)
    grad = torch.tensor(np.random.default_rng(0).random(shape, np.float32), dtype=outputs[0].dtype)

    def both():
        for leaf in leaves:
            leaf.grad = None
        out = forward()
        (out[0] if isinstance(out, tuple) else out).backward(grad)

    return both, lambda: [leaf.grad for leaf in leaves]


def digest(torch, result):
    """A tensor's shape, mean magnitude and some of its elements, or as much of that as another result has."""
    array = np.asarray(result.detach().double().numpy() if isinstance(result, torch.Tensor) else result)
    flat = array.ravel().astype(np.float64)
    return array.shape, [np.abs(flat).mean(), *flat[np.linspace(0, flat.size - 1, 16).astype(int)]]


def seconds_for(call, repeats):
    start = clock()
    for _ in range(repeats):
        call()
    return (clock() - start) / repeats


def measure(torch, row):
    """The best time of a call, and a digest of the first call's results."""
    torch.manual_seed(0)
    if (prepared := prepare(torch, row)) is None:
        return None
    call, changed = prepared
    start = clock()
    result = call()
    best = clock() - start
    results = [*(result if isinstance(result, tuple) else [result]), *changed()]
    digests = [digest(torch, part) for part in results if part is not None]
    batches = 0 if row.code in COLD else BATCHES * (10 if row.family == "programs" else 1)
    done = spent = 0
    while batches and (done < 3 or spent < batches * BATCH_SECONDS):
        repeats = max(1, int(BATCH_SECONDS / best))
        best = min(best, seconds_for(call, repeats))
        done, spent = done + 1, spent + best * repeats
    return best, digests


def agree(row, ours, theirs):
    if [shape for shape, _ in ours] != [shape for shape, _ in theirs]:
        return False
    pairs = [(np.array(a), np.array(b)) for (_, a), (_, b) in zip(ours, theirs)]
    return all(np.allclose(a, b, 2e-3, 2e-3 * b[0] + 1e-4) for a, b in pairs)


def run(library, chosen):
    command = [sys.executable, __file__, "--only", library]
    done = subprocess.run(command, input=json.dumps(chosen), stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout)


def compare(chosen):
    """Each row with our time and PyTorch's, worst first, and the rows whose results differ."""
    # Rows that count compilation get a process that has compiled nothing.
    groups = [[row] for row in chosen if row.code in COLD] + [[row for row in chosen if row.code not in COLD]]
    table, wrong = [], []
    for group in filter(None, groups):
        for row, ours, theirs in zip(group, run("mutagrad", group), run("torch", group)):
            if ours and theirs:
                table.append((row, ours[0], theirs[0]))
            if bool(ours) != bool(theirs) or (ours and not agree(row, ours[1], theirs[1])):
                wrong.append(row)
    return sorted(table, key=lambda entry: entry[2] / entry[1]), wrong


def by_family(table):
    """The speed-ups of each family, the slowest family first."""
    ratios = {}
    for row, ours, theirs in table:
        ratios.setdefault(row.family, []).append((row.size, theirs / ours))
    return dict(sorted(ratios.items(), key=lambda item: mean(item[1])))


def mean(ratios):
    return statistics.geometric_mean(ratio for _, ratio in ratios)


def draw(families, title, path):
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "sweep", "font.size": 10})
    figure, axes = plt.subplots(figsize=(9, 1.6 + 0.32 * len(families)), layout="constrained")
    styles = {"tiny": (0.22, "#e69f00"), "medium": (0, "#009e73"), "large": (-0.22, "#0072b2"), "": (0, "#999999")}
    for size, (offset, colour) in styles.items():
        dots = [(ratio, at + offset) for at, found in enumerate(families.values()) for s, ratio in found if s == size]
        x, y = np.array(dots).reshape(-1, 2).T
        axes.plot(x.clip(1 / 16, 16), y, "o", ms=3.5, mew=0, alpha=0.7, color=colour, label=size or "whole program")
    means = [mean(found) for found in families.values()]
    axes.plot(means, range(len(means)), "|", ms=15, mew=2.5, color="black", label="geometric mean")
    axes.axvspan(1 / 18, 1, color="#f3f3f3", zorder=0)
    axes.axvline(1, color="#555555", linewidth=1)
    axes.set(xscale="log", xlim=(1 / 18, 18), ylim=(-0.6, len(means) - 0.4), title=title)
    axes.set_xlabel("PyTorch's time over mutagrad's: right of the line, mutagrad is faster")
    axes.set_xticks(2.0 ** np.arange(-4, 5), ["≤1/16", "1/8", "1/4", "1/2", "1x", "2x", "4x", "8x", "≥16x"])
    axes.set_yticks(range(len(means)), [f"{family}  {value:.1f}x" for family, value in zip(families, means)])
    axes.set_yticks(np.arange(len(means) - 1) + 0.5, minor=True)
    axes.grid(axis="y", which="minor", color="#dddddd", linewidth=0.5)
    axes.tick_params(which="both", length=0)
    axes.spines[:].set_visible(False)
    figure.legend(loc="outside lower center", ncols=5, frameon=False, markerscale=1.2)
    figure.savefig(path, metadata={"Date": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="WORD")
    parser.add_argument("--size", action="append", choices=list(SIZES), help="only this size; may be repeated")
    parser.add_argument("--rare", action="store_true", help="the second list, of ops that fewer programs use")
    parser.add_argument("--chart", metavar="PATH", help="draw the rows by family")
    parser.add_argument("--only", help="measure this one library here, on rows given as JSON, and print JSON")
    options = parser.parse_args()
    if options.only:
        warnings.simplefilter("ignore")
        torch = importlib.import_module(options.only)
        print(json.dumps([measure(torch, Row(*row)) for row in json.load(sys.stdin)]))
        return
    table, wrong = compare(rows(options.words, options.size, options.rare))
    if not table:
        parser.error("no row has any of these words")
    print("| Speed-up | Family | Code | Case | mutagrad, µs | PyTorch, µs |\n|---|---|---|---|---|---|")
    for row, ours, theirs in table:
        times = f"{ours * 1e6:,.1f} | {theirs * 1e6:,.1f}"
        print(f"| {theirs / ours:.2f}x | {row.family} | `{row.code}` | {row.case} | {times} |")
    families = by_family(table)
    everything = [ratio for found in families.values() for ratio in found]
    slow = sum(ratio < 0.5 for _, ratio in everything)
    summary = f"Geometric mean of {len(table):,} rows: {mean(everything):.2f}x PyTorch, with {slow} below 0.5x"
    print("\n" + ", ".join(f"{family} {mean(found):.2f}x" for family, found in families.items()) + f"\n\n{summary}")
    if options.chart:
        draw(families, summary, options.chart)
    if wrong:
        raise SystemExit("\n".join(f"differs from PyTorch: {row.code} ({row.case})" for row in wrong))


if __name__ == "__main__":
    main()
