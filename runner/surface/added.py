"""The files that a script adds for its tasks, copied into one folder as Spark copies them."""

import os
import pickle
import shutil
import tempfile
from typing import TYPE_CHECKING

from ..inputs.files import as_written, file_system
from ..process import temporary
from .shipped.tasks import ADDED_FILES, SparkFiles

if TYPE_CHECKING:
    from ..driver import Driver


class AddedFiles:
    def __init__(self, driver: "Driver") -> None:
        self.driver = driver
        self.files: list[str] = []
        self.archives: list[str] = []
        self._folder = ""
        self._originals: dict[str, str] = {}

    def add_file(self, url: str) -> str:
        """Returns a local path that outlives the script, if there is one."""
        name = os.path.basename(url)
        url, copy = as_written(url, "/"), self._place(name)
        file_system(url).get(url, copy, recursive=os.path.isdir(url))
        self.files.append(_listed(url))
        self._originals[name] = copy if "://" in url else url
        self._publish()
        return self._originals[name]

    def add_archive(self, url: str) -> None:
        path, _, alias = url.partition("#")
        path = as_written(path, "/")
        with tempfile.TemporaryDirectory() as scratch:
            local = os.path.join(scratch, os.path.basename(path))
            file_system(path).get(path, local)
            folder = self._place(alias or os.path.basename(path))
            shutil.unpack_archive(local, folder, "zip" if path.endswith(".jar") else None)
        self.archives.append(_listed(url))
        self._publish()

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
            SparkFiles.on_driver = "", {}

    def _place(self, name: str) -> str:
        self._folder = self._folder or tempfile.mkdtemp(prefix="files-", dir=temporary.folder())
        return os.path.join(self._folder, name)

    def _publish(self) -> None:
        SparkFiles.on_driver = self._folder, self._originals
        self.driver.share(ADDED_FILES, pickle.dumps(SparkFiles.on_driver))


def _listed(url: str) -> str:
    return url if "://" in url else f"file:{url}"
