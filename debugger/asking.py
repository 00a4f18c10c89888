"""Crashed records that wait for the user, as objects to answer."""

import os
import threading
from collections.abc import Callable
from typing import Any

from ..analyzer.errors import Refusal
from ..reports.text import brief
from ..runner.stages.live.answers import ANSWERS, POLL, QUESTIONS, Answer, Question
from ..runner.stages.live.channel import ControlChannel, Sent
from ..runner.stages.live.functions import Written, supplied
from ..runner.stages.live.typed import Typed

_answering = threading.Lock()


class Crash:
    """A record that made a function raise. Its task waits for one of the answers below."""

    def __init__(self, channel: ControlChannel, question: Question) -> None:
        self._channel, self._question = channel, question
        self.id = question.topics.record
        self.error, self.message, self.frames = question.error, question.message, question.frames
        self.raised_by = question.raised_by  # the job, or an earlier answer to this crash
        self.at = f"{os.path.basename(question.call.file)}:{question.call.line}"
        # Known if it is one line that this task read.
        origin: tuple[str | None, int | None, str | None] = question.origin or (None, None, None)
        self.source, self.line, self.text = origin

    def __repr__(self) -> str:
        yours = "" if self.raised_by == "job" else f"Your {self.raised_by} raised "
        place = f"the {self._question.call.method} at {self.at}"
        lines = [f"{yours}{self.error} in {place}: {self.message}"]
        if self.source:
            lines.append(f"  input   {self.source}:{self.line}  {self.text}")
        if not self.source or self._question.record.text != repr(self.text):
            lines.append(f"  record  {self._question.record.text}")
        return "\n".join(map(brief, lines))

    @property
    def record(self) -> Any:
        """The record as it entered the step."""
        return self._question.record.value

    @property
    def answered(self) -> bool:
        """Whether it has been answered. An answer to another crash may cover this one too."""
        return not set(self._channel.names(ANSWERS)).isdisjoint(self._question.topics)

    def skip(self) -> None:
        self._answer(self._question.topics.record, Answer("skip"))

    def skip_all(self) -> None:
        """Skips every record that raises this error at this operation."""
        self._answer(self._question.topics.cause, Answer("skip"))

    def correct(self, record: Any, *, copies: bool = False) -> None:
        """Goes on with another record in its place and, with `copies`, in that of equal ones."""
        if not (sent := Sent.of(record)).pickled:
            raise Refusal("That record is too large, or does not pickle.")
        self._correct(sent, copies)

    def correct_as_typed(self, text: str, *, copies: bool = False) -> None:
        """Corrects the record with typed text, read as Python unless the record is text."""
        if isinstance(self.record, str):
            self.correct(text, copies=copies)
        else:
            self._correct(Typed.parse(text), copies)

    def fix(self, function: Callable[..., Any] | str) -> None:
        """Gives this function every record that the step's own raises on."""
        if isinstance(fix := supplied(function), Written) and not fix.source:
            fix.make()
        self._answer(self._question.topics.function, Answer("fix", fix))

    def stop(self) -> None:
        """Lets the job fail."""
        self._answer(self._question.topics.record, Answer("stop"))

    def _correct(self, record: Sent | Typed, copies: bool) -> None:
        topics = self._question.topics
        self._answer(topics.copies if copies else topics.record, Answer("correct", record))

    def _answer(self, topic: str, answer: Answer) -> None:
        if answer.given is not None and not self._question.can_retry:
            raise Refusal("No function of yours raised this, so the record can only be skipped.")
        with _answering:  # the first answer stands, since a task may have acted on it
            if not self.answered:
                self._channel.write(ANSWERS, topic, answer)


class Questions:
    def __init__(self, channel: ControlChannel) -> None:
        self.channel = channel
        self._crashes: dict[str, Crash | None] = {}  # None once it is answered
        self._lock = threading.Lock()

    def waiting(self) -> list[Crash]:
        """Returns them in the order that they were first seen, so a new one moves no other."""
        with self._lock:
            for name in self.channel.names(QUESTIONS):
                if name not in self._crashes and (question := self.channel.read(QUESTIONS, name)):
                    self._crashes[name] = Crash(self.channel, question)
            for crash in list(filter(None, self._crashes.values())):
                if crash.answered:
                    self._crashes[crash.id] = None
            return list(filter(None, self._crashes.values()))

    def serve(self, answer: Callable[[Crash], object], done: threading.Event) -> None:
        """Hands over each crash in turn. One that is left unanswered stops the job."""
        while not done.wait(POLL):
            for crash in self.waiting():
                try:
                    if not crash.answered:
                        answer(crash)
                finally:
                    crash.stop()
