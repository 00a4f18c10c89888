"""`bigdebug trace`"""

from typing import TYPE_CHECKING

import click

from ..analyzer.errors import Refusal
from .browsing import browsing_options, choose, show
from .completion import step_names
from .start import confine

if TYPE_CHECKING:
    from ..debugger.api.run import Run
    from ..debugger.api.trace import Trace

STEPS = click.IntRange(0, 10_000)


@click.command(short_help="Follow records of a stored run backward or forward.")
@click.option(
    "--at",
    "start",
    metavar="STEP",
    shell_complete=step_names,
    help="Start from a step, by its line or its variable.  [default: the outputs]",
)
@click.option("--input", "line", metavar="FILE:LINE", help="Start from an input line.")
@click.option("--crashed", is_flag=True, help="Start from the records that crashed.")
@click.option("--back", metavar="N", type=STEPS, help="Go N steps back.")
@click.option("--forward", metavar="N", type=STEPS, help="Go N steps forward.")
@click.option(
    "--to",
    metavar="STEP",
    shell_complete=step_names,
    help="Go to a step, or to `inputs` or `outputs`.",
)
@click.option("--replay", is_flag=True, help="Show the job's outputs from those records alone.")
@click.option("--without", "omit", is_flag=True, help="Show its outputs without those records.")
@click.option("--counts", is_flag=True, help="Only count the records at each step.")
@browsing_options
def trace(
    start: str | None,
    line: str | None,
    crashed: bool,
    back: int | None,
    forward: int | None,
    to: str | None,
    replay: bool,
    omit: bool,
    counts: bool,
    where: str | None,
    nth: int | None,
    page: int,
    limit: int,
    csv: bool,
    run_id: str | None,
    store: str,
) -> None:
    """Follow records of a stored run to where they came from, or to what they went into.

    Chosen records go back to their input lines, and an input line goes forward to its outputs,
    unless you say how far to go. With nothing chosen, it lists the records.

    \b
      bigdebug trace --where 'value < 0'
      bigdebug trace --at flights --where 'value < -20' --to outputs
      bigdebug trace --input flights.csv:17 --forward 1
    """
    _one_of(
        {"--at": start, "--input": line, "--crashed": crashed or None, "--counts": counts or None}
    )
    _one_of({"--back": back, "--forward": forward, "--to": to})
    _one_of({"--replay": replay or None, "--without": omit or None})
    from ..debugger.api.run import open

    confine(store)
    with open(run_id, store=store) as run:
        if counts:
            return show(run.counts(), page, limit, csv)
        is_plain = (back, forward, to, where, nth) == (None,) * 5 and not (replay or omit)
        if line is not None and is_plain and run.is_pipeline:
            return show(run.reached(*_place(line)), page, limit, csv)
        records = choose(_start(run, start, line, crashed), where, nth)
        if (back, forward, to) == (None, None, None):
            if line is not None:
                to = None if replay or omit else "outputs"
            elif crashed or where is not None or nth is not None:
                to = "inputs"
        for _ in range(back or forward or 0):
            records = records.back() if back else records.forward()
        if to is not None:
            ends = {"inputs": records.inputs, "outputs": records.outputs}
            records = ends[to]() if to in ends else records.at(to)
        result = records.replay() if replay else records.without() if omit else records
        return show(result, page, limit, csv)


def _one_of(options: dict[str, object]) -> None:
    if len(given := [name for name, value in options.items() if value is not None]) > 1:
        raise Refusal(f"{' and '.join(given)} do not go together. Give one of them.")


def _place(line: str) -> tuple[str, int]:
    file, _, number = line.strip().rpartition(":")
    if not (file and number.isdecimal() and len(number) < 19):
        raise Refusal(f"--input takes FILE:LINE, such as flights.csv:17, not {line!r}.")
    return file, int(number)


def _start(run: "Run", at: str | None, line: str | None, crashed: bool) -> "Trace":
    if line is not None:
        return run.line(*_place(line))
    if crashed:
        return run.crashed()
    return run.outputs() if at is None else run.records(at)
