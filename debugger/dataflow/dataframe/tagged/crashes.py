"""Finds the rows that raise, by queries that go on past an error."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator

from .....analyzer.search.records import Records
from .....runner.dataframe.catalyst.calls import has_udf_in_branch
from .....runner.dataframe.catalyst.raising import RaiseTest, raise_tests
from .....runner.dataframe.catalyst.replay import Replay
from .....runner.dataframe.errors import SparkError, query_error_of
from .....runner.dataframe.run import Build
from .....runner.dataframe.terms import QueryError
from ..crashes import CAUSES, COUNTED, CrashSearch, Failing, compute
from .flow import Found, TaggedDataflow

ROUNDS = 4  # expressions that are looked for, each without the rows that crashed before


class TaggedCrashSearch(CrashSearch[TaggedDataflow]):
    def _failing(self) -> Iterator[Failing[TaggedDataflow]]:
        build, complaint = self._job.run.whole, self._complaint
        for _ in range(ROUNDS):
            yield from (groups := self._first_groups(build, complaint))
            for group in groups:
                inputs, sources = group.last.trace(group.rows).inputs, group.last.inputs()
                largest = max(inputs.steps, key=lambda s: len(sources.at(s)), default=0)
                self._set_aside |= inputs.at(largest)
            if not groups or sum(len(each.rows) for each in groups) >= COUNTED:
                return
            self._budget.check()
            build = Build(self._job.run, without=self._set_aside)
            if not (later := self._complaint_of(build)):
                return
            complaint = later

    def _complaint_of(self, build: Build) -> QueryError | None:
        """Only if another expression could raise is the job worth another run."""
        if len(list(raise_tests(build.replay(self._job.term), build.udfs))) < 2:
            return None
        try:
            compute(build.rebuilder[self._job.term])
        except SparkError as error:
            return query_error_of(error)
        return None

    def _first_groups(self, build: Build, complaint: QueryError) -> list[Failing[TaggedDataflow]]:
        replay = build.replay(self._job.term)
        for test in raise_tests(replay, build.udfs):
            if test.is_udf == bool(complaint.frames):
                self._budget.check()
                with contextlib.suppress(*SparkError):  # a row that the job filters out raised
                    if groups := list(self._confirmed(replay, test, complaint)):
                        return groups
        return []

    def _confirmed(
        self, replay: Replay, test: RaiseTest, complaint: QueryError
    ) -> Iterator[Failing[TaggedDataflow]]:
        """Spark may never compute an expression for a row that it can filter out first."""
        rows = test.failing(COUNTED)
        rows = rows[rows.tags[:, 0].argsort(kind="stable")] if rows.owners else rows
        causes: dict[str, list[int]] = defaultdict(list)
        for position, (error,) in enumerate(rows.listed()):
            causes[error.partition("\t")[0]].append(position)
        for positions in list(causes.values())[:CAUSES]:
            found = Found(replay, rows[positions])
            inputs = self._job.trace(self._job.name(found).slice(0, 1)).inputs
            if not (last := self._until_crash(inputs)):
                continue
            trial = last.trial(inputs)
            is_known = trial.crashes[0].error == complaint.error
            if is_known or self._crashes_the_job(inputs):
                own = trial.complaint or (complaint if is_known else self._complaint)
                yield Failing(last, last.name(found), trial.crashes[0], own, test.passes)

    def _crashes_the_job(self, inputs: Records) -> bool:
        others = self._job.inputs() - self._job.inputs().at(*inputs.steps)
        return bool(self._job.trial(inputs | others.slice(0, COUNTED)).crashes)

    def _has_udf_in_branch(self, last: TaggedDataflow) -> bool:
        return has_udf_in_branch(last.replay)
