"""The options and arguments that several commands share."""

import contextlib
import dataclasses
import functools
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

import click

from ..analyzer.errors import Refusal
from ..debugger.options import Options
from .completion import run_ids
from .console import say
from .outputs import Outputs

Command = Callable[..., Any]

# Our options come before the script, and all that follows it is the script's.
SCRIPT_SETTINGS = {"allow_interspersed_args": False}

_UNITS = "KMGT"


def _size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([KMGT])(?:I?B)?", text.strip().upper())
    if not found or not float(found[1]):
        raise ValueError(f"{text!r} is not a size, such as 512M or 2G.")
    return int(float(found[1]) * 1024 ** (_UNITS.index(found[2]) + 1))


def together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(decorators), command)


def script_arguments(required: bool = True) -> Callable[[Command], Command]:
    """Passes `script` and `arguments`. The command needs `context_settings=SCRIPT_SETTINGS`."""
    path = click.Path(readable=False)  # only for completion: the script says what it cannot read
    return together(
        click.argument("script", type=path, required=required),
        click.argument("arguments", nargs=-1, type=path, metavar="[ARG]..."),
    )


def note_misplaced_options(script: str, arguments: Sequence[str], options: Options) -> None:
    """Warns of our options after the script, where an ignored `--test` would find nothing."""
    ours = {flag for each in click.get_current_context().command.params for flag in each.opts}
    given = (argument.partition("=")[0] for argument in arguments)
    for flag in dict.fromkeys(each for each in given if each in ours and each.startswith("--")):
        from ..runner.script import Script

        with contextlib.suppress(Refusal):  # running it says what is wrong
            job = Script(script, arguments, None, options.module, options.py_files)
            if not any(flag in text for text in job.surroundings.sources.values()):
                say(f"{flag} follows {script}, so it is the script's. Ours come before the script.")


store_option = click.option(
    "--store",
    metavar="DIR",
    type=click.Path(readable=False),
    default=Options.store,
    show_default=True,
    help="The folder or fsspec URL where runs are kept.",
)
run_option = click.option(
    "--run",
    "run_id",
    metavar="ID",
    shell_complete=run_ids,
    help="A stored run, by the start of its id.  [default: the latest]",
)
redact_option = click.option("--redact", is_flag=True, help="Keep records out of the report.")
on_crash_option = click.option(  # `launch_options` gathers it with the others
    "--on-crash",
    type=click.Choice(["stop", "skip", "ask"]),
    default=Options.on_crash,
    show_default=True,
    help="What to do when a record makes a function raise. `debug` skips it, or stops under "
    "--allow-effects.",
)

_launch_options = together(
    click.option(
        "-m", "--module", is_flag=True, help="SCRIPT is the name of a module, as for `python -m`."
    ),
    click.option(
        "--py-files",
        metavar="FILES",
        multiple=True,
        callback=lambda _, __, given: tuple(e for each in given for e in each.split(",") if e),
        help="Modules and .zip files for the job to import, parted by commas.",
    ),
    click.option(
        "--engine",
        type=click.Choice(["auto", "local", "spark"]),
        default=Options.engine,
        help="`local` is embedded and needs no Java. The default, `auto`, picks it unless the "
        "script needs Spark or --master is given.",
    ),
    click.option(
        "--master", metavar="URL", help="Where Spark runs. Without it no cluster is contacted."
    ),
    click.option(
        "--remote", metavar="URL", help="A Spark Connect server. Without it none is contacted."
    ),
    click.option(
        "--workers",
        metavar="N",
        type=click.IntRange(1, 1024),
        help="Changes speed, never results.  [default: the usable cores]",
    ),
    click.option(
        "--memory",
        metavar="SIZE",
        type=_size,
        help=f"What a task may hold before it spills to disk.  [default: {Options.memory >> 30}G]",
    ),
    store_option,
    click.option(
        "--store-limit",
        metavar="SIZE",
        type=_size,
        help=f"Past this, old runs are removed.  [default: {Options.store_limit >> 30}G]",
    ),
    click.option("--lineage/--no-lineage", default=True, help="Record where outputs come from."),
    click.option("--reuse/--no-reuse", default=True, help="Reuse the results of earlier runs."),
    click.option(
        "--progress/--no-progress",
        default=True,
        help="Where standard error is no terminal, say in plain lines how a long job is going.",
    ),
)


def launch_options(command: Command) -> Command:
    """Passes `options`, an `Options`."""

    @functools.wraps(command)
    def gather(*context: Any, progress: bool, **given: Any) -> Any:
        from ..debugger.progress import plain_lines

        values = {field.name: given.pop(field.name, None) for field in dataclasses.fields(Options)}
        options = Options(**{name: value for name, value in values.items() if value is not None})
        is_logged = progress and not sys.stderr.isatty() and not given.get("ui")
        with plain_lines() if is_logged else contextlib.nullcontext():
            return command(*context, options=options, **given)

    return _launch_options(gather)


def output_options(command: Command) -> Command:
    """Passes `outputs`, an `Outputs` whose files have been checked before anything runs."""

    @functools.wraps(command)
    def gather(
        *context: Any, json: str | None, html: str | None, redact: bool, **given: Any
    ) -> Any:
        files = {"json": json, "html": html}
        outputs = Outputs({form: path for form, path in files.items() if path is not None}, redact)
        outputs.check(
            filter(None, [given.get("script"), given.get("expected"), *given["arguments"]])
        )
        with outputs.redacting_errors():
            return command(*context, outputs=outputs, **given)

    file = click.Path(readable=False, allow_dash=True)
    return together(
        click.option("--json", metavar="FILE", type=file, help="Also write the findings as JSON."),
        click.option("--html", metavar="FILE", type=file, help="Also write them as a web page."),
        redact_option,
    )(gather)
