"""The few file operations that a store needs, on a local folder or at an fsspec URL."""

import contextlib
import os
import secrets
import shutil
from dataclasses import dataclass
from functools import partial
from typing import Any

from .inputs.files import file_system
from .urls import is_remote, without_file_scheme


@dataclass(frozen=True)
class LocalPlace:
    path: str

    def __truediv__(self, name: str) -> "LocalPlace":
        return LocalPlace(os.path.join(self.path, name))

    def exists(self) -> bool:
        return os.path.exists(self.path)

    def names(self) -> list[str]:
        return os.listdir(self.path) if os.path.isdir(self.path) else []

    def create(self) -> None:
        os.makedirs(self.path, exist_ok=True)

    def read(self) -> bytes:
        with open(self.path, "rb") as file:
            return file.read()

    def write(self, data: bytes, mode: int = 0o666) -> None:
        """Readers see the whole file or none of it."""
        draft = LocalPlace(f"{self.path}.{secrets.token_hex(4)}.tmp")
        try:
            with open(draft.path, "xb", opener=partial(os.open, mode=mode)) as file:
                file.write(data)
            os.replace(draft.path, self.path)
        finally:
            draft.remove()

    def remove(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            if os.path.isdir(self.path) and not os.path.islink(self.path):
                shutil.rmtree(self.path)
            else:
                os.unlink(self.path)

    def size(self) -> int:
        files = (os.path.join(at, name) for at, _, names in os.walk(self.path) for name in names)
        return sum(os.lstat(file).st_size for file in files)


@dataclass(frozen=True)
class RemotePlace:
    path: str

    def __truediv__(self, name: str) -> "RemotePlace":
        return RemotePlace(f"{self.path.rstrip('/')}/{name}")

    def exists(self) -> bool:
        return bool(self._system.exists(self.path))

    def names(self) -> list[str]:
        listed = self._system.ls(self.path, detail=False) if self.exists() else []
        return [path.rstrip("/").rpartition("/")[2] for path in listed]

    def create(self) -> None:
        self._system.makedirs(self.path, exist_ok=True)

    def read(self) -> bytes:
        return bytes(self._system.cat_file(self.path))

    def write(self, data: bytes) -> None:
        draft = f"{self.path}.{secrets.token_hex(4)}.tmp"
        self._system.pipe_file(draft, data)
        self._system.mv(draft, self.path)

    def remove(self) -> None:
        if self.exists():
            self._system.rm(self.path, recursive=True)

    def size(self) -> int:
        return int(self._system.du(self.path)) if self.exists() else 0

    @property
    def _system(self) -> Any:
        system = file_system(self.path)
        system.invalidate_cache()  # executors and other runs write here too
        return system


Place = LocalPlace | RemotePlace


def place(location: str) -> Place:
    if is_remote(location):
        return RemotePlace(location)
    return LocalPlace(os.path.abspath(os.path.expanduser(without_file_scheme(location))))
