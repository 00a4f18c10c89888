"""Records, beside a source, the calls that would give its rows without the files."""

import dataclasses
import os
import shlex
from collections.abc import Sequence
from urllib.parse import unquote

from pyspark.sql.types import StructType

from ....analyzer.errors import Refusal
from ...effects.overlay import original
from ...store.record import RunRecord
from ...store.store import Store
from ..freezing import call_on
from ..terms import Conditions, HandOff, Origin, Recording, Term
from .adopting import Adopter
from .collects import Collects
from .rereading import PartlyRead, rereading
from .writes import Writer, Writers, is_of_spark

MOST_WRITES = 30  # of one source; the trail ends at the files of any before the last so many


class Splicer:
    def __init__(self, recording: Recording, record: RunRecord, store: Store) -> None:
        self._recording, self._record = recording, record
        self._writers, self.adopter = Writers(store, record), Adopter(recording, record)
        self.collects = Collects()

    def splice_rows(self, source: Term, rows: object, schema: StructType) -> HandOff | None:
        """Adds a term for the frame that the driver may have those rows from."""
        if not (found := self.collects.behind(rows, schema)):
            return None
        collect, columns = found
        own = self._add(source, "selectExpr", [collect.term], *columns)
        return HandOff("", (own,), {collect.term: collect.conditions}, ())

    def splice(self, source: Term, origin: Origin) -> tuple[HandOff | None, str]:
        """Adds terms for what made the files. Also returns why the trail ends at any of them."""
        writers, unknown = self._writers.of(origin.files)
        why = self._why_unknown(origin, unknown)
        if len(writers) > MOST_WRITES:
            why = f"only its last {MOST_WRITES} writes are followed."
        made: list[tuple[Writer, int, Conditions]] = []
        for writer in writers[-MOST_WRITES:]:
            try:
                rereading(writer.write, writer.files, origin)
                made.append((writer, *self._written(writer)))
            except PartlyRead:
                why = f"only some of the files that {_named(writer.record)} wrote are there."
            except Refusal as refusal:
                why = f"{_named(writer.record)} wrote it, but {refusal}. {_again(writer.record)}"
        followed = {file.path for writer, _, _ in made for file in writer.files}
        rest = {uri: e for uri, e in origin.files.items() if original(e.url) not in followed}
        if not made or (rest and not origin.reader):
            return None, why
        first = len(self._recording.terms)
        parts = [self._reread(source, origin, writer, term) for writer, term, _ in made]
        if rest:
            parts.append(self._rest(source, dataclasses.replace(origin, files=rest), why))
        while len(parts) > 1:
            parts = [*parts[2:], self._add(source, "union", parts[:2])]
        own = tuple(range(first, len(self._recording.terms)))
        runs = tuple(dict.fromkeys(writer.record.id for writer, _, _ in made))
        place = os.path.relpath(made[-1][0].write.folder, self._record.directory)
        return HandOff(place, own, {term: each for _, term, each in made}, runs), ""

    def _written(self, writer: Writer) -> tuple[int, Conditions]:
        stage, recording = writer.write.stage, self._recording
        if writer.folder:
            return self.adopter.written_by(writer.folder, stage)
        return recording.term_of(self._record.stages[stage].root), recording.actions[stage]

    def _reread(self, source: Term, origin: Origin, writer: Writer, term: int) -> int:
        condition, columns = rereading(writer.write, writer.files, origin)
        if condition:
            term = self._add(source, "filter", [term], condition)
        return self._add(source, "selectExpr", [term], *columns)

    def _rest(self, source: Term, origin: Origin, why: str) -> int:
        """Adds a source of only those files."""
        assert origin.reader
        recording, (form, options, roots, _) = self._recording, origin.reader
        base = {"basepath": roots[0]} if len(roots) == 1 else {}
        reader = type(origin.reader)(form, base | options, list(map(unquote, origin.files)))
        term = self._add(source, "read", [])
        recording.origins[term] = dataclasses.replace(origin, reader=reader, alias="")
        recording.trail_ends |= {term: why} if why else {}
        return term

    def _add(self, source: Term, method: str, frames: Sequence[int], *texts: str) -> int:
        terms = self._recording.terms
        terms.append(call_on(source, len(terms), method, frames, *texts))
        return terms[-1].id

    def _why_unknown(self, origin: Origin, unknown: list[str]) -> str:
        """A file that Spark did not name is taken to be raw input, of which nothing is said."""
        if not (file := next(filter(is_of_spark, map(origin.files.__getitem__, unknown)), None)):
            return ""
        if not (record := self._writers.last_into(file)):
            return (
                "no stored run wrote it. Run the job that writes it with `bigdebug run`, and then "
                "this one again."
            )
        paths = (each.path for write in record.writes for each in write.files)
        if original(file.url) in paths:
            return f"it has changed since {_named(record)} wrote it. {_again(record)}"
        return f"it has files that no stored run wrote. {_again(record)}"


def _named(record: RunRecord) -> str:
    return f"run {record.id}"


def _again(record: RunRecord) -> str:
    return f"Run `bigdebug run {shlex.join(record.command)}`, and then this job again."
