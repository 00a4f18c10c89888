"""The job being served. Workers import the surface too, and have none."""

from typing import TYPE_CHECKING

from .shipped.errors import PySparkRuntimeError

if TYPE_CHECKING:
    from .job import ServedJob

jobs: "list[ServedJob]" = []  # the last is the current one


def current_job() -> "ServedJob":
    if not jobs:
        raise driver_only()
    return jobs[-1]


def driver_only() -> Exception:
    return PySparkRuntimeError(
        "[CONTEXT_ONLY_VALID_ON_DRIVER] The SparkContext can be used only on the driver, "
        "and not in a function that runs on workers or in a broadcast value."
    )
