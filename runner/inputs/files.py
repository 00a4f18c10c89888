"""Which files a path names, and where they are cut into partitions, by Hadoop's rules."""

import dataclasses
import glob
import os
import re
from collections.abc import Iterator
from typing import IO, Any

from ...analyzer.errors import Refusal
from ...analyzer.steps import Split
from ..effects.guard import current
from ..effects.overlay import escaped, original
from ..effects.paths import as_given, local_path, to_read
from ..stand_ins import for_input
from ..urls import WILDCARD, absolute, is_remote, split_paths, without_file_scheme
from .clients import Client

BLOCK_SIZE = 32 << 20
SLOP = 1.1  # the last split of a file may be this much longer than the others
HADOOP_CODECS = (".deflate", ".lz4", ".snappy", ".zst")

_VERSION_KEYS = ("generation", "ETag", "etag")  # in GCS, in S3 and HTTP, and in Azure
_ALTERNATIVES = re.compile(r"(?<!\\)\{([^{}]*)\}")


def splits(paths: str, min_partitions: int, directory: str | None = None) -> tuple[Split, ...]:
    """Returns the partitions of `textFile(paths, min_partitions)`."""
    files = list_files(paths, directory)
    goal = sum(file.size for file in files) // max(min_partitions, 1)
    size = max(1, min(goal, BLOCK_SIZE))
    return tuple(split for file in files for split in _cut(file, size))


def list_files(paths: str, directory: str | None = None) -> tuple[Split, ...]:
    """Lists the files that a comma list of files, folders and globs names, in Spark's order.

    Relative paths start at `directory`: Spark does not follow a script's `chdir`.
    """
    if not isinstance(paths, str):
        raise Refusal(f"Spark takes a path as a string, not {paths!r}. Wrap it in str().")
    found: list[Split] = []
    directory = directory or os.getcwd()
    for path in (p for each in split_paths(paths) for p in for_input(each, directory)):
        try:
            found += (
                renamed(file, directory) for file in _files(as_written(path, directory), directory)
            )
        except OSError as error:
            raise _unreadable(path, error) from None
    return tuple(found)


def as_written(path: str, directory: str) -> str:
    """Returns where a guarded job finds what it has written at this path."""
    if not path or not (guard := current()) or original(path) != path:
        return path
    url = absolute(path, escaped(directory))
    prefix = to_read(guard, [url], lambda each: bool(file_system(each).exists(each)))
    return escaped(prefix) + local_path(url) if prefix else path


def renamed(file: Split, directory: str) -> Split:
    """Gives a file that the job wrote to scratch the name that the job gave it."""
    if (given := as_given(file.url)) == file.url:
        return file
    return dataclasses.replace(file, name=given.removeprefix(os.path.join(directory, "")))


def check_unchanged(split: Split) -> None:
    try:
        now = _place(split.url, "/")[0].describe(split.url)
    except (FileNotFoundError, NotADirectoryError):
        now = None
    except OSError as error:
        raise _unreadable(split.name, error) from None
    if not now or not is_same_file(split, now):
        what = "changed" if now else "been moved or removed"
        raise Refusal(f"The input {split.name} has {what} since the job read it. Run it again.")


def is_same_file(old: Split, new: Split) -> bool:
    """Whether the file is as it was. Runs stored by earlier releases recorded no version."""
    is_same_version = old.version in ("", new.version)
    return is_same_version and (old.size, old.modified) == (new.size, new.modified)


def open_raw(url: str) -> IO[bytes]:
    return _place(url, "/")[0].open(url)


def extension(split: Split) -> str:
    return os.path.splitext(split.url)[1].lower()


def _unreadable(name: str, error: OSError) -> Refusal:
    return Refusal(f"Cannot read the input {name}: {error.strerror or error}.")


def _cut(file: Split, size: int) -> Iterator[Split]:
    if extension(file) in HADOOP_CODECS:
        raise Refusal(
            f"The input {file.name} is compressed with a codec of Hadoop's. "
            "Store it as plain text, gzip or bzip2."
        )
    start = 0
    while extension(file) != ".gz" and (file.size - start) / size > SLOP:
        yield dataclasses.replace(file, start=start, end=start + size)
        start += size
    if start < file.size:
        yield dataclasses.replace(file, start=start)


def _files(path: str, directory: str) -> Iterator[Split]:
    if not path:
        raise Refusal("An input path is empty. Check the script's arguments.")
    system, path = _place(path, directory)
    matches = _matches(system, path)
    if not matches:
        raise Refusal(
            f"The input {path} does not exist or matches no file{system.whereabouts(path)}."
        )
    if all(map(_is_hidden, matches)):
        raise Refusal(f"Spark skips the input {path}: its name starts with _ or a dot. Rename it.")
    for match in matches:
        if _is_hidden(match):
            continue
        for name in system.children(match) if system.is_folder(match) else [match]:
            if _is_hidden(name):
                continue
            if system.is_folder(name):
                raise Refusal(
                    f"The input {match} holds a folder, {name}, and Spark reads only files. "
                    f"Use a glob, such as {match.rstrip('/')}/*."
                )
            yield system.describe(name)


def _matches(system: "_Local | _Remote", path: str) -> list[str]:
    if not WILDCARD.search(path):
        return [path] if system.exists(path) else []
    patterns = [
        re.sub(r"\\(.)", lambda found: glob.escape(found[1]), each.replace("[^", "[!"))
        for each in _expand_braces(path)
    ]
    return sorted({match for pattern in patterns for match in system.glob(pattern)})


def _expand_braces(pattern: str) -> list[str]:
    if not (group := _ALTERNATIVES.search(pattern)):
        return [pattern]
    before, after = pattern[: group.start()], pattern[group.end() :]
    return [each for part in group[1].split(",") for each in _expand_braces(before + part + after)]


def _is_hidden(path: str) -> bool:
    name = os.path.basename(os.path.normpath(path))
    return name.startswith(("_", ".")) and name not in (".", "..")


def _place(path: str, directory: str) -> tuple["_Local | _Remote", str]:
    path = without_file_scheme(path)
    return (_Remote(path) if is_remote(path) else _Local(directory)), path


class _Local:
    def __init__(self, directory: str) -> None:
        self.directory = directory

    def whereabouts(self, path: str) -> str:
        return "" if os.path.isabs(path) else f" (looking from {self.directory})"

    def exists(self, path: str) -> bool:
        return os.path.exists(self._absolute(path))

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(self._absolute(path))

    def glob(self, pattern: str) -> list[str]:
        return glob.glob(pattern, root_dir=self.directory, include_hidden=True)

    def children(self, folder: str) -> list[str]:
        # Not sorted, because Spark does not sort them.
        return [os.path.join(folder, name) for name in os.listdir(self._absolute(folder))]

    def describe(self, path: str) -> Split:
        url = self._absolute(path)
        status = os.stat(url)
        if not os.path.isfile(url):
            raise Refusal(f"The input {path} is a pipe or a device. Save it to a file first.")
        if ":" in os.path.basename(url):
            raise Refusal(f"Spark cannot read {path}, which has a colon in its name. Rename it.")
        version = f"{status.st_ino}:{status.st_ctime_ns}"  # which `cp -p` cannot preserve
        return Split(url, path, 0, status.st_size, status.st_size, status.st_mtime, version)

    def open(self, url: str) -> IO[bytes]:
        return open(url, "rb")

    def _absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.directory, path))


class _Remote:
    """A remote file system. It puts back the scheme and host that fsspec drops from names."""

    def __init__(self, url: str) -> None:
        self.system = file_system(url)
        self.system.invalidate_cache()
        self._origin = "/".join(url.split("/")[:3])  # such as hdfs://host:8020 or s3a://bucket
        self._root = self.system._strip_protocol(f"{self._origin}/").rstrip("/")

    def whereabouts(self, path: str) -> str:
        return ""

    def exists(self, url: str) -> bool:
        try:
            self.system.info(self._path(url))  # `exists` takes any error for absence
        except FileNotFoundError:
            return False
        return True

    def is_folder(self, url: str) -> bool:
        return bool(self.system.info(self._path(url))["type"] == "directory")

    def glob(self, pattern: str) -> list[str]:
        return list(map(self._url, self.system.glob(self._path(pattern))))

    def children(self, folder: str) -> list[str]:
        found = set(map(self._url, self.system.ls(self._path(folder), detail=False)))
        return sorted(found - {folder.rstrip("/")})  # a store may list the folder's own marker

    def describe(self, url: str) -> Split:
        self.system.invalidate_cache()  # a listing may state times more finely than this does
        details = self.system.info(self._path(url))
        if (size := details.get("size")) is None:
            raise Refusal(f"The size of the input {url} is unknown. Download it first.")
        try:
            modified = self.system.modified(self._path(url)).timestamp()
        except NotImplementedError:
            modified = 0.0
        version = next((str(details[key]) for key in _VERSION_KEYS if details.get(key)), "")
        return Split(url, url, 0, size, size, modified, version)

    def open(self, url: str) -> IO[bytes]:
        stream: IO[bytes] = self.system.open(self._path(url), "rb")
        return stream

    def _path(self, url: str) -> str:
        return f"{self._root}{url.removeprefix(self._origin)}" or "/"

    def _url(self, path: str) -> str:
        return f"{self._origin}/{path.lstrip('/').removeprefix(self._root.lstrip('/')).strip('/')}"


def file_system(url: str) -> Any:
    """Returns the fsspec file system that serves a URL.

    It and its open files fail only with OSErrors.
    """
    import fsspec  # slow to import, and most files are local

    try:
        system = fsspec.core.url_to_fs(url)[0]
    except Exception as error:  # a missing package, or a client that connects at once
        raise Refusal(f"Cannot open {url}: {error}") from None
    return Client(system, url) if is_remote(url) else system
