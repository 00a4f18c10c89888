"""Python's file functions, made to work on the guard's overlay."""

import contextlib
import errno
import functools
import os
import re
import stat
from collections.abc import Callable, Iterator
from typing import Any

from .callers import is_ours
from .guard import CHANGES_A_FILE, Guard, unguarded, vetted
from .listing import DirEntry, ScandirIterator
from .overlay import Entry, fail, is_snapshot, original
from .patching import Function, Handler

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
STREAMS = re.compile(r"/dev/(null|zero|tty|std(in|out|err)|fd/\d+)$|/proc/self/fd/\d+$")

_MODES = {
    "w": os.O_CREAT | os.O_TRUNC,
    "a": os.O_CREAT | os.O_APPEND,
    "x": os.O_CREAT | os.O_EXCL,
    "+": os.O_RDWR,
}
_getcwd = os.getcwd


def located(guard: Guard, path: Any, folder: int | None = None) -> str | None:
    """Returns the absolute path that the job means, or None if the overlay has no say over it."""
    text = _absolute(guard, path, folder)
    return None if not text or STREAMS.match(text) or guard.owns(os.path.normpath(text)) else text


def _absolute(guard: Guard, path: Any, folder: int | None) -> str | None:
    if not isinstance(path, str | bytes | os.PathLike) or not (text := os.fsdecode(path)):
        return None
    if not text.startswith("/"):
        if (start := _getcwd() if folder is None else guard.folders.get(folder)) is None:
            return None
        text = f"{start}/{text}"
    return original(text)


def _to_open(guard: Guard, path: Any, flags: int, folder: int | None = None) -> str | None:
    """Returns what `located` does, but follows a link that leads out of the temporary folder."""
    whole = _absolute(guard, path, folder)
    if whole and not flags & WRITING and is_snapshot(os.fsdecode(path)):
        return None
    if whole and flags & WRITING and whole.startswith(guard.policy.temporary):
        with unguarded():
            return located(guard, guard.overlay.find(whole).path)
    return located(guard, path, folder)


def opened(guard: Guard, path: str, flags: int) -> str:
    """Returns where to open the file with these flags."""
    overlay = guard.overlay
    entry = overlay.find(path, follow=not flags & (os.O_NOFOLLOW | os.O_EXCL))
    if not flags & WRITING:
        return _readable(entry)
    if entry.mode and not (stat.S_ISREG(entry.mode) or stat.S_ISDIR(entry.mode)):
        if flags & os.O_EXCL:
            return overlay.new(entry)
        guard.block("writes to a device or a pipe")
    if entry.mode and flags & os.O_EXCL and flags & os.O_CREAT:
        return overlay.new(entry)
    if not entry.mode and not flags & os.O_CREAT:
        return entry.place
    return overlay.writable(entry, keep=not flags & os.O_TRUNC)


def _readable(entry: Entry) -> str:
    """Returns where to read the entry. A folder's mirror is partial, so the real one is used."""
    is_real = stat.S_ISDIR(entry.mode) and not entry.is_replaced and os.path.isdir(f"{entry.path}/")
    return (entry.path or "/") if is_real else entry.place


@contextlib.contextmanager
def _named(given: Any) -> Iterator[None]:
    """Runs the overlay's own work. An error names the job's path, and not one in scratch."""
    try:
        with unguarded():
            yield
    except OSError as error:
        if error.filename is not None:
            error.filename = os.fspath(given)
        raise


def _on_path(operation: Callable[..., Any], writes: bool = True) -> Handler:
    """Makes a handler for a function whose first argument is a path, perhaps under `dir_fd`."""

    def handle(guard: Guard, real: Function, /, *arguments: Any, **keywords: Any) -> Any:
        rest = dict(keywords)
        given = arguments[0] if arguments else rest.pop("path", ".")
        if isinstance(given, int):
            given = guard.folders.get(given) if not writes else None
        path = located(guard, "." if given is None and not arguments else given, rest.get("dir_fd"))
        if not path or not _concerns(guard, writes):
            # The audit event has the bare name of a file in a folder of ours.
            is_ours_by_folder = not path and rest.get("dir_fd") in guard.folders
            with vetted() if is_ours_by_folder else contextlib.nullcontext():
                return real(*arguments, **keywords)
        rest.pop("dir_fd", None)
        with _named(given):
            result = operation(guard, real, path, *arguments[1:], **rest)
        return real(*arguments, **keywords) if result is NotImplemented else result

    return handle


def _concerns(guard: Guard, writes: bool) -> bool:
    if not writes:
        with unguarded():
            if guard.overlay.is_empty:
                return False
    if is_ours():
        return False
    if writes and guard.policy.is_pure:
        guard.block(CHANGES_A_FILE)
    guard.has_written |= writes
    return True


def _open(
    guard: Guard, real: Function, /, file: Any, mode: Any = "r", *rest: Any, **more: Any
) -> Any:
    flags = sum({flag for letter, flag in _MODES.items() if letter in str(mode)})
    has_opener = more.get("opener") or (rest[5:] and rest[5])  # which calls `os.open`
    if (
        has_opener
        or not (path := _to_open(guard, file, flags))
        or not _concerns(guard, bool(flags))
    ):
        with vetted() if has_opener else contextlib.nullcontext():
            return real(file, mode, *rest, **more)
    with _named(file):
        place = opened(guard, path, flags)
        stream = real(place if place != path else file, mode, *rest, **more)
    raw: Any = getattr(getattr(stream, "buffer", stream), "raw", getattr(stream, "buffer", stream))
    raw.name = os.fspath(file)
    return stream


def _open_descriptor(
    guard: Guard, real: Function, /, path: Any, flags: int, *rest: Any, **more: Any
) -> int:
    whole = _to_open(guard, path, flags, folder := more.get("dir_fd"))
    if whole and _concerns(guard, bool(flags & WRITING)):
        more.pop("dir_fd", None)
        with _named(path):
            descriptor: int = real(opened(guard, whole, flags), flags, *rest, **more)
    else:
        descriptor = real(path, flags, *rest, **more)
    guard.folders.pop(descriptor, None)
    if stat.S_ISDIR(os.fstat(descriptor).st_mode) and (whole := _absolute(guard, path, folder)):
        guard.folders[descriptor] = whole
    return descriptor


def _close(guard: Guard, real: Function, /, fd: int) -> None:
    guard.folders.pop(fd, None)
    real(fd)


def _inspect(follow: bool, guard: Guard, real: Function, path: str, *rest: Any, **more: Any) -> Any:
    entry = guard.overlay.find(path, more.get("follow_symlinks", follow))
    return real(_readable(entry), *rest, **more)


def _alter(guard: Guard, real: Function, path: str, *rest: Any, **more: Any) -> Any:
    entry = guard.overlay.find(path, more.get("follow_symlinks", not real.__name__.startswith("l")))
    place = guard.overlay.writable(entry) if entry.mode else entry.place
    result = real(place, *rest, **more)
    if stat.S_ISDIR(entry.mode):  # or scratch could not be removed
        os.chmod(place, os.stat(place).st_mode | stat.S_IRWXU)
    return result


def _create(guard: Guard, real: Function, path: str, *rest: Any, **more: Any) -> Any:
    return real(guard.overlay.new(guard.overlay.find(path, follow=False)), *rest, **more)


def _remove(is_folder: bool, guard: Guard, real: Function, path: str) -> None:
    overlay = guard.overlay
    entry = overlay.find(path, follow=False)
    if not entry.mode:
        code = errno.ENOENT
    elif stat.S_ISDIR(entry.mode) != is_folder:
        code = errno.ENOTDIR if is_folder else errno.EISDIR
    elif is_folder and overlay.names(entry):
        code = errno.ENOTEMPTY
    elif any(f"{each}/".startswith(f"{entry.path}/") for each in guard.policy.writable):
        code = errno.EBUSY
    else:
        overlay.remove(entry)
        return
    fail(code, entry)


def _list(guard: Guard, real: Function, path: str) -> Any:
    entry = guard.overlay.find(path)
    is_real = stat.S_ISDIR(entry.mode) and not guard.overlay.is_changed(entry)
    return (
        NotImplemented
        if is_real and entry.path == os.path.realpath(path)
        else guard.overlay.names(entry)
    )


def _listed(guard: Guard, real: Function, given: Any) -> Any:
    """Lists a folder. Scratch looks empty to a job that walks into the store."""
    path = os.path.normpath(_absolute(guard, given, None) or "/")
    if path.endswith("/scratch") and path.startswith(guard.policy.ours) and not is_ours():
        return []
    return _on_path(_list, writes=False)(guard, real, given)


def _listdir(guard: Guard, real: Function, /, path: Any = None) -> list[Any]:
    names: list[Any] = _listed(guard, real, "." if path is None else path)
    is_bytes = isinstance(path, bytes)
    return list(map(os.fsencode, names)) if is_bytes else names


def _scandir(guard: Guard, real: Function, /, path: Any = None) -> Any:
    given = "." if path is None else path
    found = _listed(guard, real, given)
    if not isinstance(found, list):
        return found
    folder = guard.folders[given] if isinstance(given, int) else os.fspath(given)
    names = map(os.fsencode, found) if isinstance(folder, bytes) else found
    return ScandirIterator(DirEntry(name, os.path.join(folder, name)) for name in names)


def _rename(guard: Guard, real: Function, /, src: Any, dst: Any, **more: Any) -> None:
    source = located(guard, src, more.get("src_dir_fd"))
    target = located(guard, dst, more.get("dst_dir_fd"))
    if not (source or target) or not _concerns(guard, writes=True):
        real(src, dst, **more)
        return
    overlay = guard.overlay
    with _named(src):
        old = overlay.find(source or os.path.abspath(os.fsdecode(src)), follow=False)
        new = overlay.find(target or os.path.abspath(os.fsdecode(dst)), follow=False)
        if source and target:
            overlay.rename(old, new)
        else:  # into or out of the temporary folder, which is no part of the overlay
            overlay.move(old, new, is_leaving=not target)


def _link(guard: Guard, real: Function, /, src: Any, dst: Any, *rest: Any, **more: Any) -> None:
    """Makes a link. A hard link becomes a copy, as the real file must not gain a name."""
    target = located(guard, dst, more.get("dst_dir_fd", more.get("dir_fd")))
    if not target or not _concerns(guard, writes=True):
        real(src, dst, *rest, **more)
        return
    source = located(guard, src, more.get("src_dir_fd"))
    with _named(dst):
        place = guard.overlay.new(guard.overlay.find(target, follow=False))
        if real.__name__ == "link" and source:
            src = guard.overlay.writable(guard.overlay.find(source))
        real(src, place)


def _current_folder(guard: Guard, real: Function) -> Any:
    folder = real()
    return (os.fsencode if isinstance(folder, bytes) else str)(original(os.fsdecode(folder)))


def _each(names: str, operation: Callable[..., Any], writes: bool = True) -> dict[str, Handler]:
    return {f"os:{name}": _on_path(operation, writes) for name in names.split()}


HANDLERS: dict[str, Handler] = {
    "builtins:open": _open,
    "os:open": _open_descriptor,
    "os:close": _close,
    "os:listdir": _listdir,
    "os:scandir": _scandir,
    **dict.fromkeys(("os:rename", "os:replace"), _rename),
    **dict.fromkeys(("os:link", "os:symlink"), _link),
    **dict.fromkeys(("os:getcwd", "os:getcwdb"), _current_folder),
    **_each(
        "stat access chdir statvfs getxattr listxattr", functools.partial(_inspect, True), False
    ),
    **_each("lstat readlink", functools.partial(_inspect, False), False),
    **_each("chmod lchmod chown lchown utime truncate setxattr removexattr chflags", _alter),
    **_each("mkdir mkfifo mknod", _create),
    **_each("remove unlink", functools.partial(_remove, False)),
    **_each("rmdir", functools.partial(_remove, True)),
}
