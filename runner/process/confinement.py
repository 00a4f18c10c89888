"""Confines a process to the store and scratch, with the guard and the kernel. That is final."""

import contextlib
import dataclasses
import os
import queue
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ..effects import guarding
from ..effects.guard import Policy, current, unguarded
from ..effects.landlock import restrict_writes
from ..encryption import state_folder
from . import temporary

Result = TypeVar("Result")

_calls: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
_unconfined: threading.Thread | None = None  # which makes those calls


def _serve() -> None:
    while True:
        _calls.get()()


def _is_confined() -> bool:
    return bool(_unconfined and _unconfined.is_alive())


def for_replay() -> Policy:
    """Returns the policy in force, or a default one, changed so that writes are thrown away."""
    guard = current()
    return (
        dataclasses.replace(guard.policy, is_replay=True) if guard else Policy(temporary.folder())
    )


def for_edits() -> Policy:
    """Returns the policy for edited code, which --allow-effects never extends to."""
    return dataclasses.replace(for_replay(), permit="")


def confine(*folders: str) -> None:
    """Lets this thread, and all that it starts, write only to these folders and scratch."""
    global _unconfined
    if _is_confined():
        return
    policy = Policy(temporary.folder(), ours=folders)
    with contextlib.suppress(OSError):  # without it, a cache serves this process alone
        state_folder().mkdir(0o700, parents=True, exist_ok=True)
    os.environ[temporary.VARIABLE] = os.environ["TMPDIR"] = tempfile.tempdir = policy.temporary
    _unconfined = threading.Thread(target=_serve, daemon=True)
    _unconfined.start()
    guarding.restrict(policy, *map(str, Path.home().glob(".ivy2*")))  # for `spark.jars.packages`
    guarding.enter(policy)


def outside(function: Callable[..., Result], *arguments: Any) -> Result:
    """Calls a function of ours that really writes, as to a file that an option names."""
    if not _is_confined():
        with unguarded():
            return function(*arguments)
    future: Future[Result] = Future()
    _calls.put(partial(_settle, future, partial(function, *arguments)))
    return future.result()


def confined(folders: Sequence[str], function: Callable[..., Result], *arguments: Any) -> Result:
    """Calls a function in a confined thread, so that the job's exit handlers can still write."""
    writable = temporary.folder(), *folders

    def work() -> Result:
        restrict_writes(writable)
        return function(*arguments)

    future: Future[Result] = Future()
    threading.Thread(target=_settle, args=[future, work], daemon=True).start()
    return future.result()


def _settle(future: Future[Result], work: Callable[[], Result]) -> None:
    try:
        future.set_result(work())
    except BaseException as error:  # the thread that waits raises it
        future.set_exception(error)
