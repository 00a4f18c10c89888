"""Says in a few lines why Spark gave up on a job, when no record is to blame."""

import re

from ....analyzer.errors import Refusal
from ...engine import TaskDied

LONGEST = 400  # characters of Spark's own words


def explained(error: str, python: str, store: str | None) -> Refusal:
    if lacking := re.search(r"ModuleNotFoundError: No module named '([\w.]+)'", error):
        return Refusal(
            f"The executors' Python ({python}) lacks {lacking[1].partition('.')[0]}. Install it "
            "there, or set PYSPARK_PYTHON to a Python that has it."
        )
    if re.search("PYTHON_VERSION_MISMATCH|Cannot run program", error):
        return Refusal(
            f"The executors' Python ({python}) is missing, or of another version than this one. "
            "Set PYSPARK_PYTHON to one of the same version."
        )
    if store and re.search(rf"(FileNotFound|Permission)Error.*{re.escape(store)}", error):
        return Refusal(
            f"The executors cannot write to {store}. Pass --store with a URL, or a folder that "
            "is mounted on every machine."
        )
    if "Python worker exited unexpectedly" in error:
        advice = "Look in the job's functions for a crash in native code, or for lack of memory."
        return TaskDied(f"One of Spark's Python workers died. {advice}", None, -1)
    said = re.findall(r"^(?:: |Caused by: )?([\w.]+(?:Error|Exception): .*)$", error, re.MULTILINE)
    inner = next((line for line in reversed(said) if "." not in line.partition(":")[0]), None)
    cause = inner or next(iter(said), error.partition("\n")[0])
    return Refusal(f"Spark gave up on the job: {cause[:LONGEST]}")
