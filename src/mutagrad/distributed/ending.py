"""How a rank ends: with a goodbye if all went well, and otherwise so that the whole job ends with it."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import multiprocessing.util
import os
import signal
import sys
import threading
import traceback
from typing import Any

from . import environment
from . import job as jobs
from .errors import DistError
from .job import mpi, start_mpi, unlink_shared_memory
from .work import progress

LAST_SECONDS = 5.0  # what a failed rank's threads and exit handlers get
_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def _failure() -> BaseException | None:
    """The exception that is ending this process, if one is."""
    error, trace = sys.exception(), getattr(sys, "last_traceback", None)
    if error is None and trace is not None and trace.tb_frame.f_back is None:  # else a debugger or test showed it
        error = sys.last_value
    return None if isinstance(error, SystemExit) and not error.code else error


def _take_job_down(error: BaseException) -> None:
    """See to it that this process ends soon, and that its launcher then ends the others."""
    code = error.code if isinstance(error, SystemExit) else 130 if isinstance(error, KeyboardInterrupt) else 1
    status = code % 256 or 1 if isinstance(code, int) else 1
    _flush()
    if jobs.current is None or jobs.current.meeting is None:
        with contextlib.suppress(ImportError), open(os.devnull) as nowhere:
            if not mpi().Is_initialized():  # gforker overlooks a rank that ends before it has started MPI
                start_mpi(LAST_SECONDS, nowhere)
                unlink_shared_memory()
            from mpi4py.run import set_abort_status

            set_abort_status(status)
    timer = threading.Timer(LAST_SECONDS, os._exit, [status])
    timer.daemon = True
    with contextlib.suppress(RuntimeError):  # Python is already past waiting for threads
        timer.start()


def _flush() -> None:
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()


def _at_exit() -> None:
    job, error = jobs.current, _failure()
    if job is None or job.left or job.pid != os.getpid() or mpi().Is_finalized():
        return
    job.left = True
    if error is not None and job.size > 1:
        return _take_job_down(error)
    _flush()
    try:
        job.leave(progress)
    except BaseException as late:  # an exit handler cannot set the status in any other way
        print(f"[rank{job.rank}]: {type(late).__name__}: {late}", file=sys.stderr, flush=True)
        os._exit(1)


class _Hook:
    """As `sys.excepthook`: says which rank raised, and ends the job."""

    def __init__(self, rank: int) -> None:
        self.rank, self.pid, self.previous = rank, os.getpid(), sys.excepthook

    def __call__(self, kind: type[BaseException], error: BaseException, trace: Any) -> None:
        if self.pid != os.getpid():
            return self.previous(kind, error, trace)
        shown = traceback.TracebackException(kind, error, trace)
        if isinstance(error, DistError | KeyboardInterrupt):  # how it was waiting is of no interest
            hidden = "<frozen runpy>", _PACKAGE
            shown.stack[:] = [frame for frame in shown.stack if not frame.filename.startswith(hidden)]
        lines = "".join(shown.format()).splitlines()
        if self.previous is not sys.__excepthook__:
            self.previous(kind, error, trace)
            lines = []
        report = "".join(f"[rank{self.rank}]: {line}\n" for line in lines)
        if isinstance(error, KeyboardInterrupt):
            report += f"mutagrad: rank {self.rank} was interrupted, by Ctrl-C or because another rank has died.\n"
        else:
            report += f"mutagrad: rank {self.rank} raised {kind.__name__}.\n"
        sys.stderr.write(report)  # at once, so that the reports of several ranks do not mix
        _take_job_down(error)


def _name_in_tracebacks(rank: int) -> None:
    if not isinstance(sys.excepthook, _Hook):
        sys.excepthook = _Hook(rank)


def watch(job: jobs.Job) -> None:
    """Look after the end of a rank that has joined its job."""
    multiprocessing.util.Finalize(None, _at_exit, exitpriority=-100)  # the children of `multiprocessing` skip `atexit`
    if job.size > 1:
        _name_in_tracebacks(job.rank)


def watch_from_import() -> None:
    """The others wait for this rank from the start, so it can fail them before it has joined."""
    atexit.register(_at_exit)  # now, so that it runs after the handlers that the program goes on to register
    place = environment.from_mpi_launcher()
    if place.get("WORLD_SIZE", 1) > 1 and environment.has_line_to_mpiexec():
        _name_in_tracebacks(place["RANK"])
        if not callable(signal.getsignal(signal.SIGQUIT)):
            # When a rank is killed, gforker ends the others with SIGQUIT, and reports success if all died of signals.
            libc = ctypes.CDLL(None)
            libc.signal(int(signal.SIGQUIT), libc._exit)
