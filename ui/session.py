"""What one server shows: the job that it was started with, if any, and the stored runs."""

import functools
import os
import threading
from dataclasses import dataclass

from ..analyzer.errors import Refusal
from ..analyzer.findings import StepSummary
from ..debugger.api import run as stored
from ..debugger.api.actions import Action
from ..debugger.api.job import Job
from ..debugger.api.run import Run

OPEN_RUNS = 4  # each keeps its workers until it is dropped


@dataclass(frozen=True)
class Subject:
    """A job under way, a stored run, or a job that has ended and its run."""

    job: Job | None
    run: Run | None

    @property
    def either(self) -> Job | Run:
        either = self.run or self.job
        assert either
        return either

    @property
    def running(self) -> Job:
        if self.run or not self.job:
            raise Refusal("The job has ended.")
        return self.job

    @property
    def ended(self) -> Run:
        if not self.run:
            raise Refusal("That needs the job to have ended.")
        return self.run

    @functools.cached_property
    def steps(self) -> dict[int, StepSummary]:
        return {each.step: each for each in self.either.steps}

    def step(self, id: object) -> StepSummary:
        if not isinstance(id, int) or id not in self.steps:
            raise Refusal("The job has no such step.")
        return self.steps[id]

    def action(self, index: object) -> Action:
        if not (found := [each for each in self.ended.actions if each.index == index]):
            raise Refusal("The job has no such action.")
        return found[0]


class Session:
    def __init__(self, store: str, job: Job | None = None, run: str | None = None) -> None:
        """The first page shows the job, or else the given run, or else the latest."""
        self.closing = threading.Event()  # the user has asked to close the page
        # The API enters a run's directory while it calls that run's functions.
        self._store = store if "://" in store else os.path.abspath(os.path.expanduser(store))
        self._job = job
        self._open = functools.lru_cache(OPEN_RUNS)(
            functools.partial(stored.open, store=self._store)
        )
        self._first = None if job else self._open(run).id

    @property
    def is_live(self) -> bool:
        return bool(self._job and not self._job.done)

    def subject(self, run: str | None) -> Subject:
        if run or not self._job:
            return Subject(None, self._open(run or self._first))
        return Subject(self._job, self._job.wait() if self._job.done else None)

    def runs(self) -> list[Run]:
        """Returns the stored runs, the latest first."""
        return stored.runs(self._store)[::-1]
