"""Finds the rows that raise: udfs are called here, and Spark's functions made to give null."""

from collections import defaultdict
from collections.abc import Iterator

from .....analyzer.evidence.tables import UNKNOWN, Row, value_of
from .....analyzer.logical.expressions import CaseWhen, FunctionCall, UdfCall
from .....analyzer.search.records import Records
from .....runner.dataframe.errors import SparkError
from .....runner.dataframe.run import Build
from .....runner.dataframe.udfs import Raised
from ..crashes import CAUSES, CrashSearch, Failing, compute
from ..rows import MOST_ROWS
from .flow import LinkedDataflow
from .lineage import Links
from .udfs import LinkedUdf

PART = "Only the rows that crash among {:,} of the {:,} inputs are counted."


class LinkedCrashSearch(CrashSearch[LinkedDataflow]):
    def _failing(self) -> Iterator[Failing[LinkedDataflow]]:
        inputs = self._narrowed()
        if len(inputs) <= MOST_ROWS and (last := self._until_complaint(inputs)):
            if inputs != self._job.inputs():
                self._notes.append(PART.format(len(inputs), len(self._job.inputs())))
            yield from self._confirmed(last, inputs)

    def _has_udf_in_branch(self, last: LinkedDataflow) -> bool:
        nodes = (each for each in last.plan.walk() if each.step == last.step)
        parts = (each for node in nodes for root in node.expressions for each in root.walk())
        results = (b.operands[-1] for e in parts if isinstance(e, CaseWhen) for b in e.operands)
        return any(isinstance(each, UdfCall) for result in results for each in result.walk())

    def _narrowed(self) -> Records:
        """Halves a large input on the server, for as long as one half crashes."""
        inputs = everything = self._job.inputs()
        while len(inputs) > MOST_ROWS:
            self._budget.check()
            largest = max(map(inputs.at, inputs.steps), key=len)
            first = largest.slice(0, len(largest) // 2)
            halves = (inputs - each for each in (largest - first, first))
            if not (half := next((e for e in halves if self._crashes(everything - e)), None)):
                break
            inputs = half
        return inputs

    def _crashes(self, without: Records) -> bool:
        try:
            compute(Build(self._job.run, without=without).rebuilder[self._job.term])
        except SparkError:
            return True
        return False

    def _until_complaint(self, inputs: Records) -> LinkedDataflow | None:
        """An earlier frame may raise another error, in a column that the job never computes."""
        for job in self._beginnings():
            self._budget.check()
            if any(e.error == self._complaint.error for e in job.trial(inputs).crashes):
                return job
        return None

    def _confirmed(
        self, last: LinkedDataflow, inputs: Records
    ) -> Iterator[Failing[LinkedDataflow]]:
        for links, rows in self._suspects(last, inputs):
            self._budget.check()
            trial = last.trial(links.origins(rows[:1])[0])
            if rows and trial.crashes:
                own = links.origins(rows)[0]
                self._set_aside |= max(map(own.at, own.steps), key=self._size)
                others = links.origins(set(rows[0].table.rows) - set(rows))[0]
                named, complaint = last.name(links, rows, Records()), trial.complaint
                crash = trial.crashes[0]
                yield Failing(last, named, crash, complaint or self._complaint, others.__contains__)
                if not crash.frames:  # the nulls of later expressions follow from these
                    return

    def _size(self, some: Records) -> int:
        return len(self._job.inputs().at(*some.steps))

    def _suspects(self, last: LinkedDataflow, inputs: Records) -> Iterator[tuple[Links, list[Row]]]:
        """Yields the rows that may raise for one cause."""
        trial = last.trials.alone(inputs)
        for call, number in trial.udf_calls() if self._complaint.frames else ():
            assert isinstance(call, LinkedUdf)
            causes: dict[str, list[int]] = defaultdict(list)
            for at, each in enumerate(call.results(number)):
                if isinstance(each, Raised):
                    causes[each.as_text(list(last.run.record.sources)).partition("\t")[0]] += [at]
            yield from ((call.links, call.linked(e)) for e in list(causes.values())[:CAUSES])
        if self._complaint.frames:
            return
        links = trial.links(last.plan, self._budget)
        for node in (each for each in links.tables if each.step == last.step):
            for part in (each for root in node.expressions for each in root.walk()):
                tables = (
                    links.tables[each] for each in (*node.inputs, node) if each in links.tables
                )
                rows = [row for table in tables for row in table.rows if _gave_null(row, part)]
                if rows:
                    yield links, rows


def _gave_null(row: Row, call: object) -> bool:
    if not isinstance(call, FunctionCall) or row.values.get(call, UNKNOWN) is not None:
        return False
    return all(value_of(row, each) is not None for each in call.operands)
