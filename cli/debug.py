"""`bigdebug debug`"""

import contextlib
import dataclasses
import os
import re
import signal
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import click

from ..analyzer.cells import Line
from ..analyzer.display import printable
from ..analyzer.errors import Refusal
from ..debugger.options import Baseline, Options
from .console import REFUSED, say
from .options import (
    SCRIPT_SETTINGS,
    launch_options,
    note_misplaced_options,
    on_crash_option,
    output_options,
    run_option,
    script_arguments,
)
from .outputs import Outputs
from .start import confine

if TYPE_CHECKING:
    from ..runner.store.folder import RunFolder

LAST_LINES = 10  # of what a failed script printed


def _line(text: str) -> Line:
    if not re.fullmatch(r"(.+:)?0*[1-9][0-9]*", text):
        raise ValueError(f"{text!r} is no line, such as 12, or 3:2 for line 2 of cell 3.")
    return text if ":" in text else int(text)


@click.command(
    context_settings=SCRIPT_SETTINGS, short_help="Find the records, the operation and a repair."
)
@click.option(
    "--test",
    metavar="EXPR",
    multiple=True,
    help="True for a good output, in Python or SQL. It sees `record`, `key` and `value` of a pair, "
    "and a Row's columns. Or FILE.py:FUNCTION, called with the record. Repeatable.",
)
@click.option("--wrong", metavar="EXPR", multiple=True, help="True for outputs known to be wrong.")
@click.option(
    "--expected",
    metavar="PATH|TABLE",
    type=click.Path(readable=False),
    help="The right outputs: CSV, TSV, JSON, JSON Lines, a folder that saveAsTextFile wrote, "
    "Parquet, ORC, Delta or a table.",
)
@click.option(
    "--against",
    "revision",
    metavar="REV|RUN",
    help="The right outputs are what that git revision gives on today's data, or what that "
    "stored run gave. Names the edit behind each difference.",
)
@click.option(
    "--key",
    metavar="COLUMN",
    multiple=True,
    help="How rows are matched under --against and --expected. Repeatable.  [default: inferred]",
)
@click.option(
    "--tolerance",
    metavar="X",
    type=click.FloatRange(0, 1),
    default=1e-8,
    show_default=True,
    help="How far a float may be from the expected one, relatively or absolutely.",
)
@click.option("--missing", metavar="EXPR", multiple=True, help="True for an output that is absent.")
@click.option(
    "--column",
    metavar="NAME",
    help="The cell that is wrong, in the outputs that the oracle picks: a column, `key`, `value` "
    "or a position from 0.  [default: what the oracle complains of]",
)
@click.option(
    "--at",
    metavar="LINE",
    type=_line,
    help="The action to judge. In an .ipynb file, CELL or CELL:LINE.  [default: the last that "
    "returns, shows or saves records]",
)
@click.option(
    "--formula",
    type=click.Choice(["tarantula", "ochiai", "op2", "barinel"], case_sensitive=False),
    default="tarantula",
    show_default=True,
    help="How operations are scored.",
)
@click.option(
    "--budget",
    metavar="SECONDS",
    type=click.FloatRange(0),
    show_default="60, or more for a slow or long job",
    help="For finding inputs and operations. After it, or Ctrl-C, you get the best so far.",
)
@click.option(
    "--mutation/--no-mutation", default=True, help="Try edits, to rank operations and to repair."
)
@click.option(
    "--turn-off",
    "without",
    type=click.Choice(["lineage", "pushdown", "overlap", "influence", "memo"]),
    multiple=True,
    help="Turn off one of the ways in which the search for inputs saves time. Repeatable.",
)
@click.option("--apply", is_flag=True, help="Write the verified repair into the script's files.")
@click.option(
    "--allow-effects",
    is_flag=True,
    help="Let the job really write, start programs and use the network. Without it, its writes "
    "go to scratch and it is stopped at anything else. An edit that is being tried never may.",
)
@click.option(
    "--reproducer",
    metavar="DIR",
    type=click.Path(),
    help="Write the minimal input there, and a pytest file that fails until the job is fixed.",
)
@click.option("--show-output", is_flag=True, help="Let the script print, to standard error.")
@on_crash_option
@launch_options
@output_options
@run_option
@script_arguments(required=False)
def debug(
    script: str | None,
    arguments: Sequence[str],
    options: Options,
    outputs: Outputs,
    run_id: str | None,
    test: Sequence[str],
    wrong: Sequence[str],
    expected: str | None,
    revision: str | None,
    key: Sequence[str],
    tolerance: float,
    missing: Sequence[str],
    apply: bool,
    allow_effects: bool,
    show_output: bool,
) -> None:
    """Name the input lines and the operation behind wrong outputs and crashes, and a repair.

    Runs SCRIPT, or else takes the latest stored run. With no oracle it looks for crashes, NaN or
    infinite outputs, and hazards. The exit status is 1 if it finds a fault, and 0 if not.

    \b
      bigdebug debug --test 'value >= 0' job.py flights.csv
    """
    if script and run_id:
        raise Refusal("--run names a stored run, and SCRIPT makes a new one. Give one of them.")
    if script and not options.lineage:
        raise Refusal("`debug` follows the lineage of records. Leave out --no-lineage.")
    if apply and not options.mutation:
        raise Refusal("--apply needs a repair, and --no-mutation looks for none. Leave one out.")
    if revision is not None and (expected or options.reproducer):
        raise Refusal(f"--against does not go with --{'expected' if expected else 'reproducer'}.")
    if key and revision is None and expected is None:
        raise Refusal("--key says how rows are matched under --against or --expected. Add one.")
    from ..analyzer.oracles.oracles import Oracles
    from ..debugger.repair.apply import apply_repair, unused_folder
    from ..debugger.safety import permit_replays
    from ..runner.process.confinement import outside
    from ..runner.store.store import Store

    if options.reproducer:
        options = dataclasses.replace(options, reproducer=unused_folder(options.reproducer))
    oracles = Oracles.parse(test, wrong, expected, missing, tolerance, key=key)
    if revision is not None:
        options = dataclasses.replace(options, against=_baseline(revision, script, run_id, options))
    environment = dict(os.environ)
    if allow_effects:
        permit_replays()
    else:
        confine(options.store, create=bool(script))
    if script:
        with _offering_effects(environment) as offer:
            with outputs.muting_the_job():
                folder = _launch(script, arguments, options, show_output, not allow_effects)
            offer(folder.record.stopped_at)
    else:
        folder = Store(options.store).open(run_id)

    from ..debugger.pipeline import diagnose
    from ..debugger.progress import LONG_JOB

    if sys.stderr.isatty() and folder.record.seconds > LONG_JOB:
        say("Diagnosing. Ctrl-C gives the best so far.")
    with outputs.previewing() as preview:
        report = diagnose(folder, oracles, options, so_far=preview)
    outputs.show(report, sys.stderr if "-" in outputs.files.values() else sys.stdout)
    outside(outputs.write, report, folder.record)
    if not (report.findings or report.unchecked or oracles.given or options.against):
        say("If an output is wrong, say how with --test, --wrong, --expected or --missing.")
    if apply and report.findings:
        changed = outside(apply_repair, folder, _ask)
        say(f"changed {', '.join(map(os.path.relpath, changed))}")
    sys.exit(1 if report.findings else REFUSED if report.unchecked else 0)


def _baseline(name: str, script: str | None, run_id: str | None, options: Options) -> Baseline:
    """Reads the revision before the process is confined, and before a job is run in vain."""
    from ..debugger.regression.baselines import baseline
    from ..runner.script import Script
    from ..runner.store.store import Store

    store = Store(options.store)
    job = script and Script(script, (), None, options.module, options.py_files)
    return baseline(name, job.root if job else store.open(run_id).record.root, store)


def _ask(question: str) -> bool:
    """Asks a question on the terminal. Without a terminal, the answer is no."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    try:
        return click.confirm(printable(question), err=True)
    except click.Abort:
        return False


@contextlib.contextmanager
def _offering_effects(environment: dict[str, str]) -> Iterator[Callable[[str], None]]:
    """Yields a function that offers to start the command again with --allow-effects.

    That takes a new process, since this one can no longer write.
    """
    from ..debugger.safety import StoppedAtEffect
    from ..runner.process.confinement import outside
    from ..runner.process.restart import run_python

    def offer(effect: str) -> None:
        if effect and _ask(f"{effect}. Run the job again, and let all its effects really happen?"):
            words = sys.orig_argv[1:]
            words.insert(len(words) - len(sys.argv[1:]) + 1, "--allow-effects")
            signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for that command
            sys.exit(outside(run_python, words, environment))

    try:
        yield offer
    except StoppedAtEffect as stopped:  # before any action, so there is no run
        offer(stopped.effect)
        raise


def _launch(
    script: str, arguments: Sequence[str], options: Options, show: bool, sandboxed: bool
) -> "RunFolder":
    """Runs the script, and shows what it printed only if it fails."""
    from ..debugger.launch import launch

    note_misplaced_options(script, arguments, options)
    # Real effects must not follow from outputs that lack the records which crashed.
    options = dataclasses.replace(
        options, on_crash="skip" if sandboxed else "stop", linger=True, sandboxed=sandboxed
    )
    with _kept_printing(show) as printed:
        folder = launch(script, arguments, options)
    if folder.record.status and not folder.record.crashes:
        sys.stderr.write(printable("".join(printed)))
    return folder


@contextlib.contextmanager
def _kept_printing(show: bool) -> Iterator[deque[str]]:
    last: deque[str] = deque(maxlen=LAST_LINES)
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="backslashreplace") as file:
        with contextlib.redirect_stdout(sys.stderr if show else file):
            yield last
        if not file.closed:
            file.seek(0)
            last += file
