"""What `trace` and `breakpoint` share: choosing records, and printing a page of them."""

import dataclasses
import sys
from typing import TYPE_CHECKING

import click

from ..analyzer.display import printable
from ..analyzer.errors import Refusal
from .console import say
from .options import run_option, store_option, together

if TYPE_CHECKING:
    from ..debugger.api.table import Table
    from ..debugger.api.trace import Trace

browsing_options = together(
    click.option(
        "--where",
        metavar="EXPR",
        help="Choose the records of which this is true. It sees the same names as --test.",
    ),
    click.option(
        "--nth", metavar="N", type=click.IntRange(0), help="Choose the record that is listed as #N."
    ),
    click.option(
        "--page", metavar="N", type=click.IntRange(1), default=1, help="The page to show."
    ),
    click.option(
        "--limit",
        metavar="N",
        type=click.IntRange(0),
        default=20,
        show_default=True,
        help="Rows on a page; 0 for all.",
    ),
    click.option("--csv", is_flag=True, help="Print CSV, in which nothing is cut short."),
    run_option,
    store_option,
)


def choose(records: "Trace", where: str | None, nth: int | None) -> "Trace":
    if where is not None:
        among, records = len(records), records.where(where)
        if not len(records):
            raise Refusal(f"--where {where!r} is true of none of the {among:,} records there.")
    if nth is not None and nth >= len(records):
        raise Refusal(f"--nth {nth}: there are {len(records):,} records, counted from 0.")
    return records if nth is None else records[nth]


def show(result: "Trace | Table", page: int, limit: int, csv: bool) -> None:
    from ..debugger.api.table import Table

    size = limit or len(result) or 1
    if isinstance(result, Table):
        table = dataclasses.replace(result, rows=result.rows[(page - 1) * size : page * size])
    else:
        table = result.page(page - 1, size)
    more = [f"--page {page + 1} shows more."] if page * size < table.total else []
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if csv:
        text = table.csv()
        sys.stdout.write(printable(text.replace("\r\n", "\n")) if sys.stdout.isatty() else text)
        for note in table.notes + more:
            say(note)
    else:
        print(dataclasses.replace(table, notes=table.notes + more))
