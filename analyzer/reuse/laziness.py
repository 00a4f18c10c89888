"""Whether a piece of code may hand on an iterator, which whoever reads it first uses up."""

import inspect
import itertools
from collections.abc import Sequence
from dis import Instruction, get_instructions
from types import CodeType

MAKERS = {
    *"map filter zip iter reversed enumerate finditer reader DictReader merge StringIO".split(),
    *(name for name in vars(itertools) if not name.startswith("_") and name != "count"),
}
_LOADS = {"LOAD_GLOBAL", "LOAD_ATTR", "LOAD_METHOD"}
_READS = {"PRECALL", "CALL", "GET_ITER", "UNPACK_SEQUENCE", "UNPACK_EX", "LIST_EXTEND"}


def is_lazy(code: CodeType) -> bool:
    """One that goes straight into a call or a loop, as in `dict(zip(a, b))`, is not handed on."""
    if code.co_flags & inspect.CO_GENERATOR and code.co_name != "<genexpr>":
        return True
    instructions = list(get_instructions(code))
    return any(
        _makes_iterator(each) and _after_call(each, instructions[at:]) not in _READS
        for at, each in enumerate(instructions)
    )


def _makes_iterator(instruction: Instruction) -> bool:
    if isinstance(instruction.argval, CodeType):
        return instruction.argval.co_name == "<genexpr>"
    return instruction.opname in _LOADS and instruction.argval in MAKERS


def _after_call(callee: Instruction, following: Sequence[Instruction]) -> str | None:
    """The operation that comes after the call of it. Its arguments' calls start further on."""
    for each, after in itertools.pairwise(following):
        if each.opname == "CALL" and _start(each) <= _start(callee):
            return after.opname
    return None


def _start(instruction: Instruction) -> tuple[int, int]:
    place = instruction.positions
    return (place.lineno or 0, place.col_offset or 0) if place else (0, 0)
