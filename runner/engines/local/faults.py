"""When to give up on a worker or a task, and what the user is told."""

import errno
import pickle
from dataclasses import dataclass

from ....analyzer.errors import Refusal
from ...engine import TaskDied
from ...stages.stage import Stage
from .messages import WorkerError
from .schedule import Work

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
CLOSED = "The job has stopped, so this action cannot finish."


@dataclass(frozen=True)
class Timeouts:
    tick: float = 0.25  # seconds between heartbeats, and between the supervisor's rounds
    hung: float = 10.0  # seconds without a heartbeat or any use of the processor
    straggler: float = 3.0  # seconds before any task gets a backup attempt
    slowdown: float = 4.0  # and how many times its stage's median it must have taken
    attempts: int = 4  # as in Spark


def kept_dying(work: Work, death: str) -> TaskDied:
    """Returns the job's error, which names the task where a search for the record can start."""
    stage = work.program if isinstance(work.program, Stage) else None
    task = "A replay"
    if stage:
        call = stage.steps[stage.root].call
        task = f"Partition {work.partition} of the {call.method} at {call.file}:{call.line}"
    advice = "Look in its functions for a crash in native code or a call that ends the process."
    if death.endswith("SIGKILL"):
        advice = "It may have run out of memory: use more partitions or fewer --workers."
    message = f"{task} lost its worker {work.deaths} times; the last one {death}. {advice}"
    return TaskDied(message, stage, work.partition)


def error_of(failure: WorkerError, folder: str) -> BaseException:
    """Returns what a worker raised, to be raised again in the driver."""
    try:
        error: BaseException = pickle.loads(failure.error)
    except Exception:
        error = RuntimeError(failure.text.splitlines()[-1])
    if not isinstance(error, Refusal):
        error.add_note(f"On a worker:\n{failure.text}")
    return explained(error, folder)


def explained(error: BaseException, folder: str) -> BaseException:
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return Refusal(
            f"The job could not write its data ({error.strerror}). Free some space, above all on"
            f" the disk that holds {folder}, and run it again."
        )
    return error
