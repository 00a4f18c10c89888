"""Reads a repair's unified diff: where it applies, and what it changes."""

import re
from itertools import takewhile
from textwrap import dedent

from .snippets import Marked
from .text import lines_of

_TOKEN = re.compile(r"\w+|.")


def changes(diff: str) -> list[tuple[str, Marked]]:
    """Returns a unified diff's removed and added lines, dedented, each with its sign.

    Where one line replaces another, the part that differs is marked.
    """
    lines = lines_of(diff)
    body = next((at for at, line in enumerate(lines) if line.startswith("@@")), 0)
    changed = [
        line
        for line in lines[body:]
        if line.startswith(("-", "+")) and not line.startswith(("--- a/", "+++ b/"))
    ]
    code = dedent("\n".join(line[1:] for line in changed)).split("\n")
    signs = [line[0] for line in changed]
    marked = _differing(*code) if signs == ["-", "+"] else [Marked(0, text, 0, 0) for text in code]
    return list(zip(signs, marked, strict=False))


def _differing(*texts: str) -> list[Marked]:
    """Marks what lies between the tokens that all the texts start and end with."""
    tokens = [_TOKEN.findall(text) for text in texts]
    head = _shared(tokens)
    tail = _shared([each[len(head) :][::-1] for each in tokens])
    start, after = len("".join(head)), len("".join(tail))
    return [Marked(0, text, start, len(text) - after) for text in texts]


def _shared(lists: list[list[str]]) -> list[str]:
    """Returns what they all start with."""
    return [row[0] for row in takewhile(lambda row: len(set(row)) == 1, zip(*lists, strict=False))]


def changed_place(diff: str) -> str:
    """Returns the file and line of a unified diff's first change."""
    file, number = "", None
    for line in lines_of(diff):
        if number is None and line.startswith("+++ "):
            file = line[4:].split("\t")[0].removeprefix("b/")
        elif line.startswith("@@ -"):
            first = line[4:].split()[0].split(",")[0]
            number = int(first) if first.isdecimal() else None
        elif number is not None:
            if line.startswith(("-", "+")):
                return f"{file}:{number}"
            number += 1
    return file
