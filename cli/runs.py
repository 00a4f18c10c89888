"""`bigdebug runs`"""

import shlex
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from ..analyzer.display import cut, printable
from ..analyzer.errors import Refusal
from .completion import run_ids
from .console import say
from .options import store_option

if TYPE_CHECKING:
    from ..runner.store.store import RunFolder

HEADERS = ("run", "started", "seconds", "size", "result", "command")


@click.command(short_help="List and remove stored runs.")
@click.option(
    "--remove",
    metavar="ID",
    multiple=True,
    shell_complete=run_ids,
    help="Remove this run. Repeatable.",
)
@click.option("--remove-all", is_flag=True, help="Remove every run.")
@store_option
def runs(remove: Sequence[str], remove_all: bool, store: str) -> None:
    """List the stored runs, the latest last, or remove some. The start of an id will do."""
    from tabulate import tabulate

    from ..runner.store.store import Store

    kept = Store(store)
    if remove or remove_all:
        for folder in kept.runs() if remove_all else [kept.open(id) for id in remove]:
            kept.remove(folder)
            click.echo(f"Removed run {folder.id}.")
    elif rows := [_row(folder) for folder in kept.runs()]:
        click.echo(tabulate(rows, HEADERS, "plain", disable_numparse=True))
    else:
        click.echo(f"No run is stored in {kept.place.path}.")


def _row(folder: "RunFolder") -> list[str]:
    from rich.filesize import decimal

    from ..reports.text import counted

    try:
        folder.learn_secrets()
        record, report = folder.record, folder.findings
    except Refusal as refusal:
        say(str(refusal))
        return [folder.id, "", "", decimal(folder.size()), "unreadable", ""]
    if report and report.findings:
        result = counted(len(report.findings), "finding")
    else:
        result = f"exit {record.status}" if record.status else "ok"
    started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(record.started))
    command = printable(cut(shlex.join(record.command), 80))
    return [folder.id, started, f"{record.seconds:.1f}", decimal(folder.size()), result, command]
