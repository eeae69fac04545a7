"""One event file. tensorboardX's own loses queued events at a flush, and overwrites one of the same second."""

from __future__ import annotations

import itertools
import os
import socket
import threading
import time
import weakref
from typing import Any

from tensorboardX import RecordWriter
from tensorboardX.proto.event_pb2 import Event

from ...core.files import FilePath

_numbers = itertools.count()


class FileWriter:
    """Writes each event at once, which is within any `max_queue` and `flush_secs`."""

    def __init__(
        self, log_dir: FilePath, max_queue: int = 10, flush_secs: int = 120, filename_suffix: str = ""
    ) -> None:
        self._folder, self._lock = os.fspath(log_dir), threading.Lock()
        if "://" in self._folder:
            raise ValueError(f"event files go in a local folder, not {self._folder}")
        os.makedirs(self._folder, exist_ok=True)
        name = f"events.out.tfevents.{int(time.time())}.{socket.gethostname()}.{os.getpid()}.{next(_numbers):04}"
        self._records = RecordWriter(os.path.join(self._folder, name + filename_suffix))
        self._close = weakref.finalize(self, self._records.close)
        self._close.atexit = False  # exit handlers may still add events
        self.add_event(Event(file_version="brain.Event:2"))

    def get_logdir(self) -> str:
        """The folder that the file is in."""
        return self._folder

    def add_event(self, event: Any, step: Any = None, walltime: float | None = None) -> None:
        """Append an `Event` record."""
        event.wall_time = time.time() if walltime is None else walltime
        if step is not None:
            event.step = int(step)
        with self._lock:
            self._records.write(event.SerializeToString())
            self._records.flush()

    def add_summary(self, summary: Any, global_step: Any = None, walltime: float | None = None) -> None:
        """Append a `Summary` record."""
        self.add_event(Event(summary=summary), global_step, walltime)

    def flush(self) -> None:
        """Every event is in the file already."""

    def close(self) -> None:
        """Close the file."""
        with self._lock:
            self._close()
