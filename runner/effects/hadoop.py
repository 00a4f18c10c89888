"""A job's paths as Hadoop names them, and its calls of Hadoop's FileSystem."""

import os
import re
from collections.abc import Sequence
from typing import Any

from . import paths
from .guard import Guard, unguarded

NOT_SHARED = "writes files, and the executors share no folder with the driver for scratch"

_ASKS = ("exists", "isFile", "isDirectory", "getFileStatus")
_LISTS = ("listStatus", "globStatus")
_READS = ("open", "listFiles", "listLocatedStatus", "listStatusIterator", "getContentSummary")
_WRITES = ("delete", "rename", "mkdirs", "create", "createNewFile")
METHODS = frozenset(_ASKS + _LISTS + _READS + _WRITES)


class Hadoop:
    def __init__(self, guard: Guard) -> None:
        from pyspark import SparkContext

        jvm: Any = SparkContext._jvm
        context: Any = SparkContext._active_spark_context
        hadoop = jvm.org.apache.hadoop
        self.guard, self._fs = guard, hadoop.fs
        self._conf = context._jsc.hadoopConfiguration() if context else hadoop.conf.Configuration()

    def qualified(self, path: str, system: Any = None) -> str:
        """Returns the path as a URL. A path without a scheme is on the default file system."""
        if re.match(r"\w[\w+.-]*:/", path):
            return path
        system = system or self._fs.FileSystem.get(self._conf)
        return str(system.makeQualified(self._fs.Path(path.removeprefix("file:"))).toString())

    def to_read(self, given: Sequence[str], base: str | None = None) -> list[str]:
        """Returns the paths to read in place of these, followed by that of any base."""
        every = [*given, *([base] if base else [])]
        urls = [self.qualified(each) for each in given] if all(every) else []
        if not (prefix := paths.to_read(self.guard, urls, self._exists)):
            return every
        return [f"file:{prefix}{paths.local_path(self.qualified(each))}" for each in every]

    def to_write(self, path: str, mode: str) -> str | None:
        place = paths.to_write(self.guard, self.qualified(path), mode)
        return place and f"file:{place}"

    def must_write(self, path: str, mode: str) -> str:
        return self.to_write(path, mode) or self.guard.block(NOT_SHARED)

    def call(self, system: Any, method: str, arguments: Sequence[Any]) -> Any:
        """Makes one of `METHODS` of a FileSystem work on scratch."""
        count = 2 if method == "rename" else 1
        given, rest = arguments[:count], arguments[count:]
        if not all(each.getClass().getSimpleName() == "Path" for each in given):
            self.guard.block(f"calls FileSystem.{method} with several paths")
        urls = [self.qualified(each.toString(), system) for each in given]
        local = self._fs.FileSystem.getLocal(self._conf)
        if method in _WRITES:
            return self._change(local, method, urls, rest)
        depth = 0 if method in (*_ASKS, "globStatus") else 1 if method == "listStatus" else -1
        if method == "exists" and self._is_in_overlay(urls[0]):
            return True
        if not (prefix := paths.to_read(self.guard, urls, self._exists, depth)):
            return getattr(system, method)(*arguments)
        found = getattr(local, method)(self._path(prefix + paths.local_path(urls[0])), *rest)
        for status in (found or ()) if method in _LISTS else [found] * (method == "getFileStatus"):
            status.setPath(self._path(paths.as_given(status.getPath().toString())))
        return found

    def _change(self, local: Any, method: str, urls: list[str], rest: Sequence[Any]) -> Any:
        overlay, path = self.guard.overlay, paths.local_path(urls[0])
        with unguarded():
            entry = overlay.find(path)
            is_far = paths.stands_for_url(path) and not entry.is_replaced
            if method == "delete" and (is_far or not self.guard.policy.is_shared):
                overlay.remove(entry)
                self.guard.dropped.discard(path)
                return True
            if method == "mkdirs" and not entry.is_replaced and (is_far or os.path.isdir(path)):
                return True
        if method == "rename" and is_far:
            self.guard.block(f"moves {urls[0]}, which is not on this machine")
        places = [
            self.must_write(url, "append" if method == "rename" else "overwrite") for url in urls
        ]
        if method == "create" and entry.mode and not self.guard.owns(path):
            with unguarded():  # or it would write through a link to the real file
                overlay.writable(overlay.find(path), keep=False)
        return getattr(local, method)(*map(self._fs.Path, places), *rest)

    def _is_in_overlay(self, url: str) -> bool:
        with unguarded():
            return bool(self.guard.overlay.find(paths.local_path(url)).mode)

    def _exists(self, url: str) -> bool:
        path = self._fs.Path(url)
        return bool(path.getFileSystem(self._conf).exists(path))

    def _path(self, url: str) -> Any:
        return self._fs.Path(f"file:{url}" if url.startswith("/") else url)
