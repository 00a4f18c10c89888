"""Results, shown as a table in a terminal and in a notebook."""

import html
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ...reports.rows import render_rows
from ...reports.text import visible

PAGE = 20


@dataclass(frozen=True, repr=False)
class Table:
    headers: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    total: int  # of which `rows` may be a page
    title: str = ""
    notes: list[str] = field(default_factory=list)

    def values(self) -> list[Any]:
        """The last column: the records, or the text of input lines."""
        return [row[-1] for row in self.rows]

    def csv(self) -> str:
        return render_rows(self.headers, self.rows, "csv")

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return iter(self.rows)

    def __str__(self) -> str:
        """Every row."""
        return self._text(len(self.rows))

    def __repr__(self) -> str:
        return self._text(PAGE)

    def _repr_html_(self) -> str:
        def paragraphs(*texts: str) -> str:
            return "".join(f"<p>{html.escape(visible(text))}</p>" for text in texts if text)

        table = render_rows(self.headers, self.rows[:PAGE], "html")
        return paragraphs(self.title) + table + paragraphs(*self._footer(PAGE))

    def _text(self, most: int) -> str:
        table = render_rows(self.headers, self.rows[:most]).rstrip() if self.rows else ""
        parts = [visible(self.title), table, *map(visible, self._footer(most))]
        return "\n".join(filter(None, parts))

    def _footer(self, most: int) -> list[str]:
        shown = min(most, len(self.rows))
        return [f"{shown:,} of {self.total:,} shown" if shown < self.total else "", *self.notes]


def table_of(
    headers: tuple[str, ...], rows: Iterable[tuple[Any, ...]], title: str, notes: Iterable[str] = ()
) -> Table:
    """Returns a table that holds all its rows."""
    return Table(headers, every := list(rows), len(every), title, list(notes))


class ShownAsTable:
    """A base for objects that a terminal and a notebook show as a table."""

    def _table(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        return str(self._table())

    def _repr_html_(self) -> str:
        return self._table()._repr_html_()
