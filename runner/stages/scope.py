"""What operators tell and ask as they work, in a task or in a replay."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np

from ...analyzer.closures import Adapter, Namespaces
from ...analyzer.display import cut, show
from ...analyzer.errors import Refusal
from ...analyzer.findings import Frame
from ...analyzer.steps import Node, Step
from ..effects.guard import raise_if_blocked
from ..lineage.files import Edge
from ..lineage.links import NOWHERE, Link, Numbers, narrow
from .batches import KeyTable
from .live.answers import Answers, Question, Raiser, RecordOrigin, Topics
from .live.channel import Sent
from .live.fatal import FatalRecords, WorkerDied
from .live.fingerprints import fingerprint
from .live.typed import Typed
from .live.watching import Timer, Watching
from .stage import LARGEST_KEYS, CrashedRecord, TaskCrash, TaskReport, TaskSettings

TRAPPED = (Exception, SystemExit)
CRASH_SAMPLES = 5
HOPELESS = 10_000  # crashes among a step's first records, with next to none between that did not
SKIPPED = "skipped"  # the channel's topic
_SKIPS_HELD = 20_000
_PACKAGE = str(Path(__file__).parents[2])


class Halt(BaseException):
    """Ends a task at a crash. It is no Exception, so that users' handlers let it through."""

    def __init__(self, step: Step, record: CrashedRecord, error: BaseException) -> None:
        self.step, self.record, self.error = step, record, error


class Retry(NamedTuple):
    """How an operator does a record's work again, after a correction or a fix."""

    attempt: Callable[[Any, Any], Any]  # takes the record, and a fixed function or None
    role: str = ""  # which function it is, where a call has several
    start: tuple[Node, int] | None = None  # the record as it entered the fused loop


class Skip(NamedTuple):
    step: int
    node: Node
    position: int
    record: str
    error: str
    message: str


class TaskScope:
    def __init__(
        self, settings: TaskSettings, report: TaskReport, adapt: Adapter | None = None
    ) -> None:
        self.settings = settings
        self.report = report
        self.adapt = adapt
        self.tracing = settings.lineage is not None
        self.stops_short = False  # as under `take`, so nothing may be computed ahead
        self.namespaces: dict[int, Namespaces] = {}  # by step; those of one pipeline share theirs
        self.tables: dict[Node, KeyTable] = {}
        self.fold: Callable[[], tuple[list[Any], list[Any]]]  # the latest's keys and values so far
        self._links: list[tuple[Node, Node, Link | Callable[[], Link]]] = []
        self._crashes: dict[object, TaskCrash] = {}
        self.fatal_records: FatalRecords | None = None
        self.watching: Watching | None = None
        channel = settings.channel
        self._answers = Answers(channel) if channel and channel.answered else None
        self._skips: list[tuple[TaskCrash, Skip]] = []
        self._filings = itertools.count()

    @property
    def may_retry(self) -> bool:
        """Whether a record that crashed may be tried again."""
        return self._answers is not None

    def functions(self, step: Step) -> tuple[Any, ...]:
        if not step.closure:
            return (None,)
        functions = step.closure.thaw(self.namespaces.get(step.id), self.adapt)
        return self.fatal_records.guarded(step, functions) if self.fatal_records else functions

    def expression(self, step: Step) -> str | None:
        """Returns the step's last function as source that may stand in for it."""
        return step.closure.expressions[-1] if step.closure and not self.adapt else None

    def link(self, child: Node, parent: Node, link: Link | Callable[[], Link]) -> None:
        """Adds a link. It is read when the task ends, so a task cut short has its lineage."""
        if self.tracing:
            self._links.append((child, parent, link))

    def edges(self) -> list[Edge]:
        return [
            Edge(child, parent, link() if callable(link) else link)
            for child, parent, link in self._links
        ]

    def tap(self, step: Step, parent: Node) -> Callable[[Any], None] | None:
        """Returns what to call with each record as it enters a step of a fused loop."""
        return None

    def timer(self, step: Step, parent: Node) -> Timer | None:
        return self.watching.timer(step.id, parent) if self.watching else None

    def origin(self, node: Node, position: int) -> RecordOrigin | None:
        """Returns the one input line behind a record, if that can be told at once."""
        return None

    def positions_in_run(self, node: Node) -> list[int] | None:
        """Returns where the node's records stood in the run, if this is a replay."""
        return None

    def position_in_run(self, node: Node, position: int) -> int:
        """Returns where a record that crashed stood in the run."""
        return position

    def copies_in_run(self, sample: Node, parent: Node) -> Iterator[int] | None:
        """Returns how often the run sampled each of the parent's records, if this is a replay."""
        return None

    def note_sizes(self, node: Node, keys: list[Any], sizes: Numbers) -> None:
        largest = np.argsort(sizes)[: -LARGEST_KEYS - 1 : -1].tolist()
        self.report.largest_keys[node] = [(show(keys[at], 80), int(sizes[at])) for at in largest]

    def crashed(
        self,
        step: Step,
        node: Node,
        position: int | None,
        value: Any,
        error: BaseException,
        retry: Retry | None = None,
    ) -> tuple[Any] | None:
        """Handles the record at that position of `node`, which made `step` raise.

        Returns None if it is skipped, or else what `retry` made of it.
        """
        raise_if_blocked(error)
        hopeless = isinstance(error, WorkerDied) and error.hopeless and not self.settings.quiet
        stops = self.settings.on_crash == "stop" or isinstance(error, Refusal) or hopeless
        if stops or position is None:
            self.stop(step, node, position, value, error)
        if self._answers and (
            retried := self._follow_answers(step, node, position, value, error, retry)
        ):
            return retried
        crash = self.cause(step, error)
        keeps = self.settings.channel and not self.settings.quiet
        if keeps and not node[1] and position >= HOPELESS - 1:
            count = sum(each.count for each in self.report.crashes if each.step == step.id)
            if is_hopeless(count + 1, position + 1):
                self.stop(step, node, position, value, error)
        crash.count += 1
        if len(crash.records) < CRASH_SAMPLES:
            crash.records.append(_describe(node, position, value, error))
        if keeps:
            text = value if type(value) is str else show(value)
            skip = Skip(step.id, node, position, text, crash.error, _message(error))
            self._skips.append((crash, skip))
            if len(self._skips) >= _SKIPS_HELD:
                self.file_skips()
        return None

    def retract(self, node: Node, count: int, crashed: bool) -> None:
        """Forgets the node's records from the `count`th on, since their generator then raised."""
        if not crashed:
            return
        gone = (node, count)
        for crash, skip in self._skips:
            crash.count -= skip.node == node and skip[1:3] >= gone
        self._skips = [(c, s) for c, s in self._skips if s.node != node or s[1:3] < gone]
        for identity, crash in list(self._crashes.items()):
            kept = [r for r in crash.records if r.node != node or (r.position or 0) < count]
            if self.settings.quiet or not self.settings.channel:
                crash.count -= len(crash.records) - len(kept)
            crash.records = kept
            if not kept:
                self.report.crashes.remove(self._crashes.pop(identity))

    def file_skips(self) -> None:
        if self._skips and self.settings.channel:
            name = f"{self.report.stage:06}-{self.report.partition:06}-{next(self._filings):06}"
            self.settings.channel.write(SKIPPED, name, [tuple(skip) for _, skip in self._skips])
            self._skips = []

    def _follow_answers(
        self,
        step: Step,
        node: Node,
        position: int,
        value: Any,
        error: BaseException,
        retry: Retry | None,
    ) -> tuple[Any] | None:
        """Follows the user's answers until the record gets through or is skipped."""
        assert self._answers
        call, role = step.call, retry and retry.role
        record, fix, fixes, latest = value, None, 0, error
        raised_by: Raiser = "job"
        place, known = (call.file, call.line, call.column, role), fingerprint(value)
        for turn in itertools.count():
            frames, copies = _frames(latest), fingerprint((place, known, turn)).hex()
            topics = Topics(
                f"{copies}-{node[1]}-{self.position_in_run(node, position)}",
                copies,
                fingerprint((place, type(latest).__name__, frames[-1:])).hex(),
                fingerprint((call.id, role, fixes)).hex() if retry else "",
            )
            asks = self.settings.on_crash == "ask" and not self.settings.quiet
            answer = self._answers.find(topics) if asks else self._answers.recall(topics)
            if not answer and asks:
                origin = self.origin(*((retry and retry.start) or (node, position)))
                told = type(latest).__name__, _message(latest), frames, Sent.of(record), origin
                question = Question(topics, call, *told, retry is not None, raised_by)
                answer = self._answers.ask(question)
            if answer and answer.kind == "stop" and not self.settings.quiet:
                self.stop(step, node, position, value, error)  # the job's own, and no fix's
            if not answer or not retry or answer.kind in ("skip", "stop"):
                break
            try:
                if answer.kind == "fix":
                    raised_by, fix, fixes = "fix", answer.given, fixes + 1
                else:  # the step's own function gets it, and not a fix that has raised
                    raised_by, fix, given = "correction", None, answer.given
                    record = given.in_place_of(value) if isinstance(given, Typed) else given.value
                return (retry.attempt(record, fix),)
            except TRAPPED as again:
                latest = again
        return None

    def stop(
        self, step: Step, node: Node, position: int | None, value: Any, error: BaseException
    ) -> NoReturn:
        if isinstance(error, Refusal):  # such as an unreadable file, which is no record's fault
            raise error
        raise_if_blocked(error)
        raise Halt(step, _describe(node, position, value, error), error)

    def halted(self, halt: Halt) -> None:
        crash = self.cause(halt.step, halt.error)
        crash.count += 1
        crash.records.append(halt.record)
        self.report.stopped = True

    def cause(self, step: Step, error: BaseException) -> TaskCrash:
        identity = (step.id, *crash_site(error))
        if identity not in self._crashes:
            report, name = self.report, type(error).__name__
            crash = TaskCrash(report.stage, report.partition, step.id, name, _frames(error))
            self._crashes[identity] = crash
            report.crashes.append(crash)
        return self._crashes[identity]


class LineageBuffer:
    """An array gathered a batch at a time, if lineage is on."""

    def __init__(self, scope: TaskScope) -> None:
        self._wanted = scope.tracing
        self._parts: list[Numbers] = []

    def add(self, numbers: Numbers) -> None:
        if self._wanted:
            self._parts.append(narrow(numbers))

    def where(self, number: int) -> Iterator[int]:
        start = 0
        for part in self._parts:
            yield from (start + np.flatnonzero(part == number)).tolist()
            start += len(part)

    def whole(self) -> Numbers:
        return np.concatenate(self._parts or [NOWHERE])


def is_hopeless(crashed: int, entered: int) -> bool:
    return crashed >= HOPELESS and crashed >= 0.99 * entered  # a reducer spares each key's first


def crash_site(error: BaseException) -> tuple[object, ...]:
    """Returns a key that is equal for errors of one type from one place in the user's code."""
    places = []
    trace = error.__traceback__
    while trace:
        code = trace.tb_frame.f_code
        if not _is_ours(code.co_filename):
            places.append((code.co_filename, code.co_firstlineno, trace.tb_lasti))
        trace = trace.tb_next
    return type(error), *places


def _is_ours(filename: str) -> bool:
    ours = (f"{_PACKAGE}/{folder}/" for folder in ("runner", "analyzer", "rewriter"))
    return filename.startswith(("<bigdebug", *ours))


def _frames(error: BaseException) -> list[Frame]:
    return [frame for frame in Frame.all_of(error) if not _is_ours(frame.file)]


def _describe(node: Node, position: int | None, value: Any, error: BaseException) -> CrashedRecord:
    return CrashedRecord(node, position, "" if position is None else show(value), _message(error))


def _message(error: BaseException) -> str:
    try:
        return cut(str(error).strip())
    except Exception:
        return "<exception str() failed>"
