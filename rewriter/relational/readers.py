"""An option of a reader, where the lines that it read call for one."""

import ast
import contextlib
import json
import re
from collections.abc import Iterator, Sequence

from ...analyzer.findings import Input
from ...analyzer.logical.nodes import Scan
from ..edits.edit import Change, Edit
from ..source import Unrewritable
from .locating import Locator
from .pyspark import with_keywords

_SEPARATORS = ";\t|"
_DOUBLED_QUOTE = re.compile(r'[^,;\t|"]""|""[^,;\t|"]')  # as opposed to an empty field


def reader_edits(locator: Locator, scan: Scan, lines: Sequence[Input]) -> Iterator[Edit]:
    place = locator.place(scan.invocation) if scan.invocation else None
    if not (place and lines and isinstance(place.node, ast.Call)):
        return
    for size, options in _options(scan.call.method, lines):
        with contextlib.suppress(Unrewritable):
            if splices := with_keywords(place.module, place.node, options):
                yield Change("reader", size, tuple(splices)).at(place.module, place.step(), False)


def _options(method: str, lines: Sequence[Input]) -> Iterator[tuple[float, dict[str, object]]]:
    texts = [each.text for each in lines]
    if method == "load":
        method = "json" if lines[0].source.endswith((".json", ".jsonl")) else "csv"
    if method == "json" and not all(map(_is_json, texts)):
        yield 1, {"multiLine": True}
    if method != "csv":
        return
    escape: dict[str, object] = {"escape": '"'} if any(map(_DOUBLED_QUOTE.search, texts)) else {}
    if any(text.count('"') % 2 for text in texts):
        yield 1, {"multiLine": True, **escape}
    elif escape:
        yield 1.2, escape
    for separator in _SEPARATORS:
        if all(text.count(separator) > text.count(",") for text in texts):
            yield 1, {"sep": separator}
    if any(each.line == 1 for each in lines):
        yield 1.2, {"header": True}


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
