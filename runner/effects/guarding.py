"""Puts a thread under a guard."""

import contextlib
import dataclasses
import functools
import os
import sys
import tempfile
from collections.abc import Iterator

from . import audit, connect, files, jvm, libraries, patching, workers
from .guard import Guard, Policy, current, thread
from .imports import ScratchFinder
from .landlock import restrict_writes

_is_confined = False


@contextlib.contextmanager
def guarded(policy: Policy) -> Iterator[Guard]:
    """Raises what was blocked meanwhile in a replay, even if the user's code caught it."""
    guard = enter(policy)
    try:
        yield guard
        if guard.blocked and policy.is_replay:
            raise guard.blocked
    finally:
        guard.close()
        thread.guard = guard.outer


def enter(policy: Policy) -> Guard:
    """Puts this thread under a guard that lasts until it is closed, or the process ends."""
    _install()
    thread.guard = Guard(policy, current())
    return thread.guard


def restrict(policy: Policy, *more: str) -> None:
    """Has the kernel refuse writes outside the policy's folders. Call it from the main thread."""
    global _is_confined
    if not _is_confined and not policy.is_permitted:
        _is_confined = True
        restrict_writes([*policy.writable, *more])


def enter_on_worker(policy: Policy) -> None:
    """Guards a Spark worker until its next task, and confines it for good."""
    if earlier := current():
        earlier.close()
    thread.guard = None
    spill = filter(None, os.environ.get("SPARK_LOCAL_DIRS", "").split(","))
    if not os.path.isdir(policy.temporary):  # on another machine, where Spark clears this away
        policy = dataclasses.replace(policy, temporary=os.path.abspath("bigdebug-temporary"))
        os.makedirs(policy.temporary, exist_ok=True)
    if not policy.is_shared:
        policy = dataclasses.replace(policy, scratch=f"{policy.temporary}/scratch")
    os.environ["TMPDIR"] = tempfile.tempdir = policy.temporary
    restrict(policy, *spill)
    enter(policy)


@functools.cache
def _install() -> None:
    for real, wrapper in patching.wrap(files.HANDLERS).items():
        for feature in ("fd", "dir_fd", "follow_symlinks", "effective_ids"):
            if real in (functions := getattr(os, f"supports_{feature}")):
                functions.add(wrapper)
    patching.wrap_on_import(libraries.HANDLERS | jvm.HANDLERS | connect.HANDLERS | workers.HANDLERS)
    sys.meta_path.insert(0, ScratchFinder)
    audit.install()
