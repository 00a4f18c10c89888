"""Tells from the names in a function whether it may have effects, before it is called.

The guard sees neither prints nor the calls of a compiled client that we do not know.
"""

import pickletools
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

# Calls that add to something outside the process, as far as a name can tell.
EFFECTS = frozenset(
    {
        *("print", "write", "writelines", "writerow", "writerows", "dump", "to_csv", "to_sql"),
        *("debug", "info", "warning", "error", "exception", "critical"),
        *("pipe", "Popen", "popen", "system", "subprocess", "check_call", "check_output"),
        *("send", "sendall", "sendmail", "post", "put", "patch", "urlopen", "publish", "produce"),
        *("execute", "executemany", "commit", "insert_one", "insert_many", "put_item", "incr"),
    }
)
LIBRARIES = (f"{sys.prefix}/lib", f"{sys.base_prefix}/lib")
OURS = __name__.partition(".")[0]


def mentions_an_effect(pickled: bytes) -> bool:
    """Whether pickled functions, or the user's code that they reach, name one of `EFFECTS`."""
    return not EFFECTS.isdisjoint(_names(pickled))


def _names(pickled: bytes) -> set[str]:
    """Returns the names in code pickled by value, and in the user's code that it reaches."""
    names = {text for _, text, _ in pickletools.genops(pickled) if isinstance(text, str)}
    known = 0
    while known < len(names):
        known = len(names)
        for module in [sys.modules[name] for name in names if _is_users(name)]:
            for name in vars(module).keys() & names:
                names.update(_names_in(vars(module)[name]))
    return names


def _names_in(value: object) -> Iterator[str]:
    match value:
        case ModuleType():
            yield value.__name__
        case CodeType():
            yield from value.co_names
            for constant in value.co_consts:
                yield from _names_in(constant)
        case FunctionType():
            yield value.__module__
            yield from _names_in(value.__code__)
        case staticmethod() | classmethod():
            yield from _names_in(value.__func__)
        case type():
            for base in value.__mro__:
                for member in vars(base).values():
                    if _is_users(base.__module__) and not isinstance(member, type):
                        yield from _names_in(member)


def _is_users(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None)
    if not file or module.partition(".")[0] in ("__main__", OURS):
        return False
    return not file.startswith(LIBRARIES)
