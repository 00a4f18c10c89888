"""Archives of Python files for Spark's workers, among them our own code."""

import importlib.util
import os
import uuid
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

_ROOT = Path(__file__).parents[1]
_PACKAGE = __name__.partition(".")[0]
_FOLDERS = ("analyzer", "runner", "debugger", "rewriter")
_LIBRARIES = ("cloudpickle", "fsspec")  # pure Python


def zipped(folder: str, files: Iterable[tuple[str, str | bytes]]) -> str:
    """Writes a new archive there, and returns its path."""
    path = os.path.join(folder, f"bigdebug-{uuid.uuid4().hex[:8]}.zip")
    with zipfile.ZipFile(path, "w") as archive:
        folders: set[Path] = set()
        for name, text in files:
            archive.writestr(name, text)
            folders.update(Path(name).parents[:-1])
        for each in folders:  # a namespace package is found by its folder's entry
            archive.mkdir(each.as_posix())
    return path


def our_files() -> Iterator[tuple[str, bytes]]:
    ours = [_ROOT / "__init__.py", *(f for each in _FOLDERS for f in (_ROOT / each).rglob("*.py"))]
    for file in ours:
        yield f"{_PACKAGE}/{file.relative_to(_ROOT).as_posix()}", file.read_bytes()
    for library in _LIBRARIES:
        spec = importlib.util.find_spec(library)
        assert spec and spec.origin
        folder = Path(spec.origin).parent
        for file in folder.rglob("*.py"):
            yield file.relative_to(folder.parent).as_posix(), file.read_bytes()
