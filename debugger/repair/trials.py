"""Tries edits on some of the input, by replay, within limits."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ...analyzer.errors import Refusal
from ...analyzer.fields import is_pair
from ...analyzer.search.records import Records
from ...rewriter.edits.edit import Edit
from ...runner.effects.guard import Blocked
from ...runner.effects.guarding import guarded
from ...runner.process.confinement import for_edits
from ...runner.process.sandbox import Limits, Sandbox, Stopped
from ..dataflow.protocol import Lineage, Trial
from .candidates import Candidate
from .goal import RepairGoal, Test
from .outcome import Outcome, summarise

SLOWER = 20  # times the CPU of the unedited code
LEAST_SECONDS = 0.3
LEAST_ON_SPARK = 30
MEMORY = 512 << 20

Request = tuple[tuple[Edit, ...], Records | None, Sequence[int]]


class Trials:
    def __init__(self, goal: RepairGoal) -> None:
        assert goal.dataflow
        self._goal, self._dataflow = goal, goal.dataflow
        self._tests: list[Test] = []
        self._unedited: list[tuple[Outcome, float]] = []
        self._sandbox = Sandbox.forked(self._answer)
        self.blocked: Blocked | None = None  # an effect of the job's own functions

    def close(self) -> None:
        self._sandbox.close(grace=0)

    def can_try(self, candidate: Candidate) -> bool:
        return candidate.leaves_out is not None or self._goal.editor.can_try(candidate.edits)

    def unedited(self, test: Test) -> Outcome:
        """This also loads the test's records, which the sandbox could not do."""
        if test not in self._tests:
            clock = time.process_time if self._goal.is_local else time.perf_counter
            started = clock()
            outcome = self._outcome(test, self._trial)
            self._tests.append(test)
            self._unedited.append((outcome, clock() - started))
            self.close()
        return self._unedited[self._tests.index(test)][0]

    def edited(self, candidate: Candidate, tests: Sequence[Test]) -> list[Outcome] | None:
        """Returns None if the edit broke a limit, had an effect, or met a bug of ours."""
        for test in tests:
            self.unedited(test)
        chosen = [self._tests.index(test) for test in tests]
        request = candidate.edits, candidate.leaves_out, chosen
        seconds = LEAST_SECONDS + SLOWER * sum(self._unedited[index][1] for index in chosen)
        try:
            if self._goal.is_local:
                outcomes: list[Outcome] = self._sandbox.ask(request, Limits(seconds, MEMORY))
                return outcomes
            from ...runner.engines.spark.deadlines import cancelling_after

            with cancelling_after(LEAST_ON_SPARK + seconds), guarded(for_edits()):
                return self._answer(request)
        except Blocked as blocked:
            self.blocked = self.blocked or blocked
        except Stopped:
            pass
        except Refusal:
            raise
        except Exception as error:  # other edits may not meet the same bug
            self._goal.note_error(error)
        return None

    def _answer(self, request: Request) -> list[Outcome]:
        edits, left_out, chosen = request
        tests = [self._tests[index] for index in chosen]
        if left_out is not None:
            rests = (replace(test, inputs=test.inputs - left_out) for test in tests)
            return [self._outcome(test, self._trial) for test in rests]
        edited = self._goal.editor.edited(edits)
        return [self._outcome(test, edited) for test in tests]

    def _trial(self, inputs: Records, hold: Lineage | None) -> Trial:
        return self._dataflow.trial(inputs, hold=hold)

    def _outcome(self, test: Test, run: Callable[[Records, Lineage | None], Trial]) -> Outcome:
        goal, trial = self._goal, run(test.inputs, test.hold)
        only = test.keys is not None
        outcome = summarise(goal.oracles, test.keys or goal.keys, trial.outputs.values(), only)
        if test.whole:
            outcome.count_lacking(goal.oracles)
        outcome.crashes = sum((Counter({c.error: c.count}) for c in trial.crashes), Counter())
        if goal.is_local or test == goal.wide:  # elsewhere this takes another Spark job
            merged = trial.contributions()
            outcome.merged = sum(map(len, merged[:1]))
            if goal.oracles.expected or only:
                pairs = (record for each in merged for record in each.values() if is_pair(record))
                outcome.keys = sum(hash(repr(key)) for key, _ in pairs)
        return outcome
