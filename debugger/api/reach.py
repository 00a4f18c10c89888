"""The rows of every table that an input line went into, across the stored runs."""

from collections.abc import Iterator
from typing import Any

from ...analyzer.errors import Refusal
from ...analyzer.search.records import Records
from ...analyzer.steps import Split
from ...reports.text import counted
from ...runner.process.lock import PROCESS
from ...runner.store.record import ActionRecord, RunRecord
from ...runner.store.store import Store
from ..dataflow.recorded import recording_of
from ..diagnosis.actions import judged_action
from .opened import Opened
from .table import Table, table_of
from .trace import Trace


def reached(opened: Opened, file: Split, line: int) -> Table:
    """Looks in this run, and in the latest run of each job that it read from or that reads on."""
    rows: list[tuple[str, Any]] = []
    notes = []
    for each in _related(opened):
        try:
            rows += _rows(each, file, line)
        except Refusal as refusal:
            notes.append(f"Run {each.record.id} was not searched. {refusal}")
        finally:
            each.close()
    title = f"{counted(len(rows), 'row')} in {counted(len(dict(rows)), 'table')}"
    return table_of(("table", "row"), rows, f"{file.name}:{line} reached {title}", notes)


def has_several_tables(opened: Opened) -> bool:
    return sum(len(_tables(each.record)) for each in _related(opened)) > 1


def _related(opened: Opened) -> list[Opened]:
    own = {opened.record.id, *(each.id for each in opened.record.earlier)}
    with PROCESS:
        folders = Store.holding(opened.folder).runs() if opened.record.engine == "spark" else []
        chained = (e for e in folders if own & {e.id, *(run.id for run in e.record.earlier)})
        latest = {(e.record.directory, *e.record.command): e for e in chained}
    latest[opened.record.directory, *opened.record.command] = opened.folder
    return [
        opened if each is opened.folder else Opened(each, opened.workers)
        for each in sorted(latest.values(), key=lambda each: each.record.started)
    ]


def _tables(record: RunRecord) -> list[tuple[str, ActionRecord]]:
    """Returns each write with its folder, and the action that `debug` would judge."""
    folders = {
        each.stage: each.folder.removeprefix(f"{record.directory}/") for each in record.writes
    }
    if last := judged_action(record, None):
        folders.setdefault(last.stage, f"{last.call.method} at line {last.call.line}")
    return [(folders[each.stage], each) for each in record.actions if each.stage in folders]


def _rows(opened: Opened, file: Split, line: int) -> Iterator[tuple[str, Any]]:
    origins = recording_of(opened.run).origins.values()
    if all(each.url != file.url for origin in origins for each in origin.files.values()):
        return
    for name, action in _tables(opened.record):
        with opened.asking(action.stage) as dataflow:
            own = ((step, e) for step, read in dataflow.readings.items() for e in read.files)
            found = (dataflow.line(step, each, line) for step, each in own if each.url == file.url)
            records = Records().union(*found)
        if records:
            yield from ((name, row) for row in Trace(opened, action.stage, records).outputs())
