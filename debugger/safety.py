"""Sets up the guard for a run and its replays, and says why it stopped one."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from ..analyzer.errors import Refusal
from ..runner.effects import guarding
from ..runner.effects.guard import Blocked, Policy, unguarded
from ..runner.masters import is_this_machine
from ..runner.places import LocalPlace
from ..runner.process import temporary
from ..runner.store.folder import RunFolder
from ..runner.store.store import Store


class StoppedAtEffect(Refusal):
    """The job, or a replay of it, came to an effect that cannot be redirected."""

    def __init__(self, message: str, effect: str = "") -> None:
        super().__init__(message)
        self.effect = effect


def policy_of(folder: RunFolder, master: str | None, is_replay: bool) -> Policy:
    is_far, is_folder = master and not is_this_machine(master), isinstance(folder.place, LocalPlace)
    return Policy(
        temporary.folder(),
        os.path.realpath(scratch_of(folder, master)),
        Store.holding(folder).writable_folders,
        is_replay,
        is_shared=is_folder or not is_far,
        permit=_permit(),
    )


def scratch_of(folder: RunFolder, master: str | None) -> str:
    """On a cluster, scratch is in the store, which executors reach."""
    is_shared = master and not is_this_machine(master) and isinstance(folder.place, LocalPlace)
    return (folder.place / "scratch").path if is_shared else str(folder.private / "scratch")


def describe(blocked: Blocked) -> str:
    """Describes the effect, as in "job.py:12 starts a program"."""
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
    """Guards calls of a run's functions. They see the files that it wrote, and write nothing."""
    try:
        with guarding.guarded(policy_of(folder, folder.record.master, is_replay=True)):
            yield
    except Blocked as blocked:
        raise StoppedAtEffect(why_not_replayed(blocked), describe(blocked)) from None


def permit_replays() -> None:
    """Lets replays start programs and use the network, until `forbid_effects`."""
    Path(_permit()).touch()


def forbid_effects() -> None:
    """Ends `permit_replays`. Call it before any edited code runs."""
    with unguarded():
        Path(_permit()).unlink(missing_ok=True)


def _permit() -> str:
    return f"{temporary.folder()}/effects-allowed"
