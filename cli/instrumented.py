"""What `python FILE` does for an instrumented script."""

import contextlib
import os
import sys
from collections.abc import Sequence
from typing import Any

from ..analyzer.errors import Refusal
from ..runner.process.restart import fix_hash_seed
from .console import exiting, say


def start(name: str, file: str, *, originals: Sequence[str], digest: str) -> None:
    """Runs the original that `file` holds, as `bigdebug run` would, and exits.

    If the file is being imported, this does nothing.
    """
    if name != "__main__":
        return
    fix_hash_seed()
    folder = os.path.dirname(os.path.realpath(file))
    if sys.path[:1] == [folder]:
        del sys.path[0]  # or a module of the user's could stand in for one that we import
    places = [os.path.normpath(os.path.join(folder, each)) for each in originals]
    beside = os.path.join(folder, os.path.basename(places[0]))
    path = next(filter(os.path.isfile, places), beside)
    with exiting():
        sys.exit(_run(path, _original(file, path, digest)))


def _original(file: str, path: str, digest: str) -> str:
    from ..rewriter.script import digest_of, original_of
    from ..rewriter.source import Source
    from ..runner.sources import read_source

    text = None
    with contextlib.suppress(ValueError):  # hooks that overlap the header
        text = original_of(Source(file, read_source(file)))
    if text is None or digest_of(text) != digest:
        raise Refusal(
            f"{file} was edited after bigdebug-instrument wrote it, so findings would point at "
            f"the wrong lines. Make the change in {path} and instrument that again."
        )
    if os.path.isfile(path) and not os.path.samefile(path, file):
        if digest_of(saved := read_source(path)) == digest:
            return saved  # with the line ends that a diff must match
        say(f"{path} has changed since it was instrumented. This runs the earlier text.")
    return text


def _run(path: str, source: str) -> int:
    import click

    from .defaults import read_defaults
    from .group import group
    from .options import launch_options, on_crash_option, output_options, script_arguments
    from .run import run_job

    @click.command()
    @on_crash_option
    @launch_options
    @output_options
    @script_arguments()
    def job(**given: Any) -> int:
        return run_job(**given, source=source)

    defaults = read_defaults(click.Context(group))
    with job.make_context("job", ["--", path, *sys.argv[1:]], default_map=defaults) as context:
        return int(job.invoke(context))
