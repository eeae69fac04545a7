"""The standard library's `multiprocessing`, and `spawn`. A tensor that is sent to another process is copied."""

import multiprocessing as _standard
import signal
import time
import traceback
from collections.abc import Callable
from multiprocessing import *  # noqa: F403
from multiprocessing.connection import Connection, wait
from multiprocessing.reduction import ForkingPickler
from typing import Any

from .core.lines import warn
from .core.tensor import Tensor
from .nn import Parameter

_STRATEGIES = {"file_descriptor", "file_system"}
_strategy = "file_descriptor"


def _copied(tensor: Tensor) -> Any:
    if vars(tensor).get("_shared_at") == tensor.data_ptr():
        warn(
            "a tensor in shared memory is being copied to another process, so their updates will not reach each "
            "other. Memory is shared only with processes that are forked: use the start method 'fork'."
        )
    return tensor.__reduce__()


ForkingPickler.register(Tensor, _copied)
ForkingPickler.register(Parameter, _copied)


class ProcessException(Exception):
    """A process that `spawn` started has failed."""

    def __init__(self, msg: str, error_index: int, error_pid: int) -> None:
        super().__init__(msg, error_index, error_pid)
        self.msg, self.error_index, self.error_pid = msg, error_index, error_pid

    def __str__(self) -> str:
        return self.msg


class ProcessRaisedException(ProcessException):
    """A process that `spawn` started has raised an exception."""


class ProcessExitedException(ProcessException):
    """A process that `spawn` started has exited with an error code, or was killed."""

    exit_code: int


class ProcessContext:
    """The processes that `spawn` started."""

    def __init__(self) -> None:
        self.processes: list[Any] = []
        self._reports: dict[Connection, int] = {}  # each brings a traceback, or ends with its process

    def pids(self) -> list[int]:
        """The ids of the processes."""
        return [process.pid for process in self.processes]

    def join(self, timeout: float | None = None) -> bool:
        """Wait for a process to end, and say whether all have. If one failed, end the others and raise."""
        ready: list[Any] = wait(list(self._reports), timeout) if self._reports else []
        for report in ready:
            process = self.processes[index := self._reports.pop(report)]
            with report:
                try:
                    text = f"\n\n-- Process {index} terminated with the following error:\n{report.recv()}"
                    error: ProcessException = ProcessRaisedException(text, index, process.pid)
                except EOFError:
                    process.join()
                    if not (code := process.exitcode):
                        continue
                    cause = f"signal {signal.Signals(-code).name}" if code < 0 else f"exit code {code}"
                    error = ProcessExitedException(f"process {index} terminated with {cause}", index, process.pid)
                    error.exit_code = code
            self._end_all()
            raise error
        return not self._reports

    def _end_all(self) -> None:
        for process in self.processes:
            process.terminate()
        deadline = time.monotonic() + 5
        for process in self.processes:
            process.join(max(deadline - time.monotonic(), 0))
            process.kill()
            process.join()
        self._reports.clear()


def _run(function: Callable[..., Any], index: int, args: tuple[Any, ...], report: Connection) -> None:
    try:
        function(index, *args)
    except Exception:
        report.send(traceback.format_exc())
        raise SystemExit(1) from None


def spawn(
    fn: Callable[..., Any],
    args: tuple[Any, ...] = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
) -> ProcessContext | None:
    """Run `fn(index, *args)` in each of `nprocs` new processes, and with `join` wait for them."""
    context: Any = _standard.get_context(start_method)
    started = ProcessContext()
    try:
        for index in range(nprocs):
            ours, theirs = context.Pipe(duplex=False)
            with theirs:
                process = context.Process(target=_run, args=(fn, index, args, theirs), daemon=daemon)
                process.start()
            started.processes.append(process)
            started._reports[ours] = index
        while join and not started.join():
            pass
    except BaseException:
        started._end_all()
        raise
    return None if join else started


start_processes = spawn


def get_all_sharing_strategies() -> set[str]:
    """The names that `set_sharing_strategy` accepts."""
    return set(_STRATEGIES)


def get_sharing_strategy() -> str:
    """What `set_sharing_strategy` was last given."""
    return _strategy


def set_sharing_strategy(new_strategy: str) -> None:
    """Scripts set this to save file descriptors. Tensors are copied here, and take none either way."""
    global _strategy
    if new_strategy not in _STRATEGIES:
        raise AssertionError(f"invalid sharing strategy {new_strategy!r}, expected one of {sorted(_STRATEGIES)}")
    _strategy = new_strategy
