"""The console scripts. They import nothing more until the hash seed is set."""

import contextlib
import os
import sys
from collections.abc import Callable
from typing import NoReturn, cast

from ..analyzer.errors import Refusal

REFUSED = 2
INTERRUPTED = 130
BROKEN_PIPE = 141

owns_process = False  # and so may confine it for good; not if a command is called as a function


def main() -> NoReturn:
    global owns_process
    owns_process = True
    fix_hash_seed()
    guarded(lambda: _invoke(None, "bigdebug"))


def instrument() -> NoReturn:
    guarded(lambda: _invoke("instrument", "bigdebug-instrument"))


def fix_hash_seed() -> None:
    """Starts this command again with the seed of Spark's workers, which decides partitions."""
    if os.environ.get("PYTHONHASHSEED") != "0":
        os.environ["PYTHONHASHSEED"] = "0"
        command = [sys.executable, *sys.orig_argv[1:]]
        if sys.platform == "win32":  # where exec does not wait
            import subprocess

            sys.exit(subprocess.call(command))
        os.execv(sys.executable, command)


def guarded(command: Callable[[], int | None]) -> NoReturn:
    """Exits with the command's status. Whatever goes wrong, users see no traceback of ours."""
    try:
        try:
            status = command()
        except SystemExit as stop:
            status = cast(int, stop.code)
        if not sys.stdout.closed:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python flushes once more as it exits
        status = BROKEN_PIPE
    except KeyboardInterrupt:
        status = _fail("interrupted", INTERRUPTED)
    except Refusal as refusal:
        status = _fail(str(refusal), REFUSED)
    except Exception as error:
        kind = "" if isinstance(error, OSError) else f"internal error: {type(error).__name__}: "
        status = _fail(f"{kind}{error}\nSet BIGDEBUG_TRACEBACK=1 to see where.", REFUSED)
    sys.exit(status)


def _fail(message: str, status: int) -> int:
    with contextlib.suppress(OSError):
        if os.environ.get("BIGDEBUG_TRACEBACK"):
            import traceback

            print(printable(traceback.format_exc()), end="", file=sys.stderr)
        say(message)
    return status


def say(message: str) -> None:
    """Tells the user something on standard error. Control characters in it stay text."""
    print(f"bigdebug: {printable(message)}", file=sys.stderr)


def printable(text: str) -> str:
    from ..analyzer.secrets.masker import masker

    text = masker.mask(text)
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def _invoke(name: str | None, program: str) -> int:
    from .group import invoke

    return invoke(name, program)
