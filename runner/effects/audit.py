"""Our one hook for Python's audit events.

Under a guard, it stops whatever is about to reach outside the job unredirected. It also tells a
listener, such as reuse, of all that the user's code does outside its process.
"""

import contextlib
import errno
import fcntl
import functools
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ...analyzer.sources import is_python
from .callers import callers, is_library, is_ours, origin
from .files import STREAMS, WRITING, located
from .guard import (
    CHANGES_A_FILE,
    STARTS_A_PROGRAM,
    USES_THE_NETWORK,
    Guard,
    current,
    thread,
    unguarded,
)
from .overlay import original

_PROGRAMS = "subprocess.Popen os.system os.exec os.spawn os.posix_spawn pty.spawn webbrowser.open"
_NETWORK = """socket.connect socket.sendto socket.sendmsg socket.getaddrinfo http.client.send
smtplib.send ftplib.sendcmd imaplib.send poplib.putline syslog.syslog"""
# Which of an event's arguments are paths that it changes.
_CHANGES = {
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.utime"), (0,)),
    **dict.fromkeys(("os.chmod", "os.chown", "os.chflags", "os.setxattr", "os.removexattr"), (0,)),
    "os.rename": (0, 1),
    "os.link": (0, 1),
    "os.symlink": (1,),
    "sqlite3.connect": (0,),
}
_OUTSIDE = {
    **dict.fromkeys(_PROGRAMS.split(), STARTS_A_PROGRAM),
    **dict.fromkeys(_NETWORK.split(), USES_THE_NETWORK),
    **dict.fromkeys(("os.kill", "os.killpg"), "signals another process"),
}
_WATCHED = frozenset({"open", *_CHANGES, *_OUTSIDE})
# These start programs only to ask about the machine.
_PROBES = (
    "platform",
    "uuid",
    "ctypes.util",
    "matplotlib.font_manager",
    "joblib.externals.loky.backend.context",
)
# These events do not leave the process.
_INTERNAL = frozenset(
    """builtins.id object.__getattr__ object.__setattr__ object.__delattr__ sys._getframe
    sys._getframemodulename compile exec import marshal.dumps marshal.load marshal.loads
    code.__new__ function.__new__ array.__new__ pickle.find_class sys.unraisablehook""".split()
)


class Effect(NamedTuple):
    name: str
    path: str | None  # of a file that is opened, or a folder that is listed
    writes: bool  # that file
    importing: bool  # one of the user's modules does it while it is imported

    @property
    def words(self) -> str:
        """Completes "it ..."."""
        if self.name == "open":
            return "writes a file" if self.writes else "reads a file"
        return f"has an effect ({self.name})"


_listeners: list[tuple[Callable[[Effect], None], str]] = []
_readers: list[Callable[[str], object]] = []


@contextlib.contextmanager
def listening(listener: Callable[[Effect], None], script: str) -> Iterator[None]:
    """Calls the listener before each effect, in any thread. If it raises, that is prevented."""
    install()
    _listeners.append(entry := (listener, os.path.dirname(os.path.realpath(script))))
    try:
        yield
    finally:
        _listeners.remove(entry)


@contextlib.contextmanager
def noting_reads(note: Callable[[str], object]) -> Iterator[None]:
    """Tells `note` the path of each file of SQL or of configuration that is opened to be read."""
    install()
    _readers.append(note)
    try:
        yield
    finally:
        _readers.remove(note)


@functools.cache
def install() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _WATCHED and (guard := current()):
        _check(guard, event, arguments)
    if _listeners and event not in _INTERNAL:
        _tell(*_listeners[-1], event, arguments)
    if _readers and event == "open" and isinstance(arguments[0], str | os.PathLike):
        path = os.fsdecode(arguments[0])
        if not (is_python(path) or arguments[2] & WRITING or is_ours()):
            _readers[-1](original(os.path.abspath(path)))


def _tell(
    listener: Callable[[Effect], None], folder: str, event: str, arguments: tuple[Any, ...]
) -> None:
    is_users_doing, importing = origin(folder)
    if is_users_doing:
        path = None
        if event in ("open", "os.listdir", "os.scandir") and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0] or "."))
        listener(Effect(event, path, event == "open" and bool(arguments[2] & WRITING), importing))


def _check(guard: Guard, event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        _open(guard, arguments[0], arguments[2])
    elif event in _CHANGES:
        for index in _CHANGES[event]:
            _change(guard, arguments[index])
    elif not _is_harmless(event, arguments):
        reach_out(guard, _OUTSIDE[event])


def _is_harmless(event: str, arguments: tuple[Any, ...]) -> bool:
    if event == "os.kill":
        return arguments[0] == os.getpid() or not arguments[1] or _is_a_child(arguments[0])
    if event == "socket.getaddrinfo":  # a look-up with no port to go to, or of this machine
        return not arguments[1] or arguments[0] in (None, "localhost", "127.0.0.1", "::1")
    return False


def reach_out(guard: Guard, effect: str) -> None:
    if effect != STARTS_A_PROGRAM or not _is_a_probe():
        guard.reach_out(effect)


def _open(guard: Guard, path: Any, flags: int) -> None:
    if isinstance(path, int) or thread.is_vetted:
        return
    if flags & WRITING:
        _change(guard, path)
    elif whole := located(guard, path):
        with unguarded():
            overlay = guard.overlay
            is_stale = not overlay.is_empty and overlay.find(whole).place != os.path.realpath(path)
            is_stale = is_stale and os.path.isfile(path)
        if is_stale and not is_ours():
            guard.block(
                f"reads {os.fsdecode(path)} after changing it, in a way that cannot be redirected"
            )


def _change(guard: Guard, path: Any) -> None:
    if isinstance(path, int):
        if not _is_writable(path):
            guard.block(CHANGES_A_FILE)
        return
    text = os.fsdecode(path)
    if text in ("", ":memory:") or STREAMS.match(text) or is_ours():
        return
    with unguarded():
        whole = os.path.abspath(text)
    if guard.owns(whole) or (thread.is_vetted and not os.path.isabs(text)):
        return
    if next(callers()).f_code.co_filename.startswith("<frozen importlib"):
        # It is writing bytecode, and goes on without.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), text)
    guard.block(CHANGES_A_FILE)


def _is_writable(descriptor: int) -> bool:
    """Whether the descriptor is open for writing, which means that its file is in scratch."""
    return bool(fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_WRONLY | os.O_RDWR))


def _is_a_child(pid: int) -> bool:
    """Whether the process is a worker of the job's own multiprocessing pool."""
    pools = sys.modules.get("multiprocessing")
    return bool(pools and any(child.pid == pid for child in pools.active_children()))


def _is_a_probe() -> bool:
    """Whether a library is asking about the machine, as some do while they are imported."""
    for frame in callers():
        if not is_library(frame):
            return False
        name = frame.f_globals.get("__name__")
        if name in _PROBES or (frame.f_code.co_name == "<module>" and name != "__main__"):
            return True
    return False
