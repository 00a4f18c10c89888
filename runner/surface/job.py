"""All that the surface keeps about a running script, and its one way to the driver."""

import contextlib
import itertools
import pickle
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ...analyzer.errors import Refusal
from ...analyzer.steps import Call, Operator, Step
from ..driver import Driver, Function, JobCrashed
from ..store.record import ActionKind
from .added import AddedFiles
from .calls import at_user_line, current_call
from .settings import Setting, Use, first_unheeded, with_remote
from .shipped.errors import AnalysisException, Py4JJavaError
from .shipped.variables import Accumulator


class ServedJob:
    refuses_settings = True  # those that our own readers and writers do not heed
    java_error: type[Exception] = Py4JJavaError
    path_errors: tuple[type[Exception], ...] = Py4JJavaError, AnalysisException

    def __init__(self, driver: Driver, make_rdd: Any = None) -> None:
        self.driver = driver
        self.make_rdd: Callable[[Any, Any], Any] = make_rdd  # from a recipe and a context
        # A crash, and a missing input or an existing output, as the script would catch them.
        self.task_failure = type("TaskFailure", (JobCrashed, self.java_error), {})
        self.bad_path = type("BadPath", (Refusal, *self.path_errors), {})
        self.context: Any = None  # until it is stopped
        self.session: Any = None
        self.system_properties: dict[str, str] = {}
        self.accumulators: dict[int, Accumulator[Any]] = {}
        self.added = AddedFiles(driver)
        self.rdd_ids = itertools.count()
        self.running: int | None = None  # the action under way, by its place in the record
        self.groups: dict[int, str | None] = {}  # each action's job group
        self._lock = threading.RLock()  # scripts start actions from several threads

    @property
    def call(self) -> Call:
        return current_call(self.driver.fresh_id)

    def note(self, text: str) -> None:
        if text not in self.driver.record.notes:
            self.driver.record.notes.append(text)

    def close(self) -> None:
        for key, accumulator in self.accumulators.items():
            self.driver.record.counters[key] = str(accumulator)
        self.added.close()

    def add(
        self,
        operator: Operator,
        parents: Sequence[Step],
        functions: Sequence[Function] = (),
        call: Call | None = None,
    ) -> Step:
        try:
            closure = self.driver.freeze(functions)
        except (pickle.PickleError, Refusal):
            raise
        except Exception as error:
            message = f"Could not serialize object: {type(error).__name__}: {error}"
            raise pickle.PicklingError(message) from None
        with self._lock:
            return self.driver.plan.add(operator, parents, call or self.call, closure)

    def give(self, partitions: Sequence[Iterable[Any]], call: Call) -> Step:
        with self._lock:
            return self.driver.give(partitions, call.method, call)

    def collect(
        self, step: Step, kind: ActionKind = "records", partitions: Sequence[int] | None = None
    ) -> list[Any]:
        with self._running():
            parts = self.driver.collect(step, self.call, self._kind(kind), partitions)
            return list(itertools.chain.from_iterable(parts))

    def stream(self, step: Step, call: Call) -> Iterator[Any]:
        """Yields what `collect` returns, but holds one partition at a time."""
        parts = self.driver.collect(step, call)
        while True:
            with self._running():
                records = next(parts, None)
            if records is None:
                return
            yield from records

    def take(self, step: Step, count: int, kind: ActionKind = "records") -> list[Any]:
        with self._running():
            return self.driver.take(step, count, self.call, self._kind(kind))

    def consume(
        self, step: Step, kind: ActionKind, consumer: Callable[[int, Iterator[Any]], Any]
    ) -> list[Any]:
        with self._running():
            return self.driver.consume(step, self.call, kind, consumer)

    def conclude(
        self, step: Step, kind: ActionKind, *tail: tuple[Operator, tuple[Function, ...]]
    ) -> list[Any]:
        with self._running():
            return self.driver.conclude(step, self.call, self._kind(kind), *tail)

    def settings(self) -> list[Setting]:
        """Returns the settings of the context and of its session."""
        held = [self.context and self.context.getConf(), self.session and self.session.conf]
        return [setting for conf in held if conf for setting in conf.getAll()]

    def unheeded(self, use: Use, paths: object) -> str | None:
        """Returns a setting under which Spark may read or write those paths differently."""
        return first_unheeded(self.settings(), with_remote(use, paths))

    def refuse_path(self, message: str) -> Refusal:
        refusal: Refusal = self.bad_path(at_user_line(message))
        return refusal

    def _kind(self, kind: ActionKind) -> ActionKind:
        """Returns the kind under which an action is recorded."""
        return kind

    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        if not self.context:
            raise Py4JJavaError("Cannot call methods on a stopped SparkContext.")
        with self._lock:
            self.running = len(self.driver.record.actions)
            self.groups[self.running] = self.context.getLocalProperty("spark.jobGroup.id")
            try:
                yield
            except JobCrashed as crashed:
                raise self.task_failure(crashed.crash) from None
            finally:
                self.running = None
