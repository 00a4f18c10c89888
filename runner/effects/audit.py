"""Python's audit events, which stop whatever is about to reach outside the job unredirected."""

import errno
import os
import sys
from typing import Any

from .callers import callers, is_library, is_ours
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


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _WATCHED or not (guard := current()):
        return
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
    """One that is open for writing is in scratch."""
    import fcntl

    return bool(fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_WRONLY | os.O_RDWR))


def _is_a_child(pid: int) -> bool:
    """Such as a worker of the job's own pool."""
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
