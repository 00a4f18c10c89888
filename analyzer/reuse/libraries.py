"""The libraries whose functions give the same result every time and do nothing else."""

import importlib
import locale
import operator
import os
import time
from collections.abc import Iterable

_FILES, _CLOCK, _CHANCE = "reads or writes files", "reads the clock", "uses chance"
_CONTEXT = "uses a decimal context other than the default"
DYNAMIC = "looks up code by name"
# Each with the names in it that are not so.
_PURE: dict[str, dict[str, str]] = {
    name: {}
    for name in """abc array base64 binascii bisect calendar cloudpickle cmath collections copy
    copyreg csv dataclasses difflib enum fractions hashlib heapq html ipaddress
    itertools json math numbers operator re reprlib string struct textwrap
    types typing unicodedata zlib""".split()
} | {
    "builtins": {"tofile": _FILES},  # of an array, which may come in a record
    "decimal": dict.fromkeys(("getcontext", "setcontext"), _CONTEXT),
    "functools": {"singledispatch": DYNAMIC},
    "io": dict.fromkeys(("open", "FileIO"), _FILES),
    "statistics": {"samples": _CHANCE},
    "urllib": dict.fromkeys(("request", "urlopen"), "uses the network"),
    "datetime": dict.fromkeys(("now", "utcnow", "today"), _CLOCK),
    "numpy": {"random": _CHANCE, "datetime64": _CLOCK, "empty": _CHANCE, "empty_like": _CHANCE}
    | dict.fromkeys(
        """load loadtxt genfromtxt fromfile fromregex memmap save savez savez_compressed savetxt
        dump""".split(),
        _FILES,
    ),
}
_BUILTINS = {
    "print": "prints",
    "open": _FILES,
    "input": _FILES,
    **dict.fromkeys(("id", "hash"), "takes a hash or an id, which may differ between processes"),
    **dict.fromkeys(("eval", "exec", "globals", "locals", "__import__", "breakpoint"), DYNAMIC),
}
_REASONS = {"random": _CHANCE, "uuid": _CHANCE, "secrets": _CHANCE, "time": _CLOCK}


class Doubt(Exception):
    """Why a result cannot be taken from an earlier run, as in "it reads the clock"."""


def library_of(module: str) -> str:
    """Raises Doubt unless it is one of those."""
    library = module.partition(".")[0].lstrip("_")
    if library not in _PURE:
        raise Doubt(_REASONS.get(library, f"uses {library}, which may have effects"))
    return library


def version(module: str) -> object:
    """All else that its results depend on: its release, and its settings in this process."""
    library = importlib.import_module(library_of(module))
    match library.__name__:
        case "datetime":
            return time.tzname, time.timezone, time.altzone, os.environ.get("TZ")
        case "calendar":
            return library.firstweekday()
        case "csv":
            dialects = {name: library.get_dialect(name) for name in library.list_dialects()}
            return library.field_size_limit(), {n: _public(each) for n, each in dialects.items()}
        case "numpy":
            return library.__version__, repr(library.get_printoptions())
        case "decimal":
            # It also reaches the later steps, which are handed decimals without naming them.
            settings = operator.attrgetter("prec", "rounding", "Emin", "Emax", "traps")
            if settings(library.getcontext()) != settings(library.Context(28, "ROUND_HALF_EVEN")):
                raise Doubt(_CONTEXT)
    return getattr(library, "__version__", None)


def settings() -> list[object]:
    """Those of this process that any step might depend on, through the records that it is given."""
    local = [locale.setlocale(each) for each in (locale.LC_NUMERIC, locale.LC_TIME)]
    return [*local, *map(version, ("datetime", "calendar", "csv", "numpy"))]


def _public(value: object) -> list[object]:
    return [getattr(value, name) for name in dir(value) if not name.startswith("_")]


def check_builtin(name: str) -> None:
    if name in _BUILTINS:
        raise Doubt(_BUILTINS[name])


def check_names(libraries: Iterable[str], names: set[str]) -> None:
    """Raises Doubt if code that has those libraries at hand names an impure part of one."""
    for library in sorted({"builtins", *libraries}):
        for name in sorted(names & _PURE[library].keys()):
            raise Doubt(_PURE[library][name])
