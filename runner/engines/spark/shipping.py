"""Gets our code and the user's modules to Spark's workers, where neither is installed."""

import os
import sys
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ...archives import our_files, zipped
from ...masters import is_one_process
from ...script import Surroundings
from ...sources import BOM, read_source
from ...stand_ins import announced

_SHIPPED = "_bigdebug_is_shipped"

# Tracebacks and `__file__` name the user's own file, and not its copy on an executor.
_STAND_IN = "__file__ = {0!r}\nexec(compile({1!r}, __file__, 'exec', dont_inherit=True))\n"


class Shipper:
    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        self._earlier_path = set(sys.path)

    def attach(self, context: Any) -> None:
        self.context = context
        self._sent: set[str] = set()
        self._modules = 0
        self._own_path = context.environment.get("PYTHONPATH")
        self._is_here = is_one_process(context.master)
        if announced():  # a worker would first look in its directory, and find the unedited file
            context.environment["PYTHONSAFEPATH"] = "1"
        ship_ourselves(context)
        for archive in () if self._is_here else self._surroundings.py_files:
            if zipfile.is_zipfile(archive):
                _include(context, archive)
        self.update()

    def update(self) -> None:
        """Ships the modules that the script has imported since. Call it before each job."""
        around = self._surroundings
        if self._is_here:
            root = self.context._temp_dir.rpartition(os.sep)[0]  # Spark adds its own folders
            added = [*around.path, *(each for each in sys.path if each not in self._earlier_path)]
            path = [around.folder, *(each for each in added if not each.startswith(root))]
            entries = [*map(os.path.abspath, path), self._own_path]
            joined = os.pathsep.join(dict.fromkeys(filter(None, entries)))
            self.context.environment["PYTHONPATH"] = joined
        # A worker here reads the user's files, unless other text stands in for them.
        if (not self._is_here or announced()) and self._modules != len(sys.modules):
            self._modules = len(sys.modules)
            if files := dict(self._users_files()):
                send(self.context, files.items())

    def _users_files(self) -> Iterator[tuple[str, str]]:
        """Yields the user's files by whole packages, since a package cannot span archives."""
        around = self._surroundings
        tops = {name.partition(".")[0]: Path(file) for name, file in around.modules().items()}
        for file in map(Path, list(around.sources)[1:]):  # also those that only tasks import
            roots = (each for each in (around.folder, *sys.path) if file.is_relative_to(each))
            if file.suffix == ".py" and (root := max(roots, key=len, default=None)):
                tops.setdefault(file.relative_to(root).parts[0], file)
        for name, file in tops.items():
            name = name.removesuffix(".py")
            top = next((each for each in (file, *file.parents) if each.stem == name), None)
            if top and name not in self._sent and top.exists():  # or it is in the user's archive
                self._sent.add(name)
                for each in top.rglob("*.py") if top.is_dir() else [top]:
                    source = around.sources.get(str(each)) or read_source(str(each))
                    stand_in = _STAND_IN.format(str(each), source.removeprefix(BOM))
                    yield each.relative_to(top.parent).as_posix(), stand_in


def ship_ourselves(context: Any) -> None:
    """Sends our code once, unless the workers run in the same Python as this process."""
    is_same = is_one_process(context.master) and context.pythonExec == sys.executable
    if not is_same and not vars(context).get(_SHIPPED):
        send(context, our_files())
        vars(context)[_SHIPPED] = True


def send(context: Any, files: Iterable[tuple[str, str | bytes]]) -> None:
    _include(context, zipped(context._temp_dir, files))


def _include(context: Any, archive: str) -> None:
    """As `addPyFile` does, but the driver goes on importing the originals."""
    context._jsc.addFile(archive)
    context._python_includes.append(os.path.basename(archive))
