"""What a master's URL says about where tasks run."""

import os
import re

DEFAULT = "local[*]"


def is_one_process(master: str) -> bool:
    return bool(re.fullmatch(r"local(\[\s*(\d+|\*)\s*(,\s*\d+\s*)?\])?", master))


def is_cluster(master: str | None) -> bool:
    """Whether a run's executors are processes of their own. An embedded run has no master."""
    return bool(master and not is_one_process(master))


def is_this_machine(master: str) -> bool:
    return is_one_process(master) or master.startswith("local-cluster[")


def is_submitted() -> bool:
    """Whether `spark-submit` started this process, and with it the JVM."""
    return "PYSPARK_GATEWAY_PORT" in os.environ
