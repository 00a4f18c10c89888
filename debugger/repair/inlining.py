"""Some inputs of a DataFrame job, as the lines or the rows that a test can hold in its text."""

import contextlib
import datetime
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from ...analyzer.search.records import Records
from ...analyzer.secrets.names import may_be_secret
from ...runner.dataframe.lines import FORMATS, Layout
from ...runner.dataframe.terms import Origin, Term
from ...runner.effects.paths import as_given
from ...runner.inline import TABLE, Lines, Rows, table_key
from ...runner.stored import StoredRun
from ...runner.urls import absolute, without_file_scheme
from ..dataflow.protocol import Dataflow
from ..dataflow.recorded import recording_of

MOST_ROWS = 200

_PLAIN = (
    bool,
    int,
    float,
    str,
    bytes,
    Decimal,
    datetime.date,
    datetime.datetime,
    datetime.timedelta,
)


class Inlined(NamedTuple):
    held: Lines | Rows
    fields: list[Any]  # of its schema, in Spark's JSON


class _NoLiteral(Exception):
    """A type or a value cannot be written in Python, as a vector of Spark's cannot."""


def inline_forms(
    run: StoredRun, dataflow: Dataflow, inputs: Records
) -> Iterator[dict[str, Inlined]]:
    """Yields the inputs by the path or the table of each source. Other sources stay whole.

    Lines come first: they go through the job's reader, and so also test a fix of that. Rows keep
    the types that Spark inferred from the whole input.
    """
    rows = inputs.at(*(step for step, reading in dataflow.readings.items() if reading.parses))
    if len(rows) <= MOST_ROWS:
        yield (first := _inlined(run, dataflow, rows, as_lines=True))
        if any(isinstance(each.held, Lines) for each in first.values()):
            yield _inlined(run, dataflow, rows, as_lines=False)


def _inlined(
    run: StoredRun, dataflow: Dataflow, inputs: Records, as_lines: bool
) -> dict[str, Inlined]:
    recording, found = recording_of(run), {}
    sources: dict[str, dict[int, Origin]] = defaultdict(dict)
    for step in (step for step, reading in dataflow.readings.items() if reading.parses):
        term = recording.terms[recording.term_of(step)]
        is_own = term.id not in recording.adopted  # a test runs no earlier job
        if is_own and (name := _name(term, run.record.directory)):
            sources[name][step] = recording.origins[term.id]
    for name, origins in sources.items():
        origin, own = next(iter(origins.values())), inputs.at(*origins)
        fields = json.loads(origin.schema)["fields"]
        with contextlib.suppress(_NoLiteral):
            schema, is_file = ddl(fields), not name.startswith(TABLE)
            if as_lines and is_file and (lines := _lines(dataflow, own, origin)):
                found[name] = Inlined(lines, fields)
            elif len({each.schema for each in origins.values()}) == 1:
                found[name] = Inlined(Rows(schema, *_rows(dataflow, own, fields)), fields)
    return found


def _name(term: Term, directory: str) -> str | None:
    """Returns the name of its stand-in, if the call names a path or a table."""
    from ...runner.dataframe.rebuild import arguments_of  # these import PySpark
    from ...runner.dataframe.table_names import qualified
    from ...runner.inline_readers import FROM_PATHS, first_path

    arguments, keywords = arguments_of(term)
    is_in_sql = not term.span  # where a test's view can stand in for an unqualified table alone
    if term.method == "table":
        table = [*arguments, *keywords.values()][1] if arguments else None
        return table_key(table) if table and not (is_in_sql and qualified(table)) else None
    path = term.method in FROM_PATHS and not is_in_sql and first_path(arguments[1:], keywords)
    return absolute(as_given(without_file_scheme(path)), directory) if path else None


def _lines(dataflow: Dataflow, inputs: Records, origin: Origin) -> Lines | None:
    """Returns None where the lines lack a column, or could not be shown with a secret hidden."""
    files = list(origin.files.values())
    if not (files and origin.reader and origin.reader.format in FORMATS):
        return None
    names = re.findall(r'"name": ?"(.*?)"', origin.schema)  # at any depth
    if any(may_be_secret(name) or f"/{name}=" in files[0].url for name in names):
        return None
    texts = {(each.source, each.line): each.text for each in dataflow.describe(inputs).values()}
    if not {source for source, _ in texts} <= {file.name for file in files}:
        return None  # its rows were not matched with lines
    layout, header = Layout(*origin.reader[:2]), []
    if layout.format == "csv" and layout.flag("header"):
        headless = Layout("csv", {**layout.options, "header": "false"})
        largest = max(files, key=lambda file: file.size)
        header = [each.text for each in headless.find(largest, [0]).values()]
    return Lines(*header, *(text for _, text in sorted(texts.items())))


def _rows(dataflow: Dataflow, inputs: Records, fields: list[Any]) -> list[Any]:
    """A row that the job reads in two places is given once."""
    readable = inputs & dataflow.inputs()
    values, places = dataflow.values(readable), dataflow.describe(readable)
    rows = {(places[ref].source, places[ref].line): row for ref, row in values.items()}
    return [_plain(row, {"type": "struct", "fields": fields}) for row in rows.values()]


def _plain(value: Any, kind: Any) -> Any:
    """Returns the value in Python's own types. `kind` is its type in Spark's JSON."""
    match kind:
        case _ if value is None:
            return None
        case {"type": "struct", "fields": fields}:
            return tuple(_plain(e, field["type"]) for e, field in zip(value, fields, strict=True))
        case {"type": "array", "elementType": element}:
            return [_plain(each, element) for each in value]
        case {"type": "map", "keyType": keys, "valueType": values}:
            return {_plain(key, keys): _plain(each, values) for key, each in value.items()}
        case "timestamp" if isinstance(value, datetime.datetime):
            return value.astimezone(datetime.UTC)  # the test may run in another zone
        case "binary":
            return bytes(value)
    if type(value) not in _PLAIN:
        raise _NoLiteral
    return value


def ddl(fields: list[Any], separator: str = " ") -> str:
    return ", ".join(f"{_quoted(each['name'])}{separator}{_type(each['type'])}" for each in fields)


def _type(kind: Any) -> str:
    match kind:
        case str():
            return kind
        case {"type": "struct", "fields": fields}:
            return f"struct<{ddl(fields, ': ')}>"
        case {"type": "array", "elementType": element}:
            return f"array<{_type(element)}>"
        case {"type": "map", "keyType": keys, "valueType": values}:
            return f"map<{_type(keys)}, {_type(values)}>"
    raise _NoLiteral


def _quoted(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else f"`{name.replace('`', '``')}`"
