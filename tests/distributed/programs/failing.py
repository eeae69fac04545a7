"""Rank 1 fails in the way that the first argument names, while rank 0 does what the second does."""

import multiprocessing
import os
import signal
import sys
import threading
import time

import mutagrad as torch
import mutagrad.distributed as dist


def main(rank, failure, pastime, /, **place):
    if rank == 1 and failure == "raises_early":
        raise ValueError("no such data")
    if rank == 1 and failure == "exits_early":
        os._exit(0)
    dist.init_process_group("gloo", **place)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 2 + rank * (failure == "differs")))
    if rank == 1 and failure != "waits":
        if failure == "raises_with_a_thread":
            threading.Thread(target=time.sleep, args=(1000,)).start()
        if failure == "is_killed":
            os.kill(os.getpid(), signal.SIGKILL)
        if failure.startswith("exits_with_"):
            sys.exit(int(failure[-1]))
        raise ValueError("no such data")
    os.write(1, b"ready\n")
    if pastime == "sleeps" or rank == 1:
        time.sleep(1000)
    model(torch.ones(2)).sum().backward()


def child(rank):
    main(rank, *sys.argv[1:3], rank=rank, world_size=2, init_method="tcp://127.0.0.1:29500")


if __name__ == "__main__":
    if sys.argv[3:] == ["spawn"]:
        torch.multiprocessing.spawn(child, nprocs=2)
    elif sys.argv[3:] == ["unwatched"]:
        children = [multiprocessing.get_context("fork").Process(target=child, args=(rank,)) for rank in range(2)]
        for process in children:
            process.start()
        children[0].join()
        sys.exit(children[0].exitcode)
    else:
        main(int(os.environ["RANK"]), *sys.argv[1:])
