"""Defaults for options, from `[tool.bigdebug]` in the nearest pyproject.toml."""

import difflib
import re
from pathlib import Path
from typing import Any

import click

from ..analyzer.errors import Refusal

# What writes files or concerns one run is asked for each time, never by a file in a checkout.
NEVER_DEFAULTS = {"allow-effects", "apply", "html", "json", "module", "reproducer", "run", "watch"}
_LOCAL = re.compile(r"[^:~][^:]*")  # no URL, and not from the home folder
_FUNCTION = re.compile(r"[^:~][^:]*\.py:\w+")
# The values that are paths, which are relative to the file that names them.
PATHS = dict.fromkeys(("store", "expected", "py-files"), _LOCAL) | dict.fromkeys(
    ("test", "wrong", "missing"), _FUNCTION
)


def read_defaults(context: click.Context) -> dict[str, Any]:
    """Returns the values by parameter name. A key is a long option of `run` or `debug`."""
    candidates = (folder / "pyproject.toml" for folder in (Path.cwd(), *Path.cwd().parents))
    file = next(filter(Path.is_file, candidates), None)
    if not file or not (table := _table(file)):
        return {}
    group = context.find_root().command
    assert isinstance(group, click.Group)
    options = {
        flag[2:]: option
        for command in filter(None, (group.get_command(context, name) for name in ("run", "debug")))
        for option in command.params
        for flag in option.opts
        if isinstance(option, click.Option) and flag[:2] == "--" and flag[2:] not in NEVER_DEFAULTS
    }
    defaults = {}
    for key, value in table.items():
        if key in NEVER_DEFAULTS:
            raise Refusal(f"{file}: [tool.bigdebug] has no setting {key}. Give --{key} each time.")
        if key not in options:
            close = difflib.get_close_matches(key, options, 1)
            advice = f"Did you mean {close[0]}?" if close else f"Use: {', '.join(sorted(options))}."
            raise Refusal(f"{file}: [tool.bigdebug] has no setting {key}. {advice}")
        if key in PATHS:
            value = _anchored(value, PATHS[key], file.parent)
        try:
            defaults[str(options[key].name)] = _checked(options[key], value)
        except click.BadParameter as error:
            raise Refusal(f"{file}: {key} in [tool.bigdebug]: {error.message}") from None
    return defaults


def _table(file: Path) -> dict[str, Any]:
    try:
        data = file.read_bytes()
        if b"bigdebug" not in data.replace(b"\0", b""):  # then its faults are not ours to report
            return {}
        import tomllib

        return dict(tomllib.loads(data.decode("utf-8-sig")).get("tool", {}).get("bigdebug", {}))
    except (OSError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise Refusal(f"Cannot read [tool.bigdebug] from {file}: {error}.") from None


def _anchored(value: object, is_path: re.Pattern[str], folder: Path) -> object:
    if isinstance(value, list):
        return [_anchored(each, is_path, folder) for each in value]
    return str(folder / value) if isinstance(value, str) and is_path.fullmatch(value) else value


def _checked(option: click.Option, value: object) -> object:
    values = value if option.multiple and isinstance(value, list) else [value]
    wanted, types = _wanted(option)
    for each in values:
        if type(each) not in types:
            raise click.BadParameter(f"{each!r} is not {wanted}.")
        option.type.convert(each, option, None)
    return values if option.multiple else value


def _wanted(option: click.Option) -> tuple[str, tuple[type, ...]]:
    if option.is_flag:
        return "true or false", (bool,)
    if isinstance(option.type, click.types.IntParamType):
        return "a whole number", (int,)
    if isinstance(option.type, click.types.FloatParamType):
        return "a number", (int, float)
    return "a string", (str,)
