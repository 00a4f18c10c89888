"""The files besides Python that a job's logic is kept in: SQL and configuration."""

import itertools
import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from .secrets.names import may_be_secret

SQL = (".sql", ".hql", ".j2", ".jinja", ".jinja2")
CONFIG = (".yaml", ".yml", ".toml", ".json", ".ini", ".cfg", ".conf", ".properties")

SQL_COMMENT = r"--[^\r\n]*|/\*(?!\+).*?\*/"
_SQL_PART = re.compile(
    rf"""(?P<comment>{SQL_COMMENT})|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`|\w+|\S""", re.DOTALL
)
_KEY = r"""["']?(?P<key>[\w.-]+)["']?\s*[:=]\s*"""
_QUOTED = r"""(?P<quote>["'])(?P<quoted>(?:(?!(?P=quote)).)*)(?P=quote)"""
_BARE = r"""(?!["'#\s])(?P<bare>(?:(?!, +\S+ ?[:=])[^\[\]{}])+?)"""
_ALONE = re.compile(rf"\s*(?:- +)?(?:{_KEY})?(?:{_QUOTED}|{_BARE}),?\s*(?: #.*)?")
_AMONG_OTHERS = re.compile(rf"#.*|(?:{_KEY})?(?:{_QUOTED}|(?P<bare>[\w.+-]+)(?=\s*[,\]}}]))")


def is_sql(path: str) -> bool:
    return path.lower().endswith(SQL)


def is_config(path: str) -> bool:
    return path.lower().endswith(CONFIG)


def is_python(path: str) -> bool:
    """A script need not end in .py."""
    return not (is_sql(path) or is_config(path))


def statements(sql: str) -> list[tuple[int, int]]:
    """Returns the span of each statement, without its semicolon or the comments around it."""
    found: list[list[re.Match[str]]] = [[]]
    for part in _SQL_PART.finditer(sql):
        if part[0] == ";":
            found.append([])
        elif not part["comment"]:
            found[-1].append(part)
    return [(parts[0].start(), parts[-1].end()) for parts in found if parts]


class Setting(NamedTuple):
    key: str  # empty for an item of a list
    value: str
    start: int  # of its key
    span: tuple[int, int]  # of its value, without quotes
    end: int


def settings(config: str) -> Iterator[Setting]:
    """Yields the values that stand on one line. No parser of these formats gives their places."""
    for line in re.finditer(r"[^\r\n]+", config):
        alone = _ALONE.fullmatch(config, *line.span())
        is_one = alone and (alone["key"] or not re.search(r"[:=]\s*$", line[0]))
        for found in [alone] if alone and is_one else _AMONG_OTHERS.finditer(config, *line.span()):
            if found[group := "quoted" if found["quote"] else "bare"]:
                start = found.start("key" if found["key"] else group)
                start -= config[start - 1 : start] in ("'", '"')
                end = found.end(group) + bool(found["quote"])
                end += config[end : end + 1] in (",", "]", "}")
                yield Setting(found["key"] or "", found[group], start, found.span(group), end)


def only_used(config: str, used: Container[str]) -> str:
    """Blanks all else, since a configuration also holds what must not be stored or shown."""
    kept = [each if each in "\r\n" else " " for each in config]
    for each in settings(config):
        if each.value in used and not may_be_secret(each.key):
            kept[each.start : each.end] = config[each.start : each.end]
    return re.sub(r" +(?=[\r\n]|\Z)", "", "".join(kept))


def united(one: str, other: str) -> str:
    """Returns the settings that either has of a configuration. On a line, the fuller one counts."""
    lines = itertools.zip_longest(one.splitlines(True), other.splitlines(True), fillvalue="")
    return "".join(max(pair, key=lambda line: len(line.replace(" ", ""))) for pair in lines)


def spellings(value: object) -> set[str]:
    """Returns what the texts of equal values share, as 0.50 in a file and 0.5 in Python do."""
    try:
        return {str(value), repr(float(str(value)))}
    except ValueError:
        return {str(value)}
