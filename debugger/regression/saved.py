"""Has Spark compare a large result with what other versions of the job saved."""

import contextlib
from collections.abc import Iterator

from ...analyzer.oracles.comparison import SAMPLED, Difference, differences, shared_columns
from ...runner.effects.guarding import guarded
from ...runner.effects.sql import quoted
from ...runner.process.confinement import for_replay
from ...runner.store.record import ActionRecord, WriteRecord
from ..dataflow.dataframe.disputes import MOST_KEYS, disputes
from ..dataflow.dataframe.reading import action_frame, replay_session, written_frame
from ..diagnosis.inquiry import Inquiry
from .tables import disputed_rows, of_disputes


class SavedTruth:
    """Only the rows whose keys are in dispute come to the driver."""

    def __init__(
        self, inquiry: Inquiry, action: ActionRecord, name: str, write: WriteRecord
    ) -> None:
        self._run = inquiry.run
        with self._replaying():
            frame = action_frame(self._run, action)
        self._session = replay_session(self._run, action)
        table = written_frame(self._session, write)
        names = shared_columns(table.columns, frame.columns, name, inquiry.report.notes)
        self._table, frame = (each.select(*map(quoted, names)) for each in (table, frame))
        with self._replaying():
            sample = self._table.take(SAMPLED)
            self.expected, first = of_disputes(inquiry, name, self._table, frame, sample)
        self.found = list(differences(self.expected, first.outputs))
        self._keys = first.fetched

    def differences(self, write: WriteRecord) -> set[Difference] | None:
        """Returns those of another version, or None if they are not known."""
        rows = written_frame(self._session, write)
        if not set(self._table.columns) <= set(rows.columns):
            return None
        name, key, tolerance = self.expected.name, self.expected.key, self.expected.tolerance
        rows = rows.select(*map(quoted, self._table.columns))
        with self._replaying():
            found = disputes(self._table, rows, key, tolerance, also=self._keys)
        expected = disputed_rows(name, self._table.columns, key, tolerance, found)
        left = set(differences(expected, found.outputs))
        return left if left or found.keys <= MOST_KEYS else None  # the others may differ

    @contextlib.contextmanager
    def _replaying(self) -> Iterator[None]:
        with self._run.calling(), guarded(for_replay()):
            yield
