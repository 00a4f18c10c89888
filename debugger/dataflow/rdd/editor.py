"""Edits of a job of RDDs. One inside a task's function is tried by swapping that function."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence

from ....analyzer.search.records import Records
from ....analyzer.steps import Call
from ....rewriter.edits.edit import Edit
from ....rewriter.program import Program
from ....rewriter.sites import Site
from ....runner.store.record import RunRecord
from ..driver import DriverCode
from ..interactive import Interactive
from ..protocol import Editor, Lineage, Trial
from .conditions import conditions

FILTERS = 3  # tried for each source
USUAL = 400  # records that a filter is to keep
_FILTERED = ("textFile", "parallelize")


class RddEditor(Editor):
    def __init__(
        self, program: Program, dataflow: Interactive, record: RunRecord, stage: int
    ) -> None:
        self._program, self._dataflow, self._record, self._stage = program, dataflow, record, stage

    @functools.cached_property
    def driver(self) -> DriverCode:
        record = self._record
        calls = [each.call for each in record.steps] + [each.call for each in record.actions]
        own = (each.call for each in reversed(record.actions) if each.stage == self._stage)
        return DriverCode(self._program, calls, next(own, None))

    @property
    def calls(self) -> list[Call]:
        calls = (self._record.steps[step].call for step in sorted(self._dataflow.steps))
        return list({(each.file, each.line, each.column): each for each in calls}.values())

    def edits(self, site: Site, suggested: Sequence[object], tried: Records) -> Iterator[Edit]:
        return self.driver.fitting(site, self._program.edits(site, suggested))

    def filters(self, bad: Records, tried: Records) -> Iterator[tuple[Edit, float, Records]]:
        for step in bad.steps:
            call = self._record.steps[step].call
            if call.method not in _FILTERED:
                continue
            first = self._dataflow.inputs().at(step).slice(0, 1)
            values = self._dataflow.values(tried.at(step) | bad.at(step) | first)
            others = (tried.at(step) - bad - first).sample(USUAL)
            odd, usual = ([values[ref] for ref in refs] for refs in (bad.at(step), others))
            has_json = bool(re.search("^import json\\b", self._record.sources[call.file], re.M))
            found = conditions(odd, usual, values[first[0]], has_json)
            for condition in itertools.islice(found, FILTERS):
                if edit := self._program.filter_edit(call, condition.text, before=False):
                    dropped = (ref for ref, value in values.items() if not condition.keeps(value))
                    yield edit, condition.size, Records.of(*dropped)

    def can_try(self, edits: tuple[Edit, ...]) -> bool:
        return all(each.swappable for each in edits)

    def edited(self, edits: tuple[Edit, ...]) -> Callable[[Records, Lineage | None], Trial]:
        variant = self._program.edited(*edits)

        def trial(records: Records, hold: Lineage | None) -> Trial:
            with variant:
                return self._dataflow.trial(records, variant, hold)

        return trial
