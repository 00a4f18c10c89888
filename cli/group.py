"""The `bigdebug` command. Each subcommand is a module, imported when it is called."""

import importlib
import os
import sys

import click

from .defaults import read_defaults

COMMANDS = ("run", "debug", "trace", "breakpoint", "report", "ui", "runs", "instrument")

EPILOG = """\b
Exit status:
  0  nothing wrong (under `run`, the script's own status)
  1  a fault was found, or the job crashed
  2  bigdebug could not do what was asked

Defaults for options come from [tool.bigdebug] in the nearest pyproject.toml.

\b
For completion in bash (or zsh_source, fish_source):
  eval "$(_BIGDEBUG_COMPLETE=bash_source bigdebug)"
"""


def load(name: str) -> click.Command:
    command: click.Command = getattr(importlib.import_module(f".{name}", __package__), name)
    return command


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return load(cmd_name) if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0].endswith((".py", ".sql", ".ipynb")) and not ctx.resilient_parsing:
            ctx.fail(f"A command comes before the script, as in `bigdebug run {args[0]}`.")
        return super().resolve_command(ctx, args)


def _print_version(context: click.Context, _: click.Parameter, asked: bool) -> None:
    if asked:
        from importlib import metadata

        installed = [each.version for each in metadata.distributions(name="bigdebug")]
        click.echo(f"bigdebug {installed[0] if installed else '(not installed)'}")
        context.exit()


@click.group(cls=_Commands, epilog=EPILOG)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Show the version and exit.",
)
@click.pass_context
def group(context: click.Context) -> None:
    """A debugger for PySpark jobs. It takes the unmodified script and names the input lines,
    the operation and a verified fix.

    \b
      bigdebug debug --test 'value >= 0' job.py flights.csv
    """
    context.default_map = dict.fromkeys(COMMANDS, read_defaults(context))


def invoke(name: str | None, program: str, owns_process: bool = False) -> int:
    """Runs one command, or else the group, on this process's arguments.

    Only a command that owns its process may confine it, since that cannot be undone.
    """
    command = load(name) if name else group
    variable = f"_{program.replace('-', '_').upper()}_COMPLETE"
    if instruction := os.environ.get(variable):
        from click.shell_completion import shell_complete

        return shell_complete(command, {}, program, variable, instruction)
    # Not `command.main`, which would exit with 1, "a fault was found", on Ctrl-C or a closed pipe.
    try:
        with command.make_context(
            program, sys.argv[1:], obj=owns_process, help_option_names=["-h", "--help"]
        ) as context:
            status = command.invoke(context)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.Abort:
        raise KeyboardInterrupt from None
    except click.ClickException as error:
        error.show()
        return 2
    return status if isinstance(status, int) else 0
