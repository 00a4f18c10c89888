"""Whether a piece of code may change anything that it did not make itself."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dis import Instruction
from types import BuiltinFunctionType, CodeType, MethodWrapperType, ModuleType

_FUNCTIONS = set(
    """setattr delattr setitem delitem iadd iconcat ior iand isub heapify heappop heappush
    heappushpop heapreplace insort insort_left insort_right copyto""".split()
)
_METHODS = _FUNCTIONS | set(
    """add append appendleft clear difference_update discard extend extendleft fill insert
    intersection_update move_to_end pop popitem popleft put remove resize reverse rotate setdefault
    sort subtract symmetric_difference_update update __next__ __setitem__ __delitem__""".split()
)
_BUILDERS = {"BUILD_LIST", "BUILD_MAP", "BUILD_SET", "BUILD_CONST_KEY_MAP", "LIST_EXTEND"}


def changes_in_use(value: object) -> bool:
    """Whether merely reading or calling it changes something, under whatever name it is held."""
    if isinstance(value, BuiltinFunctionType | MethodWrapperType):
        is_function = isinstance(value.__self__, ModuleType)
        return value.__name__ in (_FUNCTIONS if is_function else _METHODS)
    return value is defaultdict or isinstance(value, Iterator | defaultdict)


def mutates(code: CodeType, instructions: Sequence[Instruction]) -> bool:
    parameters = set(code.co_varnames[: code.co_argcount])
    own = _set_only_by(_BUILDERS, instructions) - parameters
    unshared = _set_only_by({*_BUILDERS, "LOAD_CONST", "BINARY_OP"}, instructions) - parameters
    if code.co_name in ("__init__", "__post_init__"):
        own.update(code.co_varnames[:1])

    def is_own(at: int) -> bool:
        return instructions[at].opname.startswith("LOAD_FAST") and instructions[at].argval in own

    for at, each in enumerate(instructions):
        match each.opname:
            case "LOAD_METHOD" | "LOAD_ATTR":
                changes = each.argval in _METHODS and not is_own(at - 1)
            case "LOAD_GLOBAL":
                changes = each.argval in _FUNCTIONS
            case "STORE_ATTR" | "DELETE_ATTR":
                changes = not is_own(at - 1)
            case "STORE_SUBSCR" | "DELETE_SUBSCR" | "STORE_SLICE":
                changes = not is_own(at - 2)
            case "STORE_DEREF":
                changes = each.argval in code.co_freevars
            case "BINARY_OP":
                changes = each.argrepr.endswith("=") and instructions[at + 1].argval not in unshared
            case _:
                changes = False
        if changes:
            return True
    return False


def _set_only_by(operations: set[str], instructions: Sequence[Instruction]) -> set[str]:
    """The local variables that are given nothing but the results of those operations."""
    stores = [
        (each.argval, before.opname in operations and not each.is_jump_target)
        for before, each in itertools.pairwise(instructions)
        if each.opname == "STORE_FAST"
    ]
    return {name for name, _ in stores} - {name for name, fits in stores if not fits}
