"""Reading, gathering or writing a row must cost that row: ten times the rows, about ten times the time and memory.

python benchmarks/linear_cost.py [--pytorch] [PATTERN ...]
"""

import argparse
import gc
import importlib
import sys
import time
import tracemalloc

WIDTH, SIZES, LIMIT = 256, (400, 4000), 15
PATTERNS = {}


def pattern(*variants):
    def register(program):
        for lines in "rows", "columns":
            for variant in variants:
                name = f"{program.__name__} {lines}, {'one backward' if variant == 'end' else 'backward for each'}"
                PATTERNS[name] = program, lines == "columns", variant == "each"
        return program

    return register


class Run:
    """A matrix of `count` lines, and the losses taken from them."""

    def __init__(self, torch, count, columns, each):
        self.torch, self.count, self.dim, self.each, self.total = torch, count, int(columns), each, 0
        self.w = torch.full((WIDTH,), 0.5, requires_grad=True)

    def matrix(self, **options):
        return self.torch.ones((WIDTH, self.count) if self.dim else (self.count, WIDTH), **options)

    def at(self, index):
        return (slice(None), index) if self.dim else index

    def add(self, line):
        loss = (line * line).sum()
        if self.each:
            loss.backward()
        else:
            self.total = self.total + loss


@pattern("end", "each")
def read(run):
    x = run.matrix(requires_grad=True)
    for t in range(run.count):
        run.add(x[run.at(t)] + x[None][0][run.at(t - 1)])


@pattern("end", "each")
def iterate(run):
    for line in run.matrix(requires_grad=True).unbind(run.dim):
        run.add(line)


@pattern("end", "each")
def gather(run):
    x = run.matrix(requires_grad=True)
    for t in range(run.count):
        index = run.torch.tensor([t, t // 2])
        picked = x[run.at(index)]
        run.add(picked + x.index_select(run.dim, index) + x.gather(run.dim, run.torch.full_like(picked, t).long()))


@pattern("end")
def recur(run):
    states = run.matrix()
    for t in range(1, run.count):
        states[run.at(t)] = run.torch.tanh(states[run.at(t - 1)] * run.w)
    run.add(states)


@pattern("end")
def update(run):
    states = run.matrix(requires_grad=True) * 2
    for t in range(run.count):
        states[run.at(t)].mul_(run.w).tanh_()
        states[run.at(t)] += run.w
    run.add(states)


@pattern("end")
def scatter(run):
    states = run.matrix()
    for t in range(1, run.count):
        index, line = run.torch.tensor([t]), (states[run.at(t - 1)] * run.w).unsqueeze(run.dim)
        states[run.at(index)] = line
        states.index_add_(run.dim, index, line)
    run.add(states)


@pattern("end", "each")
def overwrite(run):
    """Each line is saved, then overwritten, and only then does any backward run."""
    bank, lines = run.matrix(), []
    for t in range(run.count):
        lines.append(bank[run.at(t)] * run.w)
        bank[run.at(t)] = 0
    for line in lines:
        run.add(line)


def once(torch, count, program, columns, each):
    run = Run(torch, count, columns, each)
    program(run)
    if not each:
        run.total.backward()


def seconds(*args):
    gc.collect()
    start = time.perf_counter()
    once(*args)
    return time.perf_counter() - start


def peak_bytes(*args):
    tracemalloc.start()
    once(*args)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("patterns", nargs="*")
    parser.add_argument("--pytorch", action="store_true", help="time PyTorch instead; its memory cannot be traced")
    options = parser.parse_args()
    torch, worst = importlib.import_module("torch" if options.pytorch else "mutagrad"), 0
    for name, case in PATTERNS.items():
        if options.patterns and name.split()[0] not in options.patterns:
            continue
        try:
            small, large = (
                min(seconds(torch, count, *case) for _ in range(1 if options.pytorch else 3)) for count in SIZES
            )
        except RuntimeError:
            if not options.pytorch:
                raise
            print(f"{name:38} refused")
            continue
        row = f"{name:38} {small * 1e3:7.1f} ms -> {large * 1e3:8.1f} ms {large / small:5.1f}x"
        worst = max(worst, large / small)
        if not options.pytorch:
            few, many = (peak_bytes(torch, count, *case) for count in SIZES)
            row, worst = (
                f"{row}   {few / 1e6:5.1f} MB -> {many / 1e6:5.1f} MB {many / few:5.1f}x",
                max(worst, many / few),
            )
        print(row, flush=True)
    print(f"worst {worst:.1f}x for {SIZES[1] // SIZES[0]}x the rows; the limit is {LIMIT}x")
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
