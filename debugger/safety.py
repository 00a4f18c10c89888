"""Sets up the guard, and the kernel's backstop, for a run and for a process that debugs."""

import contextlib
import os
import queue
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any, TypeVar

from ..analyzer.errors import Refusal
from ..runner.effects import guarding, temporary
from ..runner.effects.guard import Blocked, Policy, unguarded
from ..runner.effects.landlock import restrict_writes
from ..runner.engines.spark.masters import is_this_machine
from ..runner.store.encryption import state_folder
from ..runner.store.folder import RunFolder
from ..runner.store.places import LocalPlace
from ..runner.store.store import Store

Result = TypeVar("Result")

_errands: "queue.SimpleQueue[Callable[[], None]] | None" = (
    None  # for the thread that is not confined
)


class StoppedAtEffect(Refusal):
    """The job, or a replay of it, came to an effect that cannot be redirected."""

    def __init__(self, message: str, effect: str = "") -> None:
        super().__init__(message)
        self.effect = effect


def policy_of(folder: RunFolder, master: str | None, is_replay: bool) -> Policy:
    """A cluster's executors cannot reach the private cache, so there scratch is in the store."""
    is_far, is_folder = master and not is_this_machine(master), isinstance(folder.place, LocalPlace)
    scratch = (
        (folder.place / "scratch").path if is_far and is_folder else folder.private / "scratch"
    )
    return Policy(
        temporary.folder(),
        os.path.realpath(scratch),
        _ours(Store.holding(folder)),
        is_replay,
        is_shared=is_folder or not is_far,
        permit=_permit(),
    )


def describe(blocked: Blocked) -> str:
    """As in "job.py:12 starts a program"."""
    place = f"{os.path.relpath(blocked.file)}:{blocked.line}" if blocked.file else "The job"
    return f"{place} {blocked.effect}"


def why_stopped(effect: str) -> str:
    return (
        f"{effect}, which `debug` does not let happen, so the job was stopped there. To go on, "
        "pass --allow-effects, or use `bigdebug run` and then `bigdebug debug` on the stored run."
    )


def why_not_replayed(blocked: Blocked) -> str:
    return (
        f"{describe(blocked)}, which a replay may not repeat. With --allow-effects, `debug` lets "
        "replays of the unedited code do so."
    )


@contextlib.contextmanager
def replaying(folder: RunFolder) -> Iterator[None]:
    """For calling a run's functions again. They see the files that it wrote, and write nothing."""
    try:
        with guarding.guarded(policy_of(folder, folder.record.master, is_replay=True)):
            yield
    except Blocked as blocked:
        raise StoppedAtEffect(why_not_replayed(blocked), describe(blocked)) from None


def allow_effects() -> None:
    """Lets replays start programs and use the network, until `forbid_effects`."""
    Path(_permit()).touch()


def forbid_effects() -> None:
    """Before any code runs that the user did not write."""
    with unguarded():
        Path(_permit()).unlink(missing_ok=True)


def confine(store: Store, *more: str) -> None:
    """For the rest of its life, this process of ours can write only the store and scratch.

    That holds for this thread and all that it starts. `outside` does what options ask for.
    """
    global _errands
    if _errands:
        return
    policy = Policy(temporary.folder(), ours=(*_ours(store), *more))
    with contextlib.suppress(OSError):  # without it, a cache serves this process alone
        state_folder().mkdir(0o700, parents=True, exist_ok=True)
    os.environ[temporary.VARIABLE] = os.environ["TMPDIR"] = tempfile.tempdir = policy.temporary
    errands: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
    _errands = errands
    threading.Thread(
        target=lambda: [errand() for errand in iter(errands.get, None)], daemon=True
    ).start()
    guarding.confine(policy, *_spark_folders())
    guarding.enter(policy)


def outside(function: Callable[..., Result], *arguments: Any) -> Result:
    """Calls a function of ours that really writes, as for a file that an option names."""
    future: Future[Result] = Future()
    with unguarded():
        (_errands.put if _errands else _call)(lambda: _settle(future, function, *arguments))
    return future.result()


def confined(store: Store, function: Callable[..., Result], *arguments: Any) -> Result:
    """Calls a function in a confined thread, in a process that the job may still have use for."""

    def work() -> Result:
        restrict_writes([temporary.folder(), *_ours(store)])
        return function(*arguments)

    future: Future[Result] = Future()
    temporary.folder()
    threading.Thread(target=_settle, args=[future, work], daemon=True).start()
    return future.result()


def _call(errand: Callable[[], None]) -> None:
    errand()


def _settle(future: Future[Result], function: Callable[..., Result], *arguments: Any) -> None:
    try:
        future.set_result(function(*arguments))
    except BaseException as error:  # the thread that waits raises it
        future.set_exception(error)


def _ours(store: Store) -> tuple[str, ...]:
    """The store's own folder may hold the user's files too."""
    runs = [(store.place / "runs").path] if isinstance(store.place, LocalPlace) else []
    paths = [*runs, str(state_folder())]
    return tuple(dict.fromkeys([*map(os.path.abspath, paths), *map(os.path.realpath, paths)]))


def _permit() -> str:
    return f"{temporary.folder()}/effects-allowed"


def _spark_folders() -> list[str]:
    """The caches of `spark.jars.packages`."""
    return [str(each) for each in Path.home().glob(".ivy2*")]
