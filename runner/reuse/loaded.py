"""The modules that this process has imported, as the user's own and as installed ones."""

import functools
import os
import sys
from collections.abc import Iterator
from types import ModuleType

from ..sources import FRAMEWORKS, is_users


def users_modules(script: str) -> dict[str, str]:
    """Returns the files of the user's modules, by name. An editable package counts as theirs."""
    return _users_modules(script, tuple(sys.modules))


def installed_files(script: str) -> list[str]:
    users = users_modules(script)
    return [file for name, file in _files() if name not in users]


@functools.lru_cache(maxsize=1)
def _users_modules(script: str, _imported: tuple[str, ...]) -> dict[str, str]:
    folder = os.path.dirname(os.path.realpath(script))
    return {
        name: os.path.abspath(file)
        for name, file in _files()
        if name.partition(".")[0] not in FRAMEWORKS and is_users(file, folder)
    }


def _files() -> Iterator[tuple[str, str]]:
    for name, module in list(sys.modules.items()):
        names = vars(module) if type(module) is ModuleType else {}  # a lazy one would load
        if isinstance(file := names.get("__file__"), str) and names.get("__name__") != "__main__":
            yield name, file
