"""The libraries whose functions give the same result every time and do nothing else."""

import importlib
import os
import re
import time
from collections.abc import Iterable, Iterator

_FILES, _CLOCK, _RANDOM = "reads or writes files", "reads the clock", "uses random numbers"
_CONTEXT = "uses a decimal context other than the default"
_IDENTITY = "takes a hash or an id, which may differ between processes"
DYNAMIC = "looks up code by name"
SETTING = "changes a library's settings"


def _all(reason: str, names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), reason)


# Each with the names in it that are not so.
_PURE: dict[str, dict[str, str]] = {
    name: {}
    for name in """abc array binascii bisect cmath collections copy dataclasses difflib enum
    fractions hashlib heapq html ipaddress itertools json math numbers re reprlib string struct
    textwrap unicodedata zlib""".split()
} | {
    # These are methods of values that may come in a record.
    "builtins": _all(_FILES, "tofile")
    | _all(_CLOCK, "now utcnow today")
    | _all(DYNAMIC, "gi_frame tb_frame cr_frame ag_frame"),
    "base64": _all("prints", "main"),
    "calendar": _all("prints", "main prcal prmonth prweek pryear")
    | _all(SETTING, "setfirstweekday different_locale LocaleTextCalendar LocaleHTMLCalendar"),
    "cloudpickle": _all(DYNAMIC, "load loads"),
    "copyreg": _all(SETTING, "pickle"),
    "csv": _all(SETTING, "register_dialect unregister_dialect field_size_limit"),
    "datetime": {},
    "decimal": _all(_CONTEXT, "getcontext setcontext"),
    "functools": _all(DYNAMIC, "singledispatch") | _all(_RANDOM, "cache_info"),
    "io": _all(_FILES, "open open_code FileIO"),
    "operator": _all(_IDENTITY, "is_ is_not"),
    "statistics": _all(_RANDOM, "samples kde_random"),
    "types": _all(DYNAMIC, "CodeType"),
    "typing": _all(DYNAMIC, "get_type_hints") | _all("prints", "reveal_type"),
    "urllib": _all("uses the network", "request urlopen robotparser"),
    "numpy": _all(_RANDOM, "random empty empty_like")
    | _all(_CLOCK, "datetime64")
    | _all(_IDENTITY, "shares_memory may_share_memory ctypes")
    | _all(SETTING, "seterr seterrcall setbufsize set_printoptions")
    | _all("prints", "info show_config show_runtime")
    | _all(
        _FILES,
        """load loadtxt genfromtxt fromfile fromregex memmap save savez savez_compressed savetxt
        dump""",
    ),
}
_NUMPY = re.compile(
    r"numpy(\.(_?core|linalg|fft|polynomial|ma|char|strings|dtypes|exceptions|_globals|matrixlib"
    r"|lib\.(?!_?(npyio|format|utils|datasource))\w+)(\..*)?)?"
)
_BUILTINS = (
    _all("prints", "print help copyright credits license")
    | _all("ends its process", "exit quit")
    | _all(_FILES, "open input")
    | _all(_IDENTITY, "id hash")
    | _all(DYNAMIC, "eval exec globals locals __import__ __builtins__ breakpoint")
)
# Any other special attribute may lead to code or state that no name in the function shows.
_SPECIAL = re.compile(
    r"__(name|qualname|doc|module|class|annotations|dict|slots|members|wrapped|version|init|new"
    r"|post_init|call|len|iter|next|reversed|contains|(get|set|del)(item|attr)|repr|str|format"
    r"|[gl][te]|eq|ne|bool|int|float|abs|neg|[ri]?(add|sub|mul|truediv|floordiv|mod|pow|and|x?or)"
    r"|enter|exit|fields|dataclass_fields|[gs]etstate|reduce|static_attributes|firstlineno"
    r"|classcell|classdictcell|classdict)__"
)
_REASONS = {"random": _RANDOM, "uuid": _RANDOM, "secrets": _RANDOM, "time": _CLOCK}


class Doubt(Exception):
    """Why a result cannot be taken from an earlier run, as in "it reads the clock"."""


def library_of(module: str) -> str:
    """Raises Doubt unless it is one of those."""
    library = module.partition(".")[0].lstrip("_")
    if library not in _PURE:
        raise Doubt(_REASONS.get(library, f"uses {library}, which may have effects"))
    if library == "numpy" and not _NUMPY.fullmatch(module):
        reasons = filter(None, map(_PURE[library].get, module.split(".")))
        raise Doubt(next(reasons, f"uses {module}, which may have effects"))
    return library


def version(module: str) -> object:
    """Returns what a library's results depend on: its release, and its settings in this process."""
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
            return library.__version__, repr(library.get_printoptions()), library.geterr()
        case "decimal":
            # It also reaches the later steps, which are handed decimals without naming them.
            if _settings(library.getcontext()) != _settings(library.Context(28, "ROUND_HALF_EVEN")):
                raise Doubt(_CONTEXT)
    return getattr(library, "__version__", None)


def _settings(context: object) -> list[object]:
    return [getattr(context, name) for name in ("prec", "rounding", "Emin", "Emax", "traps")]


def _public(value: object) -> list[object]:
    return [getattr(value, name) for name in dir(value) if not name.startswith("_")]


def builtin_doubts(names: Iterable[str]) -> Iterator[str]:
    return (_BUILTINS[name] for name in sorted(names) if name in _BUILTINS)


def name_doubts(libraries: Iterable[str], names: set[str]) -> Iterator[str]:
    """Yields the reasons to doubt code that holds those libraries and mentions those names."""
    for library in sorted({"builtins", *libraries}):
        yield from map(_PURE[library].__getitem__, sorted(names & _PURE[library].keys()))


def is_reflective(name: str) -> bool:
    return is_special(name) and not _SPECIAL.fullmatch(name)


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")
