"""`bigdebug run`"""

import dataclasses
import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ..analyzer.errors import Refusal
from ..debugger.options import Options
from .console import say
from .options import (
    SCRIPT_SETTINGS,
    launch_options,
    note_misplaced_options,
    on_crash_option,
    output_options,
    script_arguments,
)
from .outputs import Outputs
from .start import confine, get_ready
from .ui import port_option, stay

if TYPE_CHECKING:
    from ..runner.store.folder import RunFolder


@click.command(context_settings=SCRIPT_SETTINGS, short_help="Run a job and store the run.")
@on_crash_option
@launch_options
@output_options
@click.option("--explain", is_flag=True, help="Show what was reused from earlier runs, and how.")
@click.option(
    "--watch",
    metavar="STEP EXPR",
    type=(str, str),
    multiple=True,
    help="Print the records of a step, by its line or variable, of which EXPR is true. "
    "FILE.py:FUNCTION is read again whenever the file is saved. Repeatable.",
)
@click.option(
    "--slowest",
    metavar="STEP",
    multiple=True,
    help="Time a step's function, and name the records that took longest. Repeatable.",
)
@click.option(
    "--ui",
    is_flag=True,
    help="Serve a live page, which stays until Ctrl-C. Crashes wait there for an answer, "
    "unless --on-crash says otherwise.",
)
@port_option
@script_arguments()
def run(
    script: str,
    arguments: Sequence[str],
    options: Options,
    outputs: Outputs,
    ui: bool,
    port: int,
    **asked: Any,
) -> None:
    """Run a PySpark script with lineage, and store the run for `debug` and `report`.

    Options come before SCRIPT; all that follows it is the script's. Standard output and the exit
    status are the script's too. If records crash the job, their input lines go to standard error.

    \b
      bigdebug run --on-crash skip job.py flights.csv
    """
    note_misplaced_options(script, arguments, options)
    source = click.get_current_context().get_parameter_source
    if not ui:
        if source("port") is ParameterSource.COMMANDLINE:
            raise Refusal("--port is where the live page is served. Add --ui.")
        sys.exit(run_job(script, arguments, options, outputs, **asked))
    if source("on_crash") is ParameterSource.DEFAULT:
        options = dataclasses.replace(options, on_crash="ask")
    sys.exit(_run_with_page([script, *arguments], options, outputs, port, **asked))


def run_job(
    script: str,
    arguments: Sequence[str],
    options: Options,
    outputs: Outputs,
    source: str | None = None,
    explain: bool = False,
    watch: Sequence[tuple[str, str]] = (),
    slowest: Sequence[str] = (),
) -> int:
    get_ready(options)
    from ..debugger.diagnosis.actions import NoAction
    from ..debugger.launch import launch

    watcher = None
    if watch or slowest:
        from .watching import WatchPrinter

        watcher = WatchPrinter(watch, slowest, options.on_crash == "ask")
    try:
        folder = launch(script, arguments, options, source, controller=watcher)
    except NoAction:  # as a scheduled job does that finds nothing new
        say(f"{script} ran no Spark action, so no run was stored.")
        return 0
    if watcher:
        watcher.conclude(folder)
    return _conclude(folder, outputs, explain)


def _run_with_page(
    command: list[str],
    options: Options,
    outputs: Outputs,
    port: int,
    explain: bool,
    watch: Sequence[tuple[str, str]],
    slowest: Sequence[str],
) -> int:
    """Runs the job behind the live page, and returns its status once the page is closed."""
    from ..debugger.api.job import Job
    from ..runner.store.store import Store
    from ..ui.server import listen, serving
    from ..ui.session import Session

    if len(dict(watch)) < len(watch):
        raise Refusal("With --ui, --watch takes one guard for a step. Join them with `or`.")
    listener = listen(port)  # first, so that a port in use leaves no job half run
    job = Job(command, options, dict(watch), list(slowest))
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
        status = _conclude(folder, outputs, explain)
        say("The job has ended. The page stays until Ctrl-C.")
        stay(session)
    return status


def _conclude(folder: "RunFolder", outputs: Outputs, explain: bool) -> int:
    record = folder.record
    if not (record.crashes or outputs.redact):  # a report holds the notes itself
        for note in record.notes:
            say(note)
    if explain:
        from ..analyzer.display import printable
        from ..runner.reuse.explaining import explanation

        print(printable("\n".join(explanation(record))), file=sys.stderr)
    if record.crashes or outputs.files:
        from ..debugger.pipeline import describe
        from ..runner.process.confinement import confined, outside
        from ..runner.store.store import Store

        report = folder.findings or confined(
            Store.holding(folder).writable_folders, describe, folder
        )
        folder.save_findings(report)
        if record.crashes:
            outputs.show(report, sys.stderr)
        outside(outputs.write, report, record)
    if record.crashes and record.status:
        script = f"-m {record.module}" if record.module else os.path.relpath(record.script)
        say(f"`bigdebug debug {script} ...` finds every crash, and looks for a repair.")
    return record.status
