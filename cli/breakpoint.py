"""`bigdebug breakpoint`"""

import click

from ..analyzer.display import printable
from ..analyzer.display import show as shown
from .browsing import browsing_options, choose, show
from .completion import step_names
from .start import confine


@click.command(short_help="Look at a step's records, and go on from there.")
@click.argument("step", shell_complete=step_names)
@click.option("--over", metavar="N", type=click.IntRange(0), default=0, help="Step over N steps.")
@click.option("--resume", is_flag=True, help="Go on to the outputs.")
@click.option(
    "--replace",
    metavar="FUNCTION",
    help="Resume with this in place of the next step's function: a lambda, or FILE.py:FUNCTION.",
)
@click.option("--pdb", is_flag=True, help="Take the first chosen record into the next function.")
@browsing_options
def breakpoint(
    step: str,
    over: int,
    resume: bool,
    replace: str | None,
    pdb: bool,
    where: str | None,
    nth: int | None,
    page: int,
    limit: int,
    csv: bool,
    run_id: str | None,
    store: str,
) -> None:
    """Stand just after STEP, a line or a variable, in a stored run, and show its records.

    They are computed again from the nearest stored point. Resuming runs no earlier stage again.

    \b
      bigdebug breakpoint texas --where '"-" in record'
      bigdebug breakpoint texas --nth 7 --pdb
      bigdebug breakpoint texas --replace 'lambda line: line.split()[3].isdigit()'
    """
    if (resume or replace is not None) and (pdb or where is not None or nth is not None):
        raise click.UsageError(
            "Resuming takes all the records. Leave out --where, --nth and --pdb."
        )
    from ..debugger.api.run import open

    confine(store)
    with open(run_id, store=store) as run:
        point = run.breakpoint(step)
        for _ in range(over):
            point = point.step_over()
        if resume or replace is not None:
            show(point.resume(replace), page, limit, csv)
        elif pdb:
            print(printable(shown(point.pdb(choose(point.records, where, nth)))))
        else:
            show(choose(point.records, where, nth), page, limit, csv)
