"""Writes the pipeline to a folder, or checks that each incident shows."""

import shlex
import sys
from pathlib import Path

import click

from . import INCIDENTS, running, write

KNOWN = {incident.name: incident for incident in INCIDENTS}


@click.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.argument("incident", required=False, type=click.Choice(list(KNOWN)), metavar="[INCIDENT]")
@click.option("--check", is_flag=True, help="Run the right pipeline and each incident on Spark.")
def main(folder: Path | None, incident: str | None, check: bool) -> None:
    """Write the pipeline and its raw data to FOLDER, and print the oracle of INCIDENT."""
    if check == (folder is not None):
        raise click.UsageError("Give either FOLDER or --check.")
    if folder is not None:
        write(folder, KNOWN[incident] if incident else None)
        if incident:
            click.echo(shlex.join(KNOWN[incident].oracle))
        return
    failed = False
    for name, problems in running.check():
        click.echo(f"{name}: {'; '.join(problems) or 'ok'}")
        failed |= bool(problems)
    sys.exit(failed)


if __name__ == "__main__":
    main()
