"""What becomes of a record that crashed: the task asks, and holds its place until it is answered.

An answer is filed under the record's value and its position. So a retried task, a later action
and a replay all find it, and agree with the run.
"""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ....analyzer.findings import Frame
from ....analyzer.steps import Call
from .channel import ControlChannel, Sent

QUESTIONS, ANSWERS = "questions", "answers"
REST = "rest"
POLL = 0.03  # seconds

Raiser = Literal["job", "fix", "correction"]

waiting = threading.Event()  # tells the engine that this process leaves its core free


class Topics(NamedTuple):
    """The names under which an answer may be filed, in the order that they are looked for."""

    record: str  # `copies`, a dash, and the record's position
    copies: str  # for every record that equals it
    cause: str  # to skip all like it
    function: str  # a fixed one, for every record that crashes there


@dataclass(frozen=True)
class Answer:
    kind: Literal["skip", "correct", "fix", "stop"]
    given: Any = None  # the record as it was `Sent` or `Typed`, or the function


class RecordOrigin(NamedTuple):
    source: str
    line: int
    text: str


@dataclass(frozen=True)
class Question:
    topics: Topics
    call: Call
    error: str
    message: str
    frames: list[Frame]
    record: Sent
    origin: RecordOrigin | None
    can_retry: bool  # if not, it can only be skipped
    raised_by: Raiser = "job"


class Answers:
    def __init__(self, channel: ControlChannel) -> None:
        self.channel = channel
        self._filed: dict[str, Answer | None] = {}

    @property
    def tell_copies_apart(self) -> bool:
        """Whether equal records were answered one by one, so that their positions matter."""
        values = [name.partition("-")[0] for name in self.channel.names(ANSWERS)]
        return len(set(values)) < len(values)

    def find(self, topics: Topics) -> Answer | None:
        """Returns the answer for a record of the run itself."""
        answer, equal = self._first(topics), self._equal(topics)
        is_general = answer and self._filed.keys().isdisjoint(topics[:2])
        if is_general and equal and _rest(topics) not in equal and answer != self._first(equal):
            self.channel.write(ANSWERS, _rest(topics), answer)  # or `recall` would take a copy's
            self._filed[_rest(topics)] = answer
        return answer

    def recall(self, topics: Topics) -> Answer | None:
        """Returns the answer for a replayed record. That may have moved, so a copy's will do."""
        self._filed = self._filed or dict.fromkeys(self.channel.names(ANSWERS))
        return self._first([*topics[:2], _rest(topics), *self._equal(topics), *topics[2:]])

    def ask(self, question: Question) -> Answer:
        self.channel.write(QUESTIONS, question.topics.record, question)
        waiting.set()
        try:
            while not (answer := self.find(question.topics)):
                time.sleep(POLL)
        finally:
            waiting.clear()
        return answer

    def _first(self, names: Sequence[str]) -> Answer | None:
        if self._filed.keys().isdisjoint(names):
            self._filed = dict.fromkeys(self.channel.names(ANSWERS)) | self._filed
        for name in names:
            if name in self._filed:
                self._filed[name] = self._filed[name] or self.channel.read(ANSWERS, name)
                return self._filed[name]
        return None

    def _equal(self, topics: Topics) -> list[str]:
        return [name for name in self._filed if name.startswith(topics.copies)]


def _rest(topics: Topics) -> str:
    """Returns the name for those copies of a record that were not answered one by one."""
    return f"{topics.copies}-{REST}"
