"""Where Spark, or the embedded engine in its place, reads and writes the paths that a job names."""

import os
import re
from collections.abc import Callable, Sequence

from ..urls import without_file_scheme
from .guard import Guard, unguarded
from .overlay import Entry, escaped, is_snapshot, original

_REMOTE = "/bigdebug-remote/"  # under which the overlay has the objects of other file systems


def local_path(url: str) -> str:
    """Returns the overlay's path for an absolute path or a URL."""
    url = without_file_scheme(url)
    return os.path.normpath(original(url) if url[0] == "/" else _REMOTE + url.replace(":", "", 1))


def as_given(place: str) -> str:
    """Returns the path or URL that a place in scratch stands for."""
    path = original(place)
    return path.removeprefix(_REMOTE).replace("/", "://", 1) if stands_for_url(path) else path


def stands_for_url(path: str) -> bool:
    """Whether this path of the overlay's stands for an object of another file system."""
    return path.startswith(_REMOTE)


def to_read(
    guard: Guard, urls: Sequence[str], exists: Callable[[str], bool], depth: int = -1
) -> str:
    """Returns a prefix for the `local_path` of each, or "" if all are read where they are."""
    if guard.policy.is_replay or all(map(is_snapshot, urls)):
        return ""  # a replay names the very files that the run read
    paths = list(map(local_path, urls))
    guard.read.update(paths)
    for path in paths:
        if any(overlaps(path, each) for each in guard.dropped):
            guard.block(f"reads {as_given(path)} after writing it, and that write was not kept")
    with unguarded():
        prefix = guard.overlay.snapshot(paths, guard.policy.temporary, depth)
        roots = (guard.overlay.find(_before_wildcard(each)) for each in paths)
        remote = [each for each in roots if stands_for_url(each.path)]
        if not prefix and any(each.is_replaced for each in remote):
            prefix = f"{guard.overlay.root}-nothing"
        mixed = [as_given(each.path) for each in remote if prefix and not each.is_replaced]
    if url := next(filter(exists, mixed), None):
        guard.block(f"reads {url} together with what it wrote, which is in scratch")
    return prefix


def preserved(guard: Guard, urls: Sequence[str]) -> Callable[[str], str] | None:
    """Keeps a table's files for replays. Returns the map to their new URLs, if they have moved."""
    if guard.policy.is_replay or all(original(url) == url for url in urls):
        return None
    prefix = to_read(guard, [escaped(local_path(url)) for url in urls], lambda _: False)
    return (lambda url: f"file:{prefix}{local_path(url)}") if prefix else None


def to_write(guard: Guard, url: str, mode: str) -> str | None:
    """Returns a place in scratch with the path's content, or None if executors share none.

    `mode` is "append" if what is there stays, "overwrite", or "create" if nothing may be there.
    """
    path, overlay = local_path(url), guard.overlay
    if guard.owns(path):
        return path
    if not guard.policy.is_shared:
        guard.dropped.add(path)
        return None
    guard.has_written = True
    with unguarded():
        entry = overlay.find(path)
        if stands_for_url(path) and mode == "append" and not entry.is_replaced:
            os.makedirs(os.path.dirname(place := overlay.root + entry.path), exist_ok=True)
            return place
        if mode == "create" and _is_left_over(guard, entry):
            guard.notes.append(
                f"{url} exists already, so Spark would refuse to write it. "
                "The job was debugged as if it did not."
            )
            overlay.remove(entry)
        return overlay.take_over(overlay.find(path))


def _is_left_over(guard: Guard, entry: Entry) -> bool:
    """Whether the path existed before the job, most often as an earlier run's output."""
    return bool(entry.mode) and not guard.overlay.is_changed(entry)


def _before_wildcard(pattern: str) -> str:
    return re.split(r"/[^/]*[*?\[{]", pattern)[0]


def overlaps(one: str, other: str) -> bool:
    one = _before_wildcard(one)
    return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")
