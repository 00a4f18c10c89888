"""What a command says on standard error, and the status that it exits with."""

import contextlib
import os
import sys
from collections.abc import Iterator
from typing import cast

from ..analyzer.errors import HOW_TO_REPORT, Refusal, logger, our_error, own_log

REFUSED = 2
INTERRUPTED = 130
BROKEN_PIPE = 141


@contextlib.contextmanager
def exiting() -> Iterator[None]:
    """Exits when the block does. An error becomes a message and a status, with no traceback."""
    status = 0
    with own_log():
        try:
            try:
                yield
            except SystemExit as stop:
                status = cast(int, stop.code)
            if not sys.stdout.closed:
                sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python flushes once more as it exits
            status = BROKEN_PIPE
        except KeyboardInterrupt:
            status = _fail("interrupted", INTERRUPTED)
        except (Refusal, OSError) as error:
            status = _fail(str(error), REFUSED)
        except Exception as error:
            status = REFUSED
            with contextlib.suppress(OSError):
                say(f"{our_error(error, 'the command')}\n{HOW_TO_REPORT}")
    sys.exit(status)


def say(message: str) -> None:
    """Tells the user something on standard error. Control characters in it stay text."""
    from ..analyzer.display import printable

    print(f"bigdebug: {printable(message)}", file=sys.stderr)


def _fail(message: str, status: int) -> int:
    logger.debug("The command ended early.", exc_info=True)
    with contextlib.suppress(OSError):
        say(message)
    return status
