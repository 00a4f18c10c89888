"""Rows of users' values as a text table, an HTML table or CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from numbers import Number
from typing import Literal

from tabulate import tabulate

from ..analyzer.display import show
from ..analyzer.secrets.masker import masker
from .text import brief, encodable

_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20]")


def render_rows(
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    format: Literal["table", "html", "csv"] = "table",
) -> str:
    """Renders strings as they are and other values by `repr`. Only CSV keeps long strings."""
    if format == "csv":
        out = io.StringIO()
        csv.writer(out).writerows([_csv_cell(cell) for cell in row] for row in [headers, *rows])
        return out.getvalue()
    cells = [[_cell(cell) for cell in row] for row in rows]
    style = "html" if format == "html" else "simple"
    names = [_cell(header) for header in headers]
    return f"{tabulate(cells, names, tablefmt=style, disable_numparse=bool(cells))}\n"


def _text(value: object) -> str:
    return value if isinstance(value, str) else show(value)


def _cell(value: object) -> str:
    padded = isinstance(value, str) and value != value.strip()  # a table would hide the spaces
    return brief(show(value) if padded else _text(value)).replace("\t", "\\t")


def _csv_cell(value: object) -> str:
    """Returns a cell for CSV. A leading apostrophe keeps a spreadsheet from running a formula."""
    if isinstance(value, Number):
        return str(value)
    text = encodable(masker.mask(_text(value)))
    return f"'{text}" if _FORMULA.match(text) else text
