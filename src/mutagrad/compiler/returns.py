"""Whether a number from `item()` only goes into the step's result. A replay can then give any value there."""

from __future__ import annotations

import dis
import re
from functools import lru_cache
from types import CodeType, FrameType

from .purity import audience_of

_CONTAINS = ("BUILD_TUPLE", "BUILD_LIST", "BUILD_MAP", "BUILD_CONST_KEY_MAP")
_ONLY_PUSH = ("LOAD_CONST", "LOAD_FAST", "LOAD_GLOBAL", "LOAD_DEREF", "PUSH_NULL", "NOP", "EXTENDED_ARG", "KW_NAMES")
_COMPREHENSIONS = ("<listcomp>", "<dictcomp>")
_CONVERSIONS = ("_scalar", "_real", "__float__")  # `float(tensor)` hands on the very same object


def is_only_returned(frame: FrameType | None, top: int, unique: bool) -> bool:
    """`frame` has called `item()`, and `top` is the id of the one that called the step.

    A number is known in the result by its identity. One that is not `unique`, as a small integer is not, has to go
    straight there, so that it is sure to be in it.
    """
    callees = {"item"}
    while frame is not None and frame.f_code.co_name in _CONVERSIONS and unique:
        frame, callees = frame.f_back, {"float"}
    while frame is not None and id(frame) != top:
        code, at = frame.f_code, _call_at(frame.f_code, frame.f_lasti)
        if at is None or not _reaches_return(code, at, unique):
            return False
        if audience_of(frame.f_globals.get("__name__")) is None:
            # Or else C code, such as `sorted(map(float, x))`, stands between the two frames, and may look at it.
            if _callee(code, at) not in callees and callees.isdisjoint(_COMPREHENSIONS):
                return False
            callees = set()
        callees.add(code.co_name)
        frame = frame.f_back
    return frame is not None


@lru_cache(maxsize=256)
def _instructions(code: CodeType) -> list[dis.Instruction]:
    """With each pair that Python 3.13 joins, such as LOAD_FAST_LOAD_FAST, as two."""
    listed = []
    for each in dis.get_instructions(code):
        if kinds := re.fullmatch("(LOAD_FAST|STORE_FAST)_(LOAD_FAST|STORE_FAST)", each.opname):
            pairs = zip(kinds.groups(), each.argval)
            listed += [each._replace(opname=kind, opcode=dis.opmap[kind], argval=name) for kind, name in pairs]
        else:
            listed.append(each)
    return listed


def _effect(each: dis.Instruction) -> int:
    return dis.stack_effect(each.opcode, each.arg)


def _call_at(code: CodeType, offset: int) -> int | None:
    """The position of the call that is running. A specialised one is made by the instruction before it."""
    listed = _instructions(code)
    at = max(at for at, each in enumerate(listed) if each.offset <= offset)
    at += listed[at].opname == "PRECALL"
    return at if listed[at].opname in ("CALL", "CALL_KW", "CALL_FUNCTION_EX") else None


def _callee(code: CodeType, call: int) -> str | None:
    """The name by which the function of a call is loaded, if it has plain arguments."""
    listed = _instructions(code)
    left = (listed[call].arg or 0) + (listed[call].opname != "CALL")
    for each in reversed(listed[:call]):
        if each.opcode in dis.hasjrel:
            return None
        if not left and each.opname not in ("PRECALL", "PUSH_NULL"):
            return each.argval if each.opname.startswith("LOAD") and each.opname != "LOAD_CONST" else None
        left -= 0 if each.opname == "PRECALL" or not left else _effect(each)
    return None


def _reaches_return(code: CodeType, start: int, may_wait: bool, stored: frozenset[str] = frozenset()) -> bool:
    """Whether what an instruction pushes goes only into the function's result, perhaps by way of variables."""
    listed, above = _instructions(code), 0  # what lies on the stack over it
    for each in listed[start + 1 :]:
        kind = each.opname
        if kind == "RETURN_VALUE":
            return not above
        if kind == "SWAP":
            above = {0: each.argval - 1, each.argval - 1: 0}.get(above, above)
        elif kind in _ONLY_PUSH or (above and kind in ("POP_TOP", "STORE_FAST")):
            above += _effect(each)
        elif kind in _CONTAINS:
            above = max(above + _effect(each), 0)
        elif not above and kind in ("LIST_APPEND", "MAP_ADD"):
            return may_wait and code.co_name in _COMPREHENSIONS
        elif kind == "STORE_FAST":
            return may_wait and (each.argval in stored or _is_only_passed_on(code, stored | {each.argval}, each.argval))
        elif not above or (above := above + _effect(each)) <= 0 or each.opcode in dis.hasjrel or kind == "COPY":
            return False
    return False


def _is_only_passed_on(code: CodeType, stored: frozenset[str], variable: str) -> bool:
    for at, each in enumerate(_instructions(code)):
        names = each.argval if type(each.argval) is tuple else (each.argval,)
        loads = "LOAD_FAST" in each.opname and variable in names
        if loads and (each.opname != "LOAD_FAST" or not _reaches_return(code, at, True, stored)):
            return False
    return {"locals", "vars", "f_locals"}.isdisjoint(code.co_names)
