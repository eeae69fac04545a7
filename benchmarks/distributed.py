"""Two ranks on one core each, beside one rank and beside PyTorch's DDP on gloo, and an estimate for more machines.

python benchmarks/distributed.py [NAME ...] [--page docs/distributed.md]
"""

import argparse
import importlib
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from programs import classifying, perceptron

BATCH = 64  # images for each rank
LINKS = {"1 Gbit/s, 100 µs": (1e9, 100e-6), "10 Gbit/s, 25 µs": (10e9, 25e-6), "100 Gbit/s, 2 µs": (100e9, 2e-6)}


def convnet(nn):
    """Six 3x3 convolutions with batch normalisation, for images like CIFAR's."""
    layers = []
    for inputs, outputs in (3, 32), (32, 64), (64, 128):
        for width in inputs, outputs:
            layers += [nn.Conv2d(width, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]
        layers.append(nn.MaxPool2d(2))
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(2048, 10))


def lenet(nn):
    stages = [layer for a, b in ((3, 6), (6, 16)) for layer in (nn.Conv2d(a, b, 5), nn.ReLU(), nn.MaxPool2d(2))]
    return nn.Sequential(*stages, nn.Flatten(), perceptron(nn, nn.ReLU, 400, 120, 84, 10))


MODELS = {build.__name__: build for build in (convnet, lenet)}


def mean_time(step, count):
    start = time.perf_counter()
    for _ in range(count):
        step()
    return (time.perf_counter() - start) / count


def measure(torch, name, seconds):
    """Mean step times: of rank 0 while the other sleeps, of the slower of two that run apart, and of two together."""
    dist, steps = torch.distributed, []
    for wrap in lambda module: module, torch.nn.parallel.DistributedDataParallel:
        torch.manual_seed(dist.get_rank())
        model = wrap(MODELS[name](torch.nn))
        steps.append(classifying(torch, model, torch.randn(BATCH, 3, 32, 32)))
    plain, together = steps
    loss = [(plain(), together().item())[1] for _ in range(3)][-1]
    dist.broadcast(count := torch.tensor(math.ceil(seconds / mean_time(together, 1))), 0)
    found = {"loss": loss}
    for key, step in ("alone", plain), ("apart", plain), ("together", together):
        dist.barrier()
        idle = key == "alone" and dist.get_rank()
        dist.all_reduce(slowest := torch.tensor(0.0 if idle else mean_time(step, int(count))), dist.ReduceOp.MAX)
        found[key] = slowest.item()
    if torch.__name__ == "mutagrad":
        ledger = dist.group.WORLD.job.ledger
        before = ledger.total()
        together()
        found["collectives"] = ledger.total() - before
        found["bytes"] = sum(tensor.nbytes for tensor in (*model.parameters(), *model.buffers()))
    return found


def be_rank(library, store, names, seconds):
    rank = int(os.environ["RANK"])
    os.sched_setaffinity(0, [sorted(os.sched_getaffinity(0))[rank]])
    torch = importlib.import_module(library)
    torch.distributed.init_process_group("gloo", init_method=f"file://{store}", rank=rank, world_size=2)
    found = {name: measure(torch, name, seconds) for name in names}
    torch.distributed.destroy_process_group()
    print(json.dumps(found))


def job(library, names, seconds):
    """Rank 0's figures. gloo stays on loopback, and MPI on shared memory."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, __file__, *names, "--seconds", str(seconds), "--rank-of", library, f"{folder}/store"]
        variables = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
        ranks = [subprocess.Popen(command, env=variables | {"RANK": rank}, stdout=subprocess.PIPE) for rank in "01"]
        return next(json.loads(output) for output in [rank.communicate()[0] for rank in ranks])


def network_time(figures, machines, link):
    """An all-reduce sends all its bytes about twice, in 2 log N rounds. Agreeing on it takes log N more."""
    bits_per_second, latency = link
    transfer = 2 * (machines - 1) / machines * 8 * figures["bytes"] / bits_per_second
    return transfer + 3 * math.log2(machines) * figures["collectives"] * latency


def table(columns, rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [columns, ["---"] * len(columns), *rows])


def tables(ours, theirs):
    rates, costs, estimates = [], [], []
    for name, each in ours.items():
        alone, apart, together, peer = each["alone"], each["apart"], each["together"], theirs[name]["together"]
        one, two, pytorch = (f"{BATCH / seconds:,.0f}" for seconds in (alone, together / 2, peer / 2))
        scaling = [f"{2 * alone / seconds:.2f}x" for seconds in (together, apart)]
        rates.append([name, one, two, *scaling, pytorch, f"{peer / together:.2f}x"])
        costs.append([name, f"{alone * 1e3:.1f} ms", f"{each['bytes'] / 1e6:.2f} MB", each["collectives"]])
        for label, link in LINKS.items():
            estimates.append([name, label])
            for machines in 8, 64:
                ratio = network_time(each, machines, link) / alone
                estimates[-1] += [f"{machines / (1 + ratio):.1f}x", f"a batch of {math.ceil(BATCH * ratio)}"]
    columns = "Model", "One rank", "Two ranks", "Scaling", "Scaling with no communication", "PyTorch, two ranks"
    yield table([*columns, "Speed-up"], rates)
    yield table(["Model", "Compute", "Traffic", "Collectives"], costs)
    yield table(["Model", "Link", "Speed-up on 8", "Scaling ends at", "Speed-up on 64", "Scaling ends at"], estimates)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(MODELS), metavar="NAME")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.7, help="for each of the times in a round")
    parser.add_argument("--page", type=Path, help="also replace the tables in this page")
    parser.add_argument("--rank-of", nargs=2, metavar=("LIBRARY", "STORE"), help="be one rank, and print JSON")
    options = parser.parse_args()
    if options.rank_of:
        return be_rank(*options.rank_of, options.names, options.seconds)
    runs = {"torch": [], "mutagrad": []}
    for _ in range(options.rounds):  # they take turns, so that a noisy moment hits both
        for library, found in runs.items():
            found.append(job(library, options.names, options.seconds))
    best = {
        library: {name: {key: min(run[name][key] for run in found) for key in found[0][name]} for name in options.names}
        for library, found in runs.items()
    }
    for name in options.names:
        ours, theirs = (best[library][name]["loss"] for library in ("mutagrad", "torch"))
        if abs(ours - theirs) > 2e-3 * abs(theirs):
            raise SystemExit(f"{name}: the loss is {ours}, and PyTorch's is {theirs}")
    for text in tables(best["mutagrad"], best["torch"]):
        print(text)
        if options.page:
            old = re.escape(text.partition("\n")[0]) + r"\n(\|.*\n)*"
            options.page.write_text(re.sub(old, text, options.page.read_text()))


if __name__ == "__main__":
    main()
