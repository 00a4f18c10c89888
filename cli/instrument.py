"""`bigdebug-instrument`"""

import os

import click

from ..analyzer.errors import Refusal
from .console import say


@click.command(short_help="Write a script that stores a run when Python runs it.")
@click.argument("script", type=click.Path(readable=False))
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(readable=False, allow_dash=True),
    default="-",
    help="Where to write it.  [default: standard output]",
)
def instrument(script: str, output: str) -> None:
    """Write SCRIPT with its operations and its steps marked by hooks.

    Running the result with Python stores a run, as `bigdebug run SCRIPT` does. Findings point at
    the lines of SCRIPT.

    \b
      bigdebug-instrument job.py -o traced.py
      python traced.py flights.csv
      bigdebug debug --test 'value >= 0'
    """
    data = _instrumented(script, None if output == "-" else output)
    try:
        with click.open_file(output, "wb") as file:
            file.write(data)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Refusal(f"Cannot write {output}: {error.strerror}. Name another file.") from None


def _instrumented(script: str, output: str | None) -> bytes:
    from ..rewriter.edits.patches import encoding_of
    from ..rewriter.script import instrumented, original_of
    from ..rewriter.sites import Module
    from ..rewriter.source import MAX_CHARACTERS, Source
    from ..runner.script import Script

    job = Script(script, ())  # refuses what Python cannot read or compile
    if job.notebook:
        raise Refusal(f"{script} is a notebook, which Python does not run. Use `bigdebug run`.")
    sources, places = job.surroundings.sources, [job.path]
    text = sources[job.path]
    if output:
        if os.path.exists(output) and any(os.path.samefile(output, each) for each in sources):
            raise Refusal(f"That would overwrite {output}, the job's own code. Name another file.")
        places.insert(0, os.path.relpath(job.path, os.path.dirname(os.path.realpath(output))))
    if len(text) > MAX_CHARACTERS:
        raise Refusal(f"{script} has over {MAX_CHARACTERS:,} characters. Use `bigdebug run`.")
    module = Module(job.path, text)
    if not module.tree.body:
        raise Refusal(f"{script} holds no code. Name the script that runs the job.")
    if original_of(module) is not None:
        raise Refusal(f"{script} is instrumented already. Run it with Python.")
    notes: list[str] = []
    result = instrumented(module, places, notes)
    try:
        Script(script, (), result)
        is_faithful = original_of(Source(job.path, result)) == text
    except Refusal:
        is_faithful = False
    if not is_faithful:
        raise Refusal(f"{script} cannot be instrumented faithfully. Use `bigdebug run {script}`.")
    for note in notes:
        say(note)
    return result.encode(encoding_of(text))
