"""The variables that a function reads from outside itself."""

import dis
import functools
import sysconfig
from collections.abc import Iterator
from types import CodeType, FunctionType, MethodType
from typing import Any

DEPTH = 3  # of functions that hold functions
WIDTH = 64  # items of a list or table that may be functions
# In a function, in a class's body, and in an annotation within a class.
_GLOBAL_LOADS = frozenset({"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"})


def variables(function: FunctionType) -> dict[str, Any]:
    code, names = function.__code__, function.__globals__
    found = {name: names[name] for name in globals_read(code) if name in names}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:  # not yet assigned
            continue
    return found


def rebind(function: FunctionType, name: str, value: object) -> None:
    if name in (free := function.__code__.co_freevars) and function.__closure__:
        function.__closure__[free.index(name)].cell_contents = value
    else:
        function.__globals__[name] = value


def functions_in(value: object) -> list[FunctionType]:
    """Returns the value if it is a function, and the functions that it holds or names."""
    found: dict[FunctionType, None] = {}
    level = [value]
    for _ in range(2 * DEPTH):
        fresh = [each for each in level if type(each) is not FunctionType or each not in found]
        found |= dict.fromkeys(each for each in fresh if type(each) is FunctionType)
        level = [part for each in fresh for part in _holdings(each) if type(part) in _HOLDERS]
    return list(found)


def _holdings(value: Any) -> Iterator[Any]:
    if type(value) is FunctionType:
        yield from variables(value).values() if _is_users(value) else ()
    elif type(value) is MethodType:
        yield value.__func__
    elif type(value) is functools.partial:
        yield from (value.func, *value.args)
    elif type(value) in (list, tuple, dict) and len(value) <= WIDTH:
        yield from value.values() if type(value) is dict else value


def _is_users(function: FunctionType) -> bool:
    """Whether the function is the user's. A library's names many others, and none of theirs."""
    return function.__module__ == "__main__" or not function.__code__.co_filename.startswith(
        _LIBRARIES
    )


_LIBRARIES = tuple({sysconfig.get_path(each) for each in ("stdlib", "purelib", "platlib")})
_HOLDERS = frozenset({FunctionType, MethodType, functools.partial, list, tuple, dict})


@functools.lru_cache(maxsize=4096)
def globals_read(code: CodeType) -> tuple[str, ...]:
    own = [each.argval for each in dis.get_instructions(code) if each.opname in _GLOBAL_LOADS]
    nested = (each for each in code.co_consts if isinstance(each, CodeType))
    return tuple(dict.fromkeys([*own, *(name for each in nested for name in globals_read(each))]))
