"""The two things that kernels are fitted to: the instruction set and the number of threads."""

import os
import platform
import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable)

MAX_THREADS = 256
TARGET_NAMES = ("host", "avx512", "avx2", "baseline", "portable")


class Target(NamedTuple):
    """A processor, as LLVM names it and as register tiles see it."""

    cpu: str
    features: str
    vector_bytes: int
    registers: int


def find_target(name: str) -> Target | None:
    """The target called `name`, or None if every kernel is to run on its portable definition."""
    if name not in TARGET_NAMES:
        raise ValueError(f"MUTAGRAD_TARGET is {name!r}, but must be one of: {', '.join(TARGET_NAMES)}")
    x86, arm = platform.machine() in ("x86_64", "amd64"), platform.machine() in ("aarch64", "arm64")
    # Generated code calls POSIX functions and reads CPython's objects, in 64-bit words.
    supported = (x86 or arm) and os.name == "posix" and sys.maxsize > 2**32
    if name == "portable" or not supported or sys.implementation.name != "cpython":
        return None
    try:
        import llvmlite.binding as llvm

        llvm.check_jit_execution()
    except (ImportError, OSError):
        return None
    runnable = {"baseline": Target("generic", "", 16, 32) if arm else Target("x86-64", "", 16, 16)}
    if x86:
        features = llvm.get_host_cpu_features()
        if all(map(features.get, ("avx2", "fma", "f16c"))):
            runnable["avx2"] = Target("x86-64", "+avx2,+fma,+f16c,+cmov", 32, 16)
        if all(features.get(f"avx512{part}") for part in ("f", "vl", "dq", "bw")):
            runnable["avx512"] = Target("x86-64", "+avx512f,+avx512vl,+avx512dq,+avx512bw,+fma,+f16c", 64, 32)
        widest = max(runnable.values(), key=lambda target: target.vector_bytes)
        runnable["host"] = widest._replace(cpu=llvm.get_host_cpu_name(), features=features.flatten())
    else:
        runnable["host"] = runnable["baseline"]
    if name not in runnable:
        raise ValueError(f"MUTAGRAD_TARGET is {name!r}, which this processor cannot run")
    return runnable[name]


def usable_cores() -> int:
    """The number of processors that this process may use."""
    return (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()) or 1


def default_threads() -> int:
    """OMP_NUM_THREADS if it is set, or else the number of processors that this process may use."""
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked) > 0:
        return min(int(asked), MAX_THREADS)
    return min(usable_cores(), MAX_THREADS)


thread_limit = np.array([default_threads()], np.int64)  # an array, so that generated code can read it
_target: list[Target | None] = []
_dependents: list[Any] = []


def fitted(function: F) -> F:
    """Remember the recent results of a function that depends on the settings, until they change."""
    remembered: Any = lru_cache(maxsize=512)(function)
    _dependents.append(remembered)
    return remembered


def _forget() -> None:
    for dependent in _dependents:
        dependent.cache_clear()


def target() -> Target | None:
    """What native code is generated for. The first call imports llvmlite."""
    if not _target:
        _target[:] = [find_target(os.environ.get("MUTAGRAD_TARGET") or "host")]
    return _target[0]


def set_target(chosen: Target | None) -> None:
    _target[:] = [chosen]
    _forget()


def threads() -> int:
    """How many threads a kernel may use, the caller's included."""
    return thread_limit.item()


def set_threads(count: int) -> None:
    thread_limit[0] = min(count, MAX_THREADS)
    _forget()
