"""`bigdebug ui`"""

import contextlib
from typing import TYPE_CHECKING

import click

from .console import say
from .options import run_option, store_option
from .start import confine

if TYPE_CHECKING:
    from ..ui.session import Session

port_option = click.option(
    "--port",
    metavar="N",
    type=click.IntRange(0, 65535),
    default=0,
    help="Where the page is served, on 127.0.0.1.  [default: a free port]",
)


@click.command(short_help="Explore stored runs in a browser.")
@run_option
@store_option
@port_option
def ui(run_id: str | None, store: str, port: int) -> None:
    """Serve a page for the stored runs: their steps and records, breakpoints, traces and diagnoses.

    The page is served to this machine alone, until Ctrl-C. Whoever has its address can run code as
    you. For a job that is still to run, use `bigdebug run --ui`.
    """
    from ..ui.server import listen, serving
    from ..ui.session import Session

    confine(store)
    session = Session(store, run=run_id)
    with serving(session, listen(port)) as address:
        say(f"Open {address}")
        stay(session)


def stay(session: "Session") -> None:
    """Waits until the user closes the page or presses Ctrl-C."""
    with contextlib.suppress(KeyboardInterrupt):  # the usual way to end, and no failure
        session.closing.wait()
