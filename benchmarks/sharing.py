"""Whether a program is a good neighbour: its pace beside a copy of itself on the same cores, and its cost when idle.

python benchmarks/sharing.py [NAME ...]

Two copies can do as many steps between them as one does alone, or more if that one leaves a core idle.
"""

import argparse
import json
import subprocess
import sys
import time

from steps import build

IDLE_SECONDS = 0.3


def measure(library, name, seconds):
    """Steps a second, from when standard input closes, and then the share of a core that the process takes asleep."""
    step = build(library, name)
    for _ in range(10):
        step()
    print(flush=True)
    sys.stdin.read()
    start, steps = time.perf_counter(), 0
    while (spent := time.perf_counter() - start) < seconds:
        step().item()
        steps += 1
    before = time.process_time()
    time.sleep(IDLE_SECONDS)
    return steps / spent, (time.process_time() - before) / IDLE_SECONDS


def together(library, name, copies, seconds):
    command = [sys.executable, __file__, name, "--seconds", str(seconds), "--only", library]
    processes = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(copies)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    rates, idle = zip(*[json.load(process.stdout) for process in processes])
    for process in processes:
        process.wait()
    return sum(rates), max(idle)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=["mlp", "lenet", "transformer"])
    parser.add_argument("--seconds", type=float, default=1)
    parser.add_argument("--only", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only:
        return print(json.dumps(measure(options.only, options.names[0], options.seconds)))
    print("| Program | Library | Steps a second, alone | Two copies, in all | Processor use when idle |")
    print("|---|---|---|---|---|")
    for name in options.names:
        for library in "mutagrad", "torch":
            (alone, idle), (shared, _) = (together(library, name, copies, options.seconds) for copies in (1, 2))
            print(
                f"| {name} | {library} | {alone:.0f} | {shared:.0f}, {shared / alone:.2f}x | {idle:.1%} |", flush=True
            )


if __name__ == "__main__":
    main()
