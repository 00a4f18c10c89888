"""Refuses, at the user's line, the parts of PySpark that the embedded engine lacks."""

import difflib
from typing import Any, NoReturn

from ...analyzer.errors import Refusal
from .active import current_job, jobs
from .calls import at_user_line
from .settings import Use


class MissingAttribute(Refusal, AttributeError):
    """A refusal that is also an AttributeError, so that `hasattr` works."""


def refuse(what: str) -> NoReturn:
    raise Refusal(_noted(at_user_line(_unsupported(what))))


def refuse_attribute(owner: object, kind: str, name: str) -> NoReturn:
    if name.startswith("__"):
        raise AttributeError(name)
    message = _unsupported(f"{kind}.{name}")
    public = [each for each in dir(type(owner)) if not each.startswith("_")]
    if similar := difflib.get_close_matches(name, public, 1, cutoff=0.85):
        message += f" Or did you mean {similar[0]}?"
    message = at_user_line(message)
    raise MissingAttribute(message if name.startswith("_") else _noted(message))


def check_settings(use: Use, paths: object) -> None:
    """Refuses a setting under which Spark would read or write these paths otherwise."""
    job = current_job()
    if job.refuses_settings and (name := job.unheeded(use, paths)):
        refuse(f"the setting {name}")


def _noted(message: str) -> str:
    """Notes the refusal in the run, in case the script catches it and goes on unlike on Spark."""
    if jobs:
        jobs[-1].note(f"The script went on after this: {message.splitlines()[0]}")
    return message


def _unsupported(what: str) -> str:
    return f"the embedded engine lacks {what}. Run the script with --engine spark."


class Placeholder:
    """Stands for a name of PySpark's that may be imported, and named in a type, but not used."""

    def __init__(self, name: str) -> None:
        self.__name = name

    def __getattr__(self, name: str) -> "Placeholder":
        if name.startswith("_"):
            raise AttributeError(name)
        return Placeholder(f"{self.__name}.{name}")

    def __or__(self, _: object) -> "Placeholder":
        return self

    __ror__ = __or__

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        refuse(self.__name)

    __mro_entries__ = __reduce_ex__ = __call__

    def __instancecheck__(self, _: object) -> bool:
        return False
