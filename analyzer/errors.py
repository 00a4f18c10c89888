"""Our two kinds of error, a request that we refuse and a bug of ours, and the log of the latter."""

import contextlib
import logging
import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextvars import ContextVar

TRACEBACK = "BIGDEBUG_TRACEBACK"  # the variable that asks for the tracebacks of our errors
OUR_ERROR = "An error in bigdebug stopped"
HOW_TO_REPORT = f"To report it, run again with {TRACEBACK}=1, which prints where it was raised."
_JAVA_CAUSE = re.compile(r"^(?:Caused by)?: ((?:\w+\.)+\w+)", re.MULTILINE)

# Without a handler, `logging` would print tracebacks, and they can quote records and secrets.
logger = logging.getLogger("bigdebug")
logger.addHandler(logging.NullHandler())
_noted: ContextVar[list[str] | None] = ContextVar("noted", default=None)


class Refusal(Exception):
    """We cannot do as asked. The message names the cause and the remedy. Commands exit with 2."""


class ChildError(RuntimeError):
    """An exception that was raised in a child process. A note holds its traceback there."""

    frames = ""  # that traceback without the exceptions' messages

    @classmethod
    def of(cls, error: BaseException) -> "ChildError":
        """Describes the error in a form that always pickles."""
        described = cls(summary(error))
        described.frames = frames_of(error)
        described.add_note(f"In a child process:\n{''.join(traceback.format_exception(error))}")
        return described


def our_error(error: BaseException, activity: str) -> str:
    """Logs a bug of ours with its traceback, and returns the sentence that tells the user of it.

    `activity` is what the error stopped, such as "the search for repairs".
    """
    logger.error("%s %s.", OUR_ERROR, activity, exc_info=error, stacklevel=2)
    said = f"{OUR_ERROR} {activity}. It is no fault of the job's: {summary(error)}"
    if (sentences := _noted.get()) is not None and said not in sentences:
        sentences.append(said)
    return said


@contextlib.contextmanager
def noting_errors(sentences: list[str]) -> Iterator[None]:
    """Adds the sentence of each `our_error` to the list, however deep it was caught."""
    token = _noted.set(sentences)
    try:
        yield
    finally:
        _noted.reset(token)


@contextlib.contextmanager
def own_log() -> Iterator[None]:
    """Keeps our log from the script's handlers, and prints it if the user asked for tracebacks."""
    printer = _Printer()
    logger.propagate = False
    if os.environ.get(TRACEBACK):
        logger.setLevel(logging.DEBUG)
        logger.addHandler(printer)
    try:
        yield
    finally:
        logger.propagate = True
        logger.setLevel(logging.NOTSET)
        logger.removeHandler(printer)


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from .display import printable

        text = f"{record.name}: {record.getMessage()}\n"
        if error := record.exc_info and record.exc_info[1]:
            is_full = os.environ.get(TRACEBACK) == "full"
            text += "".join(traceback.format_exception(error)) if is_full else frames_of(error)
        with contextlib.suppress(OSError, ValueError):
            print(printable(text), end="", file=sys.stderr)


def summary(error: BaseException) -> str:
    """Returns the error's type and the first line of its message."""
    if isinstance(error, ChildError):
        return str(error)
    first, _, rest = f"{type(error).__name__}: {error}".partition("\n")
    causes = _JAVA_CAUSE.findall(rest)  # py4j's first line names only the method that was called
    return f"{first} The JVM raised {causes[-1]}." if causes else first


def frames_of(error: BaseException) -> str:
    """Formats a traceback without the exceptions' messages, which can quote the job's records."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link and not any(link is each for each in chain):
        chain.append(link)
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    return "".join(
        f"{each.frames if isinstance(each, ChildError) else ''}Traceback (most recent call last):\n"
        f"{''.join(traceback.format_tb(each.__traceback__))}{type(each).__name__}\n"
        for each in reversed(chain)
    )
