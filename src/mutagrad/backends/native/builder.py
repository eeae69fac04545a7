"""The builder: a native function is a Python function that emits its loops through a `Code`."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir

from ..settings import Target
from .emitter import Emitter
from .values import ADDRESS, DOUBLE, INT32, SINGLE, WORD, Pointer, Value, constant

ELEMENTS = {np.dtype(np.float32): SINGLE, np.dtype(np.float64): DOUBLE}
NUMBERS = ELEMENTS | {np.dtype(np.int32): INT32, np.dtype(np.int64): WORD}


@cache
def symbol(name: str) -> int:
    """The address of a function of the C library or of Python."""
    return ctypes.cast(getattr(ctypes.pythonapi, name), ctypes.c_void_p).value or 0


class Variable:
    """A value that changes from one iteration or branch to the next. It ends up in a register."""

    def __init__(self, code: "Code", initial: Value) -> None:
        self._cell = code.stack(initial.raw.type, 1)
        self.value = initial

    @property
    def value(self) -> Value:
        return self._cell.load()

    @value.setter
    def value(self, value: Value | float) -> None:
        self._cell.store(value)


class Code:
    """One function under construction. Like every function that it calls, it maps words to a word."""

    def __init__(self, name: str, arity: int, target: Target) -> None:
        self.target = target
        self.module = ir.Module()
        function = ir.Function(self.module, ir.FunctionType(WORD, [WORD] * arity), name)
        function.attributes.add("nounwind")
        self._frame = ir.IRBuilder(function.append_basic_block())
        self._emit = Emitter(function.append_basic_block())
        self._frame.position_before(self._frame.branch(self._emit.block))
        self.parameters = [Value(self._emit, argument) for argument in function.args]

    def lanes(self, dtype: np.dtype) -> int:
        """How many elements fill a vector register."""
        return self.target.vector_bytes // dtype.itemsize

    def constant(self, number: float, element: ir.Type = WORD, lanes: int = 1) -> Value:
        return constant(self._emit, number, element, lanes)

    def word(self, value: Value | Pointer | int) -> Value:
        if isinstance(value, Pointer):
            return value.address
        return value if isinstance(value, Value) else self.constant(value)

    def variable(self, initial: Value | int) -> Variable:
        return Variable(self, self.word(initial))

    def stack(self, element: ir.Type, count: int) -> Pointer:
        """Uninitialised memory that lasts until the function returns."""
        memory = self._frame.alloca(element, None if count == 1 else count)
        memory.type, memory.align = ADDRESS, 64 if count >= 64 else None
        return Pointer(self._emit, memory, element)

    @contextmanager
    def loop(
        self, start: Value | int, stop: Value | int, step: Value | int = 1, tight: bool = False
    ) -> Iterator[Value]:
        """`for index in range(start, stop, step)`, with a positive step.

        A third of LLVM's time would go on rewriting the addresses in loops. It does that only for a `tight` one, which
        is short of registers or of slots for integer arithmetic.
        """
        emit, start = self._emit, self.word(start)
        before, body, after = emit.block, emit.append_basic_block(), emit.append_basic_block()
        emit.cbranch((start < stop).raw, body, after)
        emit.position_at_end(body)
        index = Value(emit, emit.phi(WORD))
        index.raw.add_incoming(start.raw, before)
        yield index
        following = index + step
        if not tight:  # it costs nothing, and hides from LLVM that this is a counter
            following = Value(emit, emit.apply(WORD, "freeze", following.raw))
        index.raw.add_incoming(following.raw, emit.block)
        emit.cbranch((following < stop).raw, body, after)
        emit.position_at_end(after)

    @contextmanager
    def repeat(self, condition: Callable[[], Value]) -> Iterator[None]:
        """`while condition()`."""
        emit = self._emit
        test = emit.append_basic_block()
        emit.branch(test)
        emit.position_at_end(test)
        with self.when(condition()):
            yield
            emit.branch(test)

    def when(self, condition: Value) -> AbstractContextManager:
        """`if condition`."""
        return self._emit.if_then(condition.raw)

    def either(self, condition: Value) -> AbstractContextManager:
        """`with code.either(condition) as (then, otherwise)`, and then a `with` on each."""
        return self._emit.if_else(condition.raw)

    def call(self, function: Value | int | str, *arguments: Any) -> Value:
        """Call a function, by its address or its name in C."""
        address = self.word(symbol(function) if isinstance(function, str) else function)
        operands = [self.word(each).raw for each in arguments]
        return Value(self._emit, self._emit.invoke_at(WORD, address.pointer().raw, *operands))

    def leave(self, result: Value | Pointer | int = 0) -> None:
        """`return result`."""
        self._emit.ret(self.word(result).raw)

    def clear(self, memory: Pointer, count: Value | int) -> None:
        """Set `count` elements to zero."""
        self.call("memset", memory, 0, (memory + count).address - memory.address)
