"""`bigdebug report`"""

import os
import sys
from typing import TYPE_CHECKING

import click

from .console import say
from .options import redact_option, run_option, store_option
from .outputs import Outputs

if TYPE_CHECKING:
    from ..runner.store.folder import RunFolder

ENDINGS = {".txt": "table", ".md": "markdown", ".html": "html", ".json": "json"}


@click.command(short_help="Show the findings of a stored run.")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(ENDINGS.values())),
    help="[default: by the ending of FILE, or else table]",
)
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(readable=False, allow_dash=True),
    default="-",
    help="Write to this file, not to standard output.",
)
@click.option(
    "--diagnosis",
    metavar="N",
    type=click.IntRange(1),
    help="Which of the run's diagnoses to show.  [default: the latest]",
)
@redact_option
@run_option
@store_option
def report(
    form: str | None,
    output: str,
    diagnosis: int | None,
    redact: bool,
    run_id: str | None,
    store: str,
) -> None:
    """Show the findings of a stored run, running nothing.

    \b
      bigdebug report -o findings.html
    """
    from ..runner.store.store import Store

    folder = Store(store).open(run_id)
    record, findings = folder.record, folder.diagnosis(diagnosis) if diagnosis else folder.findings
    if findings is None:
        from ..debugger.summary import outline

        findings = outline(folder)
        findings.notes.append("This run has not been diagnosed. `bigdebug debug` does that.")
    form = form or ENDINGS.get(os.path.splitext(output)[1].lower(), "table")
    outputs = Outputs({form: output}, redact)
    if form == "table" and output == "-":
        outputs.show(findings, sys.stdout)
    else:
        outputs.write(findings, record)
    if not diagnosis:
        _list_earlier(folder, redact)


def _list_earlier(folder: "RunFolder", redact: bool) -> None:
    from ..reports import presentable, wording

    if earlier := folder.diagnoses()[:-1]:
        say("The run has earlier diagnoses. --diagnosis N shows one.")
    for each in earlier:
        say(f"{each.number}: {wording.gist(presentable(each, redact))}")
