"""Tries edits on some of the input, by replay, within limits."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...analyzer.fields import is_pair
from ...analyzer.search.records import Records
from ...rewriter.edits.edit import Edit
from ...rewriter.variants import Variant
from ...runner.effects.guard import Blocked
from ...runner.effects.guarding import guarded
from ...runner.process.confinement import for_edits
from ...runner.process.sandbox import Limits, Sandbox, Stopped
from ..dataflow.rdd.flow import RddDataflow
from .candidates import Candidate, Editable
from .goal import Goal, Test
from .outcome import Outcome, survey

SLOWER = 20  # times the CPU of the unedited code
LEAST_SECONDS = 0.3
MEMORY = 512 << 20

Request = tuple[tuple[Edit, ...], Records | None, Sequence[int]]


class Trials:
    def __init__(self, goal: Goal) -> None:
        assert goal.dataflow
        self._goal, self._dataflow, self._program = goal, goal.dataflow, goal.inquiry.program
        self._tests: list[Test] = []
        self._unedited: list[tuple[Outcome, float]] = []
        self._sandbox = Sandbox.forked(self._answer)
        self.blocked: Blocked | None = None  # an effect of the job's own functions

    def close(self) -> None:
        self._sandbox.close(grace=0)

    def can_try(self, candidate: Candidate) -> bool:
        if isinstance(self._dataflow, Editable):
            return self._dataflow.variant(self._program, *candidate.edits) is not None
        return candidate.leaves_out is not None or all(e.swappable for e in candidate.edits)

    def unedited(self, test: Test) -> Outcome:
        """This also loads the test's records, which a copy of the process could not do."""
        if test not in self._tests:
            started = time.process_time()
            outcome = self._outcome(test, None)
            self._tests.append(test)
            self._unedited.append((outcome, time.process_time() - started))
            self.close()
        return self._unedited[self._tests.index(test)][0]

    def edited(self, candidate: Candidate, tests: Sequence[Test]) -> list[Outcome] | None:
        """None if the edit broke a limit."""
        for test in tests:
            self.unedited(test)
        chosen = [self._tests.index(test) for test in tests]
        request = candidate.edits, candidate.leaves_out, chosen
        if not isinstance(self._dataflow, RddDataflow):  # its trials run in Spark's own processes
            return self._note(self._answer_guarded(request))
        seconds = LEAST_SECONDS + SLOWER * sum(self._unedited[index][1] for index in chosen)
        try:
            return self._note(self._sandbox.ask(request, Limits(seconds, MEMORY)))
        except Blocked as blocked:
            return self._note(blocked)
        except Stopped:
            return None

    def _note(self, answer: list[Outcome] | Blocked) -> list[Outcome] | None:
        if isinstance(answer, Blocked):
            self.blocked = self.blocked or answer
            return None
        return answer

    def _answer_guarded(self, request: Request) -> list[Outcome] | Blocked:
        try:
            with guarded(for_edits()):
                return self._answer(request)
        except Blocked as blocked:
            return blocked

    def _answer(self, request: Request) -> list[Outcome]:
        edits, left_out, chosen = request
        tests = [self._tests[index] for index in chosen]
        if left_out is not None:
            return [self._outcome(replace(t, inputs=t.inputs - left_out), None) for t in tests]
        if isinstance(self._dataflow, Editable):
            variant = self._dataflow.variant(self._program, *edits)
        else:
            variant = self._program.edited(*edits)
        assert variant
        with variant:
            return [self._outcome(test, variant) for test in tests]

    def _outcome(self, test: Test, variant: Variant | None) -> Outcome:
        goal = self._goal
        trial = self._dataflow.trial(test.inputs, variant, test.hold)
        only = test.keys is not None
        outcome = survey(goal.oracles, test.keys or goal.keys, trial.outputs.values(), only)
        if test.whole:
            outcome.count_lacking(goal.oracles)
        outcome.crashes = sum((Counter({c.error: c.count}) for c in trial.crashes), Counter())
        if isinstance(self._dataflow, RddDataflow) or test == goal.wide:  # or it is a Spark job
            merged = trial.contributions()
            outcome.merged = sum(map(len, merged[:1]))
            if goal.oracles.expected or only:
                pairs = (record for each in merged for record in each.values() if is_pair(record))
                outcome.keys = sum(hash(repr(key)) for key, _ in pairs)
        return outcome
