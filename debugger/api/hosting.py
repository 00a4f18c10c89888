"""The job's side of `bigdebug.start`: runs the script, and serves the process that started it."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

from ...analyzer.errors import Refusal, our_error
from ...analyzer.secrets.masker import masker
from ...runner.driver import Driver
from ...runner.process.child import Messenger, in_background, interrupt_self
from ...runner.stages.live.watching import INTERVAL, Watch
from ...runner.stages.stage import Stage, TaskReport
from ...runner.store.folder import RunFolder
from ..controller import Controller
from ..dataflow.addresses import At
from ..launch import launch
from ..options import Options
from ..summary import calls, relative


def host(
    messenger: Messenger,
    script: str,
    arguments: list[str],
    options: Options,
    watches: dict[int, tuple[At, Watch]],
    timed: list[At],
) -> RunFolder:
    reporter = _Reporter(messenger, watches, timed)
    in_background(reporter.listen)
    return launch(script, arguments, options, controller=reporter)


class _Reporter(Controller):
    def __init__(
        self, messenger: Messenger, watches: dict[int, tuple[At, Watch]], timed: list[At]
    ) -> None:
        super().__init__(watches, timed)
        self.messenger = messenger

    @contextlib.contextmanager
    def controlling(self, driver: Driver) -> Iterator[None]:
        with super().controlling(driver):
            self.messenger.send("secrets", masker.secrets)
            self.messenger.send("channel", driver.settings.channel)
            yield

    def stage_started(self, stage: Stage, tasks: int) -> None:
        calls = list(dict.fromkeys(step.call.id for step in stage.steps.values()))
        self.messenger.send("secrets", masker.secrets)
        self.messenger.send("stage", stage.id, calls, tasks)

    def task_finished(self, report: TaskReport) -> None:
        crashed = sum(crash.count for crash in report.crashes)
        seconds = None if report.stopped else report.seconds
        self.messenger.send("task", report.stage, report.partition, seconds, crashed)

    def listen(self) -> None:
        while message := self.messenger.receive():
            in_background(self._reply, *message)
        interrupt_self()  # whoever started the job is gone

    def _reply(self, kind: str, ticket: int, *arguments: Any) -> None:
        try:
            if kind == "peek":
                reply: Any = self.peek(*arguments)
            elif kind == "watch":
                self.watch(*arguments)
                time.sleep(2 * INTERVAL)  # by then every running task is due to look
                reply = None
            elif not (driver := self.driver):
                reply = None if self.ended else [] if kind == "steps" else {}
            elif kind == "steps":
                reply = calls(driver.record)
            else:
                sources = list(driver.record.sources.items())
                reply = {relative(driver.record, path): masker.mask(text) for path, text in sources}
        except Refusal as refusal:
            reply = Refusal(str(refusal))
        except Exception as error:
            reply = Refusal(our_error(error, "the request"))
        self.messenger.send("reply", ticket, reply)
