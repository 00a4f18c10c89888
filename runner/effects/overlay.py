"""A view of the file system in which every change goes to a scratch folder.

The folder has a tree that mirrors the real paths, and a marker for each path that was removed. It
is the overlay's whole state, so the driver, the workers and the JVM all see the same files. A file
that has only moved is a link to where it really is, and is copied when it is first changed.
"""

import contextlib
import errno
import fnmatch
import glob
import hashlib
import os
import re
import shutil
import stat
import uuid
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from ..urls import WILDCARD

MOST_LINKS = 40  # in one path, as on Linux
LARGEST_KEPT = 64 << 20  # bytes; a replay sees a larger file as the job left it

_ROOT = "bigdebug-root"
_MIRROR = re.compile(rf".*/{_ROOT}(-\w+)?(?=/|$)")
_BORROWED = "/./"  # starts the target of a link of ours, to tell it from one of the job's


class Entry(NamedTuple):
    path: str  # as the job knows it, with its links resolved
    place: str  # where its content is, or would be
    mode: int  # 0 if there is no such file
    is_replaced: bool  # nothing of what is really at this path, or under it, shows


def original(place: str) -> str:
    """Returns the path that a place in scratch stands for. Any other path is returned as it is."""
    return (_MIRROR.sub("", place) or "/") if _ROOT in place else place


def escaped(path: str) -> str:
    """Returns a glob of Hadoop's that matches only this path."""
    return WILDCARD.sub(r"\\\g<0>", path)


def is_snapshot(place: str) -> bool:
    return f"/{_ROOT}-" in place


class Overlay:
    def __init__(self, folder: str, below: str | None = None) -> None:
        """`below` is another overlay's folder, whose files show as they were last `kept`."""
        self.folder = folder
        self.root = f"{folder}/{_ROOT}"
        self.roots = [self.root, *([f"{below}/kept/{_ROOT}"] if below else [])]

    @property
    def is_empty(self) -> bool:
        return not any(os.access(root, os.F_OK) for root in self.roots)

    def find(self, path: str, follow: bool = True) -> Entry:
        """Resolves an absolute path. Without `follow`, a link at its end is the entry."""
        pending, links = path.split("/")[::-1], 0
        trail = [Entry("", "/", stat.S_IFDIR, False)]
        while pending:
            if (name := pending.pop()) == ".." and stat.S_ISDIR(trail[-1].mode):
                trail = trail[:-1] or trail
            elif name not in ("", "."):
                entry = self.child(trail[-1], name)
                if not (stat.S_ISLNK(entry.mode) and (follow or pending)):
                    trail.append(entry)
                    continue
                if (links := links + 1) > MOST_LINKS:
                    fail(errno.ELOOP, entry)
                target = original(os.readlink(entry.place))
                trail = trail[:1] if target.startswith("/") else trail
                pending += target.split("/")[::-1]
        return trail[-1]

    def child(self, parent: Entry, name: str) -> Entry:
        path = f"{parent.path}/{name}"
        if not stat.S_ISDIR(parent.mode):
            return Entry(path, f"{parent.place}/{name}", 0, parent.is_replaced)
        replaced = parent.is_replaced or os.access(self._marker(path), os.F_OK)
        for root in [self.root] if replaced else [*self.roots, ""]:
            if mode := _mode(place := root + path):
                target = os.readlink(place) if root and stat.S_ISLNK(mode) else ""
                if target.startswith(_BORROWED):
                    return Entry(path, target[2:], _mode(target), replaced)
                return Entry(path, place, mode, replaced)
        return Entry(path, self.root + path if replaced else path, 0, replaced)

    def is_changed(self, entry: Entry) -> bool:
        """Whether it, or anything under it, may differ from what is really there."""
        return entry.is_replaced or any(_mode(root + entry.path) for root in self.roots)

    def names(self, folder: Entry) -> list[str]:
        if not stat.S_ISDIR(folder.mode):
            fail(errno.ENOTDIR, folder)
        removed = set(_names(os.path.dirname(self._marker(f"{folder.path}/"))))
        lower = [] if folder.is_replaced else ["", *self.roots[1:]]
        kept = [n for root in lower for n in _names(f"{root}{folder.path}/") if n not in removed]
        return list(dict.fromkeys([*kept, *_names(self.root + folder.path)]))

    def writable(self, entry: Entry, keep: bool = True) -> str:
        """Returns a place in scratch for the entry. With `keep`, it has the file's content."""
        place = self._prepare(entry)
        if not entry.mode or entry.place == place:
            return place
        if stat.S_ISDIR(entry.mode):
            os.makedirs(place, exist_ok=True)
            return place
        draft = f"{self.folder}/{uuid.uuid4().hex}"
        if keep:
            shutil.copy2(entry.place, draft, follow_symlinks=False)
        else:
            os.close(os.open(draft, os.O_CREAT, stat.S_IMODE(entry.mode)))
        if os.path.islink(place) or not os.path.exists(place):
            os.replace(draft, place)
        else:  # another task copied it meanwhile
            os.remove(draft)
        return place

    def new(self, entry: Entry) -> str:
        """Returns a place for a file, folder or link that must not exist yet."""
        if entry.mode:
            fail(errno.EEXIST, entry)
        return self._prepare(entry)

    def remove(self, entry: Entry) -> None:
        """Removes it with all that is under it."""
        place = self.root + entry.path
        if stat.S_ISDIR(mode := _mode(place)):
            shutil.rmtree(place)
        elif mode:
            os.remove(place)
        self.hide(entry)

    def hide(self, entry: Entry) -> None:
        """Hides what is really at this path, so that only scratch shows there."""
        os.makedirs(self.root + os.path.dirname(entry.path), exist_ok=True)
        if not entry.is_replaced:
            os.makedirs(os.path.dirname(marker := self._marker(entry.path)), exist_ok=True)
            os.close(os.open(marker, os.O_CREAT, 0o666))

    def rename(self, source: Entry, target: Entry) -> None:
        own, place = self._prepare(source), self._prepare(target)
        if not source.mode:
            fail(errno.ENOENT, source)
        if source.path == target.path:
            return
        if target.mode and stat.S_ISDIR(source.mode) != stat.S_ISDIR(target.mode):
            fail(errno.EISDIR if stat.S_ISDIR(target.mode) else errno.ENOTDIR, target)
        if stat.S_ISDIR(target.mode) and self.names(target):
            fail(errno.ENOTEMPTY, target)
        self._gather(source, own, follow=False)
        os.replace(own, place)
        self.hide(target)
        self.hide(source)

    def move(self, source: Entry, target: Entry, is_leaving: bool) -> None:
        """Renames across the overlay's edge: the target is really written, or else the source."""
        if not source.mode:
            fail(errno.ENOENT, source)
        if is_leaving:
            place = self.take_over(source)
            (shutil.copytree if stat.S_ISDIR(source.mode) else shutil.copy2)(place, target.path)
            self.remove(source)
        else:
            place = self._prepare(target)
            self.remove(target)
            shutil.move(source.path, place)

    def take_over(self, entry: Entry, may_link: bool = True) -> str:
        """Returns a place with all of the entry, for code that writes there without asking."""
        place = self.root + entry.path
        os.makedirs(os.path.dirname(place), exist_ok=True)
        self._gather(entry, place, follow=True, is_data=may_link)
        self.hide(entry)
        return place

    def snapshot(self, patterns: Sequence[str], fleeting: str, depth: int = -1) -> str:
        """Returns a prefix under which these paths or globs have their present content for good.

        It is empty if they have it where they really are, and that is not in `fleeting`. Spark
        reads lazily, and a replay reads again after the job has cleared its files away.
        `depth` limits how many levels of a folder are filled in.
        """
        if self.is_empty and not any(each.startswith(fleeting) for each in patterns):
            return ""
        matches = [(path, self.find(path)) for each in patterns for path in self._glob(each)]
        really = {path for each in patterns for path in glob.glob(_wide(each), include_hidden=True)}
        if really == {path for path, _ in matches} and not any(
            self.is_changed(entry) or entry.path.startswith(fleeting) for _, entry in matches
        ):
            return ""
        prefix = f"{self.root}-{uuid.uuid4().hex[:8]}"
        for path, entry in matches:
            os.makedirs(os.path.dirname(prefix + path), exist_ok=True)
            self._preserve(entry, prefix + path, fleeting, depth)
        return prefix

    def keep(self) -> None:
        """Copies its files as they now are, since the job may change them before a replay."""
        for folder, folders, files in os.walk(self.root):
            kept = f"{self.folder}/kept/{_ROOT}{original(folder)}"
            if _mode(kept) and not stat.S_ISDIR(_mode(kept)):
                os.remove(kept)
            os.makedirs(kept, exist_ok=True)
            for name in files + [each for each in folders if os.path.islink(f"{folder}/{each}")]:
                _keep(f"{folder}/{name}", f"{kept}/{name}")

    def _glob(self, pattern: str) -> list[str]:
        found = [""]
        for part in filter(None, _wide(pattern).split("/")):
            folders = [(at, e) for at in found if stat.S_ISDIR((e := self.find(at)).mode)]
            found = [
                f"{at}/{name}"
                for at, folder in folders
                for name in (
                    fnmatch.filter(self.names(folder), part) if WILDCARD.search(part) else [part]
                )
            ]
        return [path for path in found if self.find(path).mode]

    def _preserve(self, entry: Entry, place: str, fleeting: str, depth: int) -> None:
        if stat.S_ISDIR(entry.mode):
            os.makedirs(place, exist_ok=True)
            for name in self._walk(entry) if depth else ():
                inner = self.find(f"{entry.path}/{name}")
                self._preserve(inner, f"{place}/{name}", fleeting, depth - 1)
        elif not entry.mode or _mode(place):
            return
        elif entry.place.startswith(fleeting):
            shutil.copy2(entry.place, place)
        elif entry.place == self.root + entry.path:  # a later change then makes a copy
            os.replace(entry.place, place)
            os.symlink(_borrowed(place), entry.place)
        else:
            os.symlink(_borrowed(entry.place), place)

    def _gather(self, entry: Entry, place: str, follow: bool, is_data: bool = True) -> None:
        """Fills a place in the mirror. Data files are linked, as writers only add and remove
        those. Markers, checksums and logs, whose names start with _ or a dot, are rewritten."""
        if follow and stat.S_ISLNK(entry.mode):
            entry = self.find(entry.path)
            with contextlib.suppress(FileNotFoundError):
                os.remove(place)
        if stat.S_ISDIR(entry.mode):
            os.makedirs(place, exist_ok=True)
            for name in self._walk(entry):
                holds_data = is_data and not (follow and name.startswith(("_", ".")))
                self._gather(self.child(entry, name), f"{place}/{name}", follow, holds_data)
        elif entry.mode and entry.place != place:
            with contextlib.suppress(FileNotFoundError):
                os.remove(place)
            if is_data and not stat.S_ISLNK(entry.mode):
                os.symlink(_borrowed(entry.place), place)
            else:
                shutil.copy2(entry.place, place, follow_symlinks=False)

    def _walk(self, folder: Entry) -> list[str]:
        return [] if folder.path == self.folder else self.names(folder)

    def _prepare(self, entry: Entry) -> str:
        place = self.root + entry.path
        if entry.place != place or not entry.mode:
            parent = self.find(os.path.dirname(entry.path))
            if not stat.S_ISDIR(parent.mode):
                fail(errno.ENOTDIR, parent)
            os.makedirs(os.path.dirname(place), exist_ok=True)
        return place

    def _marker(self, path: str) -> str:
        parent, _, name = path.rpartition("/")
        digest = hashlib.blake2b(os.fsencode(parent), digest_size=12).hexdigest()
        return f"{self.folder}/removed/{digest}/{name}"


def _keep(place: str, copy: str) -> None:
    now = os.lstat(place)
    if _mode(copy):
        old = os.lstat(copy)
        if stat.S_ISDIR(old.st_mode) or (old.st_size, old.st_mtime_ns) == (
            now.st_size,
            now.st_mtime_ns,
        ):
            return
        os.remove(copy)
    is_output = now.st_size > LARGEST_KEPT or os.path.basename(place).startswith("part-")
    if stat.S_ISREG(now.st_mode) and is_output:
        os.symlink(_borrowed(place), copy)
    elif stat.S_ISREG(now.st_mode) or stat.S_ISLNK(now.st_mode):
        shutil.copy2(place, copy, follow_symlinks=False)


def _wide(pattern: str) -> str:
    """Returns a glob of Python's that matches at least what this one of Hadoop's does."""
    return re.sub(r"\{[^}]*\}|\\.", "*", pattern).replace("[^", "[!")


def _borrowed(place: str) -> str:
    return _BORROWED + place[1:]


def _mode(place: str) -> int:
    try:
        return os.lstat(place).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return 0


def _names(place: str) -> list[str]:
    try:
        return os.listdir(place)
    except (FileNotFoundError, NotADirectoryError):
        return []


def fail(code: int, entry: Entry) -> NoReturn:
    """Raises that error or, if there is no such entry, the one that the system gives for it."""
    if not entry.mode:
        os.lstat(entry.place)
    raise OSError(code, os.strerror(code), entry.path)
