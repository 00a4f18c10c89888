"""Hears, through Python's audit events, what the user's code does outside its process."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any, NamedTuple

from ..sources import is_users

_OURS = __name__.partition(".")[0]
_FRAMEWORKS = (_OURS, "pyspark", "py4j", "linecache")  # which read files for their own sake
_SANDBOX = f"{_OURS}.runner.effects"  # which wraps the functions that the user's code calls
_GENERATED = f"<{_OURS} "  # the files of the loops that call the user's functions
_HARMLESS = frozenset(
    """builtins.id object.__getattr__ object.__setattr__ object.__delattr__ sys._getframe
    sys._getframemodulename compile exec import marshal.dumps marshal.load marshal.loads
    code.__new__ function.__new__ array.__new__ pickle.find_class sys.unraisablehook""".split()
)
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


class Event(NamedTuple):
    name: str
    path: str | None  # of a file that is opened, or a folder that is listed
    writes: bool  # that file
    importing: bool  # one of the user's modules does it while it is imported

    @property
    def effect(self) -> str:
        """Completes "it ..."."""
        if self.name == "open":
            return "writes a file" if self.writes else "reads a file"
        return f"has an effect ({self.name})"


Listener = Callable[[Event], None]
_listeners: list[tuple[Listener, str]] = []


@contextlib.contextmanager
def listening(listener: Listener, script: str) -> Iterator[None]:
    """The listener is called before each event, in any thread. If it raises, nothing happens."""
    _install()
    _listeners.append(entry := (listener, os.path.dirname(os.path.realpath(script))))
    try:
        yield
    finally:
        _listeners.remove(entry)


@functools.cache
def _install() -> None:
    sys.addaudithook(_hear)


def _hear(name: str, arguments: tuple[Any, ...]) -> None:
    if name in _HARMLESS or not _listeners:
        return
    listener, folder = _listeners[-1]
    is_users_doing, importing = _origin(sys._getframe().f_back, folder)
    if is_users_doing:
        path = None
        if name in ("open", "os.listdir", "os.scandir") and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0] or "."))
        listener(Event(name, path, name == "open" and bool(arguments[2] & _WRITES), importing))


def _origin(frame: FrameType | None, folder: str) -> tuple[bool, bool]:
    """Whether the user's code made the call, through any libraries, and whether on import."""
    is_users_doing = False
    while frame:
        module, file = str(frame.f_globals.get("__name__")), frame.f_code.co_filename
        if file.startswith("<frozen importlib"):
            return is_users_doing, True
        if file.startswith(_GENERATED):
            return True, False
        if module.partition(".")[0] in _FRAMEWORKS:
            if not module.startswith(_SANDBOX):
                break
        elif module == "__main__" or is_users(file, folder):
            is_users_doing = True
        frame = frame.f_back
    return is_users_doing, False
