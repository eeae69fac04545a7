"""Turns builder functions into machine code, once each, for the life of the process."""

import ctypes
import itertools
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any, TypeVar

import llvmlite.binding as llvm

from .. import settings
from ..lock import LOCK
from .builder import Code

T = TypeVar("T")

_serial = itertools.count()


def immortal(thing: T) -> T:
    """Keep `thing` through interpreter exit, when workers still run and arrays are still freed."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))
    return thing


def once(function: Callable[..., T]) -> Callable[..., T]:
    """Like `functools.cache`, but threads that race for a result all get the same one."""
    remembered = cache(function)

    @wraps(function)
    def locked(*arguments: Any) -> T:
        with LOCK:
            return remembered(*arguments)

    return locked


def current_target() -> settings.Target:
    target = settings.target()
    assert target is not None, "native code is switched off"
    return target


@cache
def _compiler(target: settings.Target, optimize: bool) -> tuple[Any, Any, Any]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    architecture = llvm.Target.from_triple(llvm.get_process_triple())
    machine = architecture.create_target_machine(target.cpu, target.features, opt=2 if optimize else 0, jit=True)
    context = llvm.create_context()
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly("", context), machine)
    return immortal((context, machine, engine))


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back the signals whose handlers raise. Left half-way, llvmlite frees its objects twice or keeps its lock."""
    numbers = (signal.SIGALRM, signal.SIGTERM, signal.SIGINT) * (threading.current_thread() is threading.main_thread())
    handlers = {number: handler for number in numbers if callable(handler := signal.getsignal(number))}
    arrived: dict[Any, Any] = {}
    try:
        for number in handlers:
            signal.signal(number, arrived.__setitem__)
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in list(arrived):
            handlers[number](number, arrived.pop(number))


def _assembled(text: str, name: str, optimize: bool, target: settings.Target) -> int:
    context, machine, engine = _compiler(target, optimize)
    module = llvm.parse_assembly(text, context)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    # Kernels are written vectorised and unrolled, so all they need is their variables in registers.
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    engine.add_module(module)
    engine.finalize_object()
    return engine.get_function_address(name)


def compile_function(build: Callable[..., Any], arity: int, name: str, optimize: bool = True) -> int:
    """The address of the function that `build(code, *parameters)` emits."""
    with LOCK:  # LLVM compiles on one thread at a time, and a fork must not catch it half-way
        name = f"{name}_{next(_serial)}"
        code = Code(name, arity, current_target())
        result = build(code, *code.parameters)
        code.leave(0 if result is None else result)
        with _uninterrupted():
            return _assembled(str(code.module), name, optimize, code.target)


def function(build: Callable[..., Any], optimize: bool = True) -> Callable[..., int]:
    """Declare a native function: `build(code, *parameters, **options)` emits it.

    The result maps keyword options, which are constants in the code, to the function's address.
    """
    arity = build.__code__.co_argcount - 1

    @once
    def compiled(target: settings.Target, options: tuple) -> int:
        return compile_function(lambda *words: build(*words, **dict(options)), arity, build.__name__, optimize)

    @settings.fitted  # plans for new shapes ask again and again
    def address(**options: Any) -> int:
        return compiled(current_target(), tuple(sorted(options.items())))

    return wraps(build)(address)


def glue(build: Callable[..., Any]) -> Callable[..., int]:
    """Declare a native function that has no hot loop. Unoptimised, it compiles several times sooner."""
    return function(build, optimize=False)


def in_order(declared: Callable[..., int], **arguments: Any) -> list:
    """The arguments of a native function, given by name."""
    parameters = declared.__wrapped__.__code__  # type: ignore[attr-defined]
    return [arguments[name] for name in parameters.co_varnames[1 : parameters.co_argcount]]
