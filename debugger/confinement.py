"""Has the kernel hold a process of ours to the store and scratch, which cannot be undone."""

import contextlib
import os
import queue
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ..runner.effects import guarding, temporary
from ..runner.effects.guard import Policy, unguarded
from ..runner.effects.landlock import restrict_writes
from ..runner.store.encryption import state_folder
from ..runner.store.store import Store
from .safety import writable_folders

Result = TypeVar("Result")

_calls: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()


def _serve() -> None:
    while True:
        _calls.get()()


_unconfined = threading.Thread(target=_serve, daemon=True)


def confine(store: Store, *more: str) -> None:
    """Confines and guards this thread, and all that it starts, for the rest of the process."""
    if _unconfined.is_alive():
        return
    policy = Policy(temporary.folder(), ours=(*writable_folders(store), *more))
    with contextlib.suppress(OSError):  # without it, a cache serves this process alone
        state_folder().mkdir(0o700, parents=True, exist_ok=True)
    os.environ[temporary.VARIABLE] = os.environ["TMPDIR"] = tempfile.tempdir = policy.temporary
    _unconfined.start()
    guarding.confine(policy, *map(str, Path.home().glob(".ivy2*")))  # for `spark.jars.packages`
    guarding.enter(policy)


def outside(function: Callable[..., Result], *arguments: Any) -> Result:
    """Calls a function of ours that really writes, as to a file that an option names."""
    if not _unconfined.is_alive():
        with unguarded():
            return function(*arguments)
    future: Future[Result] = Future()
    _calls.put(partial(_settle, future, partial(function, *arguments)))
    return future.result()


def confined(store: Store, function: Callable[..., Result], *arguments: Any) -> Result:
    """Calls a function in a confined thread, so that the job's exit handlers can still write."""
    folders = temporary.folder(), *writable_folders(store)

    def work() -> Result:
        restrict_writes(folders)
        return function(*arguments)

    future: Future[Result] = Future()
    threading.Thread(target=_settle, args=[future, work], daemon=True).start()
    return future.result()


def _settle(future: Future[Result], work: Callable[[], Result]) -> None:
    try:
        future.set_result(work())
    except BaseException as error:  # the thread that waits raises it
        future.set_exception(error)
