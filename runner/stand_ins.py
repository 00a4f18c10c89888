"""Files that are read in place of the user's modules and inputs, to try a repair or an excerpt.

They are named in the environment, which workers inherit.
"""

import fnmatch
import json
import os
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, ModuleType

from ..analyzer.cells import cell_of
from ..analyzer.sources import SQL
from .urls import absolute

VARIABLE = "BIGDEBUG_STAND_INS"


def announce(stand_ins: Mapping[str, str]) -> None:
    """Names the stand-ins, each under the absolute path or the URL of the file that it replaces."""
    os.environ[VARIABLE] = json.dumps(dict(stand_ins))
    install()


def install() -> None:
    """Makes this process import the stand-ins, under the paths of the originals."""
    if VARIABLE in os.environ and _StandInFinder not in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _StandInFinder)


def for_module(path: str) -> str:
    return announced().get(os.path.abspath(path), path)


def for_input(pattern: str, directory: str) -> list[str]:
    """Returns the stand-ins for the files that a path, folder or glob names, or the pattern."""
    whole = absolute(pattern, directory)
    found = []
    for path, stand_in in announced().items():
        places = (path, os.path.dirname(path))
        if whole.startswith(f"{path}/"):
            found.append(stand_in + whole.removeprefix(path))
        elif not (path.endswith((".py", *SQL)) or cell_of(path)) and (
            whole in places or fnmatch.filter(places, whole)
        ):
            found.append(stand_in)
    return found or [pattern]


def announced() -> dict[str, str]:
    return dict(json.loads(os.environ.get(VARIABLE, "{}")))


class _StandInFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin and for_module(spec.origin) != spec.origin:
            spec.loader = _StandInLoader(name, spec.origin)
        return spec


class _StandInLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Compiles the stand-in, and neither reads nor writes the original's bytecode."""
        return self.source_to_code(self.get_data(for_module(self.path)), self.path)
