"""Paths and URLs, as Spark and Hadoop write them."""

import os
import re

WILDCARD = re.compile(r"[*?\[{\\]")  # in a glob of Hadoop's
_FILE_SCHEME = re.compile(r"^file:(//(localhost)?(?=/))?")
_URL = re.compile(r"(?!file:)\w[\w+.-]+://")
_SEPARATOR = re.compile(r",(?![^{]*\})")  # a comma outside braces


def without_file_scheme(path: str) -> str:
    return _FILE_SCHEME.sub("", path)


def is_remote(path: str) -> bool:
    """Whether the path is a URL of a file system other than the local one."""
    return bool(_URL.match(path))


def split_paths(paths: str) -> list[str]:
    """Splits a comma-separated list of paths, whose globs may hold commas too."""
    return _SEPARATOR.split(paths)


def absolute(path: str, directory: str) -> str:
    """Returns a URL, or a path that a later `chdir` does not affect."""
    path = without_file_scheme(path)
    return path.rstrip("/") if "://" in path else os.path.normpath(os.path.join(directory, path))
