"""Works out what a test's failure says about the frames of the project's own Spark session."""

import traceback
from collections import Counter, deque
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ...analyzer.errors import Refusal, our_error
from ...runner.dataframe.classes import is_a
from ..session.recording import recorder
from .section import BUDGET, section

if TYPE_CHECKING:
    from ...runner.session.frames import Collected

LOOKED_AT = 5  # of the last collects, for the one that a comparison is about

# The libraries' assertions, each with the names of its two sides and of its relative tolerance.
_ASSERTIONS = {
    "assertDataFrameEqual": ("actual", "expected", "rtol"),
    "assert_df_equality": ("df1", "df2", ""),
    "assert_approx_df_equality": ("df1", "df2", ""),
    "assert_frame_equal": ("left", "right", "rtol"),
}
_SAME_ROWS = (
    "The frame has the expected rows. They differ in their order, or in the names, the types or "
    "the nullability of their columns."
)
_UNSEEN = "No diagnosis: computed again, the frame does not show the failure."


class _Comparison(NamedTuple):
    frame: Any
    wanted: list[Any]
    names: list[str]  # of the wanted rows' columns, if they have any
    tolerance: float


class FrameTest:
    """One test. Nothing but the recording is done unless it fails."""

    def __init__(self) -> None:
        self.compared: tuple[object, object] | None = None  # the sides of the last `==` that failed
        self._collected: deque[Collected] = deque(maxlen=LOOKED_AT)

    def listen(self) -> None:
        recorder().on_collect = self._collected.append

    def close(self) -> None:
        recorder().on_collect = lambda _: None

    def explain(self, error: BaseException) -> str:
        """Returns "" if the failure is of no frame. It never raises, so the test is reported."""
        self.close()
        try:
            return self._explain(error)
        except Refusal as refusal:
            return f"No diagnosis: {refusal}"
        except Exception as ours:
            return our_error(ours, "the diagnosis")

    def _explain(self, error: BaseException) -> str:
        from ...analyzer.oracles.expected import Expected
        from ...analyzer.oracles.oracles import Oracles
        from ...analyzer.oracles.tables import rows_of
        from ..options import Options
        from ..session.frames import diagnose
        from ..session.questions import crash_behind, explain_crash
        from .expectations import LARGEST, NAME, approximated

        options = Options(budget=BUDGET, rerun=False)
        if crash_behind(error):
            report = explain_crash(error, options)
            return section(report) if report.findings else _UNSEEN
        if not (comparison := next(self._comparisons(error), None)):
            return ""
        frame, wanted, names, tolerance = comparison
        collected = self._rows_of(frame)
        rows = (_as_table(collected) or [[]])[0]
        if max(len(rows), len(wanted)) > LARGEST:
            return f"No diagnosis: a side of the comparison has over {LARGEST:,} rows."
        if any(len(each) != len(frame.columns) for each in wanted):
            return ""  # which the library's own message says
        if sorted(names) == sorted(frame.columns) and len(set(names)) == len(names):
            wanted = [[row[names.index(each)] for each in frame.columns] for row in wanted]
        wanted, least = approximated(wanted)
        truth = Expected(NAME, rows_of(NAME, wanted), max(tolerance, least))
        if Counter(map(truth.find, rows)) == Counter(map(truth.find, wanted)):
            return _SAME_ROWS
        report = diagnose(
            frame,
            Oracles((truth,)),
            options,
            rows=collected if isinstance(collected, list) else None,
        )
        return section(report) if report.findings else _UNSEEN

    def _comparisons(self, error: BaseException) -> Iterator[_Comparison]:
        for one, other, tolerance in self._sides(error):
            frames = [self._frame_of(each) for each in (one, other)]
            made = [recorder().length_of(each) if each is not None else 0 for each in frames]
            frame, expected = (frames[0], other) if made[0] >= made[1] else (frames[1], one)
            expected = self._rows_of(expected) if is_a(expected, "DataFrame") else expected
            # Where the schemas differ, a library collects neither side, and its message says all.
            if self._rows_of(frame) is not None and (table := _as_table(expected)):
                yield _Comparison(frame, *table, tolerance)

    def _sides(self, error: BaseException) -> Iterator[tuple[Any, Any, float]]:
        for frame, _ in traceback.walk_tb(error.__traceback__):
            one, other, tolerance = _ASSERTIONS.get(frame.f_code.co_name, ("", "", ""))
            if {one, other} <= (given := frame.f_locals).keys():
                relative = given.get(tolerance)
                yield given[one], given[other], relative if isinstance(relative, float) else 0.0
        if self.compared and isinstance(error, AssertionError) and "==" in str(error):
            yield *self.compared, 0.0

    def _rows_of(self, frame: Any) -> Any:
        """Returns what the test collected. To compute it again would repeat its udfs' effects."""
        return next((each.rows for each in reversed(self._collected) if each.frame is frame), None)

    def _frame_of(self, side: Any) -> Any:
        """Returns the frame that it is, or whose collected rows it holds in any order."""
        if is_a(side, "DataFrame"):
            return side
        if not (table := _as_table(side)):
            return None
        for frame, rows in reversed(self._collected):
            own = _as_table(rows)
            if own and sorted(map(repr, own[0])) == sorted(map(repr, table[0])):
                return frame
        return None


def _as_table(side: Any) -> tuple[list[Any], list[str]] | None:
    """Returns its rows as tuples, and the names of its columns, if it is a table."""
    if hasattr(side, "itertuples"):  # of pandas
        plain = side.astype(object).where(side.notna(), None)
        return list(plain.itertuples(index=False, name=None)), list(map(str, side.columns))
    if not isinstance(side, list | set | frozenset):
        return None
    rows = list(side)
    if rows and all(isinstance(each, dict) and each.keys() == rows[0].keys() for each in rows):
        return [tuple(map(each.get, rows[0])) for each in rows], list(rows[0])
    if not all(isinstance(each, tuple | list) for each in rows):
        return None
    return list(map(tuple, rows)), list(getattr(rows[0], "__fields__", ())) if rows else []
