"""As much of Databricks' `dbutils` as needs no workspace."""

import os
import sys
import traceback
from types import SimpleNamespace
from typing import NoReturn

from ...analyzer.errors import Refusal
from ..effects.callers import users_line


class Widgets:
    """Each has the value that the job was given for it, or else its default."""

    def __init__(self, given: dict[str, str]) -> None:
        self._values = given

    def text(self, name: str, defaultValue: str = "", *_: object, **__: object) -> None:
        self._values.setdefault(name, defaultValue)

    dropdown = combobox = multiselect = text

    def get(self, name: str) -> str:
        if name not in self._values:  # no Refusal, since notebooks catch this to take a default
            raise ValueError(f"No widget {name} is defined. Put {name}=VALUE after the notebook.")
        return self._values[name]

    def getAll(self) -> dict[str, str]:
        return dict(self._values)

    def remove(self, *_: str) -> None:
        """There is no form to take it from, and the job's arguments must outlast this."""

    removeAll = remove


class _Part(SimpleNamespace):
    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise Refusal(
            f"{users_place()}: `{name}` of dbutils needs Databricks. Here it has only widgets "
            "and notebook.exit."
        )


class DBUtils(_Part):
    def __init__(self, given: dict[str, str]) -> None:
        self.widgets = Widgets(given)
        self.notebook = _Part(exit=_exit)
        self.library = _Part(restartPython=lambda: None)  # it follows a %pip, which is skipped


def _exit(value: object = "") -> NoReturn:
    print(value)
    sys.exit()


def users_place() -> str:
    file, line = users_line(traceback.walk_stack(None))
    return f"{os.path.relpath(file)}:{line}"
