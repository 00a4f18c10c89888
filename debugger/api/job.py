"""Jobs that are still running."""

import dataclasses
import itertools
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from queue import Empty, SimpleQueue
from typing import Any, Literal, TypedDict, Unpack

from ...analyzer.errors import Refusal
from ...analyzer.findings import StepSummary
from ...analyzer.oracles.checks import Guard
from ...analyzer.secrets.masker import masker
from ...runner.engines.local import warm_up
from ...runner.process.child import Child, in_background
from ...runner.stages.live.channel import ControlChannel
from ...runner.stages.live.watching import Watch
from ..asking import Crash, Questions
from ..dataflow.addresses import At
from ..options import Options
from ..prompt import Prompt
from .hosting import host
from .run import Path, Run
from .stages import StageProgress
from .table import PAGE, ShownAsTable, Table, table_of
from .watchpoint import LIMIT, Watchpoint

OnCrash = Literal["stop", "skip", "ask"] | Callable[[Crash], object]
KEPT_OUTPUT = 1 << 20  # characters, the last ones
_POLL = 0.05  # seconds between looks at whether the job has ended


class Keywords(TypedDict, total=False):
    """The fields of `Options` that `run` and `start` take by name."""

    engine: Literal["auto", "local", "spark"]
    master: str | None
    remote: str | None
    workers: int | None
    store: Path
    lineage: bool
    reuse: bool
    memory: int
    store_limit: int
    module: bool
    py_files: Sequence[str]


def start(
    script: Path,
    *arguments: Path,
    on_crash: OnCrash = "stop",
    watch: Mapping[Any, Guard] | None = None,
    slowest: Iterable[At] = (),
    capture: bool = False,
    **settings: Unpack[Keywords],
) -> "Job":
    """Starts a script in a process of its own, and returns at once.

    With `on_crash="ask"`, crashes wait in `Job.crashes`; a function is called with each of them.
    With `capture`, what the script prints goes to `Job.output`.
    """
    mode = "ask" if callable(on_crash) else on_crash
    if mode not in ("stop", "skip", "ask"):
        raise Refusal(f"on_crash is 'stop', 'skip', 'ask' or a function, not {on_crash!r}.")
    _check(settings)
    given: dict[str, Any] = {**settings, "store": os.fspath(settings.get("store", Options.store))}
    command = [str(each) for each in (script, *arguments)]
    timed: list[At] = [slowest] if isinstance(slowest, int | str) else list(slowest)
    answer = on_crash if callable(on_crash) else None
    return Job(command, Options(on_crash=mode, **given), watch or {}, timed, answer, capture)


def _check(settings: Mapping[str, Any]) -> None:
    """Refuses a bad keyword, which would otherwise fail on a worker as if the job had."""
    for name, value in settings.items():
        if name not in Keywords.__annotations__:
            raise Refusal(
                f"There is no setting {name}. Use: {', '.join(Keywords.__annotations__)}."
            )
        if name == "engine" and value not in ("auto", "local", "spark"):
            raise Refusal(f"engine is 'auto', 'local' or 'spark', not {value!r}.")
        is_count = name in ("memory", "store_limit") or (name == "workers" and value is not None)
        if is_count and not (isinstance(value, int) and value > 0):
            raise Refusal(f"{name} is a whole number above 0, not {value!r}.")


def run(
    script: Path,
    *arguments: Path,
    on_crash: OnCrash = "stop",
    slowest: Iterable[At] = (),
    **settings: Unpack[Keywords],
) -> Run:
    """Runs a script to its end and stores the run. `on_crash="ask"` asks on the terminal."""
    done = threading.Event()
    answer = Prompt(done) if on_crash == "ask" else on_crash
    try:
        return start(script, *arguments, on_crash=answer, slowest=slowest, **settings).wait()
    finally:
        done.set()


class Job(ShownAsTable):
    def __init__(
        self,
        command: list[str],
        options: Options,
        watch: Mapping[At, Guard],
        timed: list[At],
        answer: Callable[[Crash], object] | None = None,
        capture: bool = False,
    ) -> None:
        masker.learn_job([], command)
        self.command = masker.mask_arguments(command)
        self.output = ""
        self.watchpoints: list[Watchpoint] = []
        self._workers, self._answer = options.workers, answer
        self._lock = threading.RLock()
        self._questions: Questions | None = None
        self._channel: ControlChannel | None = None
        self._stages: dict[int, StageProgress] = {}
        self._replies: dict[int, SimpleQueue[Any]] = {}
        self._tickets = itertools.count()
        self._run: Run | None = None
        self._failure: BaseException | None = None
        self._first: dict[int, Any] | None = {}  # the watches that the job starts with
        for at, guard in watch.items():
            self.watch(at, guard)
        call = host, command[0], command[1:], options, self._first, timed
        with self._lock:
            self._child = Child(
                *call, first=warm_up, hear=self._hear, show=self._keep if capture else None
            )
            self._first = None

    @property
    def done(self) -> bool:
        return self._child.done.is_set()

    def wait(self, timeout: float | None = None) -> Run:
        """Returns the stored run, even if the script failed. Ctrl-C here cancels the job."""
        try:
            folder = self._child.result(timeout)
        finally:
            if self._failure:
                raise self._failure
        with self._lock:
            self._run = self._run or Run(folder, self._workers)
            return self._run

    def cancel(self) -> None:
        """Ends the job, of which nothing is stored."""
        self._child.interrupt()

    def progress(self) -> list[StageProgress]:
        with self._lock:
            return [
                dataclasses.replace(s, finished=dict(s.finished)) for s in self._stages.values()
            ]

    @property
    def steps(self) -> list[StepSummary]:
        """The steps that the script's actions have needed so far."""
        steps: list[StepSummary] | None = self._ask("steps")
        return self.wait().steps if steps is None else steps

    @property
    def sources(self) -> dict[str, str]:
        """The script and its modules, by their path from the script's folder, once it runs."""
        sources: dict[str, str] | None = self._ask("sources")
        return self.wait().sources if sources is None else sources

    @property
    def crashes(self) -> list[Crash]:
        """The crashes that wait for an answer."""
        return self._questions.waiting() if self._questions and not self.done else []

    def watch(self, at: At, guard: Guard, limit: int = LIMIT) -> Watchpoint:
        """Sets a watchpoint on the records that the step yields from now on."""
        if self._first is None and self.done:
            raise Refusal("The job has ended. Use wait().records(STEP).where(GUARD) instead.")
        self.watchpoints.append(Watchpoint(at, guard, limit, self._tell, lambda: self._channel))
        return self.watchpoints[-1]

    def peek(self, at: At, page: int = 0, size: int = PAGE) -> Table:
        """Returns a page of a step's records, computed beside the job, which goes on."""
        if page < 0 or size < 1:
            raise Refusal("Pages count from 0, and hold at least one record.")
        try:
            reply = self._ask("peek", at, page * size, size)
        except Refusal:
            if not self._child.done.wait(10 * _POLL):  # else its engine closed under the reader
                raise
            reply = None
        if reply is None:
            return self.wait().records(at).page(page, size)
        rows = [(rank, sent.value) for rank, sent in enumerate(reply[1], page * size)]
        return table_of(("#", "record"), rows, f"records at {reply[0]}")

    def _tell(self, id: int, watch: tuple[At, Watch] | None) -> None:
        if watch is None:
            self.watchpoints = [each for each in self.watchpoints if each.id != id]
        if self._first is None:
            self._ask("watch", id, watch)
        else:
            self._first[id] = watch

    def _ask(self, kind: str, *arguments: Any) -> Any:
        """Asks the job's process, and returns its reply, or None once the job has ended."""
        ticket = next(self._tickets)
        replies = self._replies[ticket] = SimpleQueue()
        try:
            self._child.messenger.send(kind, ticket, *arguments)
            while not self.done:
                try:
                    reply = replies.get(timeout=_POLL)
                except Empty:
                    continue
                if isinstance(reply, Refusal):
                    raise reply
                return reply
            return None
        finally:
            del self._replies[ticket]

    def _hear(self, *message: Any) -> None:
        with self._lock:
            match message:
                case "secrets", secrets:
                    masker.add(secrets)
                case "channel", channel:
                    self._channel, self._questions = channel, Questions(channel)
                    if self._answer:
                        in_background(self._serve)
                case "stage", id, steps, tasks:
                    stage = self._stages.get(id, StageProgress(id, steps))
                    self._stages[id] = dataclasses.replace(stage, tasks=len(stage.finished) + tasks)
                case "task", id, partition, seconds, crashed if id in self._stages:
                    stage = self._stages[id]
                    self._stages[id] = dataclasses.replace(stage, crashed=stage.crashed + crashed)
                    if seconds is not None:
                        stage.finished[partition] = seconds
                case "reply", ticket, reply if replies := self._replies.get(ticket):
                    replies.put(reply)

    def _serve(self) -> None:
        assert self._questions and self._answer
        answer = self._answer

        def answering(crash: Crash) -> None:
            try:
                if not self._failure:
                    answer(crash)
            except BaseException as error:  # the caller's own, which `wait` hands back
                self._failure = error

        self._questions.serve(answering, self._child.done)

    def _keep(self, text: str) -> None:
        with self._lock:
            self.output = (self.output + text)[-KEPT_OUTPUT:]

    def _table(self) -> Table:
        rows = [(s.stage, f"{len(s.finished)} of {s.tasks}", s.crashed) for s in self.progress()]
        notes = [f"Waiting: {crash.error} at {crash.at}" for crash in self.crashes]
        title = "the job has ended" if self.done else "the job is running"
        return table_of(("stage", "tasks", "crashed"), rows, title, notes)
