"""`bigdebug ui`, and `bigdebug run --ui`"""

import contextlib
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from ..analyzer.errors import Refusal
from ..debugger.options import Options
from .entry import say
from .options import run_option, store_option
from .start import confine

if TYPE_CHECKING:
    from ..runner.store.folder import RunFolder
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
        _stay(session)


def run_with_page(
    command: Sequence[str],
    options: Options,
    port: int,
    conclude: Callable[["RunFolder"], int],
    watch: Sequence[tuple[str, str]],
    slowest: Sequence[str],
) -> int:
    """The page outlives the job, whose status is returned once the page is closed."""
    from ..debugger.api.job import Settings, start
    from ..runner.store.store import Store
    from ..ui.server import listen, serving
    from ..ui.session import Session

    if len(dict(watch)) < len(watch):
        raise Refusal("With --ui, --watch takes one guard for a step. Join them with `or`.")
    settings: dict[str, Any] = {
        name: getattr(options, name) for name in Settings.__annotations__
    } | {"on_crash": options.on_crash}
    listener = listen(port)  # first, so that a port in use leaves no job half run
    job = start(*command, watch=dict(watch), slowest=slowest, **settings)
    confine(options.store, create=True)  # the job has its own process, and this one only replays
    session = Session(options.store, job)
    with serving(session, listener) as address:
        say(f"Open {address}")
        run = job.wait()
        for at in slowest:
            try:
                print(run.slowest(at), file=sys.stderr)
            except Refusal as refusal:
                say(str(refusal))
        folder = Store(options.store).open(run.id)
        if folder.record.crashes:
            run.report()  # explains them in another process, so that the page goes on answering
        status = conclude(folder)
        say("The job has ended. The page stays until Ctrl-C.")
        _stay(session)
    return status


def _stay(session: "Session") -> None:
    with contextlib.suppress(KeyboardInterrupt):  # the usual way to end, and no failure
        session.closing.wait()
