"""`sc.statusTracker()`, read from the run's record. A job there is an action."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ..job import ServedJob


class SparkJobInfo(NamedTuple):
    jobId: int
    stageIds: list[int]
    status: str


class SparkStageInfo(NamedTuple):
    stageId: int
    currentAttemptId: int
    name: str
    numTasks: int
    numActiveTasks: int
    numCompletedTasks: int
    numFailedTasks: int


class StatusTracker:
    def __init__(self, job: "ServedJob") -> None:
        self._job, self._record = job, job.driver.record

    def getJobIdsForGroup(self, jobGroup: str | None = None) -> list[int]:
        begun = range(len(self._record.actions))
        return [each for each in begun if self._job.groups.get(each) == jobGroup]

    def getActiveJobsIds(self) -> list[int]:
        running = self._job.running
        return [running] if running is not None and running < len(self._record.actions) else []

    def getActiveStageIds(self) -> list[int]:
        """Returns the first unfinished stage of the running job."""
        stages = [stage for job in self.getActiveJobsIds() for stage in self._stages_of(job)]
        return [stage for stage in stages if self._done(stage) < self._tasks(stage)][:1]

    def getJobInfo(self, jobId: int) -> SparkJobInfo | None:
        if not 0 <= jobId < len(self._record.actions):
            return None
        running, finished = jobId == self._job.running, self._record.actions[jobId].finished
        status = "SUCCEEDED" if finished else "RUNNING" if running else "FAILED"
        return SparkJobInfo(jobId, self._stages_of(jobId), status)

    def getStageInfo(self, stageId: int) -> SparkStageInfo | None:
        if not 0 <= stageId < len(self._record.stages):
            return None
        call = self._record.steps[self._record.stages[stageId].root].call
        name = f"{call.method} at {call.file}:{call.line}"
        tasks, done = self._tasks(stageId), self._done(stageId)
        active = tasks - done if stageId in self.getActiveStageIds() else 0
        return SparkStageInfo(stageId, 0, name, tasks, active, done, 0)

    def _stages_of(self, job: int) -> list[int]:
        return [each.id for each in self._record.stages_upto(self._record.actions[job].stage)]

    def _tasks(self, stage: int) -> int:
        return self._record.steps[self._record.stages[stage].root].partitions

    def _done(self, stage: int) -> int:
        return len(self._record.stages[stage].seconds)
