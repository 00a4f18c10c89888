"""What the code in a thread may do outside the job, and how it is stopped at anything else."""

import contextlib
import errno
import json
import os
import re
import shutil
import threading
import traceback
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn

from . import landlock
from .callers import callers, is_ours, users_line
from .overlay import Overlay

CHANGES_A_FILE = "changes a file in a way that cannot be redirected"
USES_THE_NETWORK = "uses the network"
STARTS_A_PROGRAM = "starts a program"
IS_DENIED = "was denied access to a file, as compiled code is when it writes outside scratch"

_DENIED_ON_SPARK = re.compile(
    r"PermissionError: \[Errno 13|Exception: .*\(Permission denied\)|file.AccessDeniedException"
    r"|IOException: Mkdirs failed"
)
_IN_TEXT = re.compile(rf"{__name__}.Blocked\w*: (.*):(\d+): it (.*)")


class Blocked(BaseException):
    """Stops the job at an effect. It is no Exception, so that users' handlers let it through."""

    def __init__(self, file: str, line: int, effect: str) -> None:
        super().__init__(file, line, effect)
        self.file, self.line = file, line  # empty and 0 if no code of the user's was running
        self.effect = effect  # completes "it ..."

    def at(self, error: BaseException) -> "Blocked":
        """Returns the same effect, at the user's last line in the error's traceback."""
        trace = list(traceback.walk_tb(error.__traceback__))
        return Blocked(*users_line(trace[::-1]), self.effect)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: it {self.effect}"


class BlockedInPool(Blocked, Exception):
    """Stops a thread or a fork of the job's. A pool waits for ever unless it gets an Exception."""


@dataclass(frozen=True)
class Policy:
    temporary: str  # a folder that goes when the debugger does
    scratch: str | None = None  # a run's, where the files that its job wrote are
    ours: tuple[str, ...] = ()  # other folders that are really written: the store and its key
    is_replay: bool = True  # its writes are thrown away; otherwise they stay in `scratch`
    is_pure: bool = False  # it may not write at all
    is_shared: bool = True  # the executors reach `scratch`
    permit: str = ""  # while this file exists, programs and the network are allowed

    @property
    def writable(self) -> tuple[str, ...]:
        return self.temporary, *self.ours

    @property
    def is_permitted(self) -> bool:
        return os.access(self.permit, os.F_OK)


class Guard:
    def __init__(self, policy: Policy, outer: "Guard | None" = None) -> None:
        self.policy, self.outer = policy, outer
        self.is_open, self._owner = True, _this_thread()
        self.has_written = False  # since the last action began
        self.read: set[str] = set()  # the paths that Spark was given to read
        self.doubts: list[str] = []  # on where Spark would have given another result
        self.later_doubts: list[str] = []  # those that hold if another action follows
        self.blocked: Blocked | None = None  # the first, even if the user's code caught it
        self.folders: dict[int, str] = {}  # the paths of open descriptors
        self.dropped: set[str] = set()  # paths and tables whose writes were computed, and not kept
        self.notes: list[str] = []  # on how the job was treated otherwise than Spark would
        if policy.is_replay or not policy.scratch:
            self.overlay = Overlay(f"{policy.temporary}/{uuid.uuid4().hex}", policy.scratch)
        else:
            self.overlay = Overlay(policy.scratch)
        self.notice = f"{self.overlay.folder}/blocked"
        self._ours = tuple(f"{each}/" for each in (*policy.writable, self.overlay.folder))

    def owns(self, path: str) -> bool:
        return f"{path}/".startswith(self._ours)

    def block(self, effect: str) -> NoReturn:
        blocked = Blocked(*users_line((frame, frame.f_lineno) for frame in callers()), effect)
        if not self.blocked and not self.policy.is_replay:  # for the driver, if this is a task
            with unguarded():
                os.makedirs(self.overlay.folder, exist_ok=True)
                with open(draft := f"{self.notice}-{os.getpid()}", "w") as file:
                    json.dump(blocked.args, file)
                os.replace(draft, self.notice)
        self.blocked = self.blocked or blocked
        raise blocked if self._owner == _this_thread() else BlockedInPool(*blocked.args)

    def reach_out(self, effect: str) -> None:
        """Blocks a program or a use of the network, unless it is ours or the user allowed it."""
        if not is_ours():
            with unguarded():
                is_permitted = self.policy.is_permitted
            if not is_permitted:
                self.block(effect)

    def check(self) -> None:
        """Raises what was blocked here or in a task of this run."""
        with unguarded():
            if not self.blocked and os.access(self.notice, os.F_OK):
                with open(self.notice) as file:
                    self.blocked = Blocked(*json.load(file))
        if self.blocked:
            raise self.blocked

    def before_action(self) -> None:
        self.check()  # for a script that has caught what stopped it
        self.doubts += self.later_doubts
        if self.has_written:
            self.has_written = False
            with unguarded():
                self.overlay.keep()

    def blocked_by(self, error: BaseException) -> Blocked | None:
        """Returns what stopped the job, if the error passes that on from the kernel or Spark."""
        if isinstance(error, Blocked):
            return Blocked(*error.args)
        try:
            text = str(error)
        except Exception:  # a user's own `__str__`
            return None
        if told := _IN_TEXT.search(text):
            return Blocked(told[1], int(told[2]), told[3])
        if landlock.is_applied and _is_a_denial(error, text):
            return Blocked("", 0, IS_DENIED).at(error)
        return None

    def close(self) -> None:
        self.is_open = False
        if self.policy.is_replay:
            with unguarded():
                if os.access(self.overlay.folder, os.F_OK):
                    shutil.rmtree(self.overlay.folder, ignore_errors=True)


class _Thread(threading.local):
    guard: Guard | None = None
    is_vetted = False  # the call under way has been checked, so what it does needs no second look


thread = _Thread()


def current() -> Guard | None:
    """Returns this thread's guard or, if that has been closed, the nearest open one around it."""
    guard = thread.guard
    while guard and not guard.is_open:
        guard = guard.outer
    return guard


@contextlib.contextmanager
def unguarded() -> Iterator[None]:
    guard, thread.guard = thread.guard, None
    try:
        yield
    finally:
        thread.guard = guard


@contextlib.contextmanager
def vetted() -> Iterator[None]:
    earlier, thread.is_vetted = thread.is_vetted, True
    try:
        yield
    finally:
        thread.is_vetted = earlier


@contextlib.contextmanager
def despite(blocked: Blocked) -> Iterator[None]:
    """Lets one more action run after the job was blocked."""
    guard = current()
    assert guard
    guard.blocked = None
    with unguarded(), contextlib.suppress(FileNotFoundError):
        os.remove(guard.notice)
    try:
        yield
    finally:
        guard.blocked = blocked


def raise_if_blocked(error: BaseException) -> None:
    """Keeps an error that the guard caused from being taken for a fault of the job's."""
    if (guard := current()) and (blocked := guard.blocked_by(error)):
        guard.blocked = guard.blocked or blocked
        raise blocked from None


def _this_thread() -> tuple[int, int]:
    return os.getpid(), threading.get_ident()


def _is_a_denial(error: BaseException, text: str) -> bool:
    """Whether the kernel refused a write. A message may only be quoting a record."""
    if type(error).__module__.startswith(("py4j", "pyspark")):
        return bool(_DENIED_ON_SPARK.search(text))
    if isinstance(error, OSError) and error.filename:
        return error.errno == errno.EACCES and not _is_unreadable(error.filename)
    is_compiled = isinstance(error, OSError) or type(error).__module__ not in (
        "builtins",
        "__main__",
    )
    return is_compiled and "Permission denied" in text


def _is_unreadable(path: str) -> bool:
    return os.path.exists(path) and not os.access(path, os.R_OK)
