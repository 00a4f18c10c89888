"""Delta debugging: shrinks a failing set until it needs every one of its records."""

from collections.abc import Callable, Iterable, Iterator

from .budget import Budget
from .records import Records

GROWTH = 2
LONGEST_RUN = 1 << 16  # keeps a trial's memory small
MANY = 1000  # records; a failure that needs more is not worth the trials that minimising takes


class Search:
    """Holds the smallest set seen to fail, so a search that is cut short still has a result."""

    def __init__(
        self,
        test: Callable[[Records], bool],
        budget: Budget,
        memoise: bool = True,
        foresee: Callable[[Iterable[Records]], None] = lambda sets: None,
    ) -> None:
        """`foresee` is told of the candidates of each pass, in case it can try them together."""
        self.best: Records | None = None
        self.minimal = False  # removing any one record of `best` was seen to end the failure
        self.narrowing: list[int] = []
        self._test = test
        self._budget = budget
        self._foresee = foresee
        self._verdicts: dict[Records, bool] | None = {} if memoise else None

    def fails(self, records: Records) -> bool:
        """Tests a candidate, and keeps it if it is the smallest failure yet."""
        if not records:
            return False
        if self._verdicts is not None and records in self._verdicts:
            return self._verdicts[records]
        self._budget.check()
        verdict = self._test(records)
        if self._verdicts is not None:
            self._verdicts[records] = verdict
        if verdict and (self.best is None or len(records) < len(self.best)):
            self.best, self.minimal = records, False
            self.narrowing.append(len(records))
        return verdict

    def minimise(self) -> None:
        """Removes ever smaller runs of records from `best`, which must have been found.

        A test need not be monotone: one removal can make an earlier one possible, so single
        records are tried until a whole pass removes none.
        """
        assert self.best is not None
        size = len(self.best)
        while size > 1:
            size = (min(size, len(self.best)) + 1) // 2
            removed = self._remove_runs(size)
            if len(self.best) > max(MANY, 16 * size) and removed < len(self.best) // 10:
                return
        while self._remove_runs(1):
            pass
        self.minimal = True

    def _remove_runs(self, size: int) -> int:
        assert self.best is not None
        before, best = len(self.best), None
        # From the end, so that the earliest records remain.
        for start in reversed(range(0, before, size)):
            if best is not self.best:  # a removal changes every later candidate
                self._foresee(_without_runs(best := self.best, start, size))
            self.fails(self.best - self.best.slice(start, start + size))
        return before - len(self.best)


def _without_runs(records: Records, last: int, size: int) -> Iterator[Records]:
    return (records - records.slice(at, at + size) for at in range(last, -1, -size))


def gallop(records: Records, first: int) -> Iterator[Records]:
    """Yields disjoint runs of growing length that cover the records."""
    start, size = 0, first
    while start < len(records):
        # A short remainder joins the last run: few records alone can fail by chance.
        stop = start + size if start + size + first <= len(records) else len(records)
        yield records.slice(start, stop)
        start, size = stop, min(size * GROWTH, LONGEST_RUN)
