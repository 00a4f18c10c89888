"""What a master's URL says about where tasks run."""

import os
import re

from ..analyzer.errors import Refusal

DEFAULT = "local[*]"
LOCAL = re.compile(r"local(?:\[\s*(\d+|\*)\s*(?:,\s*\d+\s*)?\])?")  # with its number of cores


def is_one_process(master: str) -> bool:
    return bool(LOCAL.fullmatch(master))


def is_cluster(master: str | None) -> bool:
    """Whether a run's executors are processes of their own. An embedded run has no master."""
    return bool(master and not is_one_process(master))


def is_this_machine(master: str) -> bool:
    return is_one_process(master) or master.startswith("local-cluster[")


def ignoring(master: str | None) -> str:
    """Returns the note for a script whose own master is a cluster."""
    return (
        f"The script's master, {master}, was ignored and the job ran on this machine. "
        "Pass --master to use a cluster."
    )


def require_this_machine(master: str) -> None:
    """Refuses a master whose executors could not reach the default store."""
    if not is_this_machine(master):
        raise Refusal(
            f"The executors of {master} write lineage, so they need a store that they all reach. "
            "Pass --store with a URL, such as s3://bucket/bigdebug, or a folder that is mounted "
            "on every machine. Under spark-submit, set `store` in [tool.bigdebug]."
        )


def is_submitted() -> bool:
    """Whether `spark-submit` started this process, and with it the JVM."""
    return "PYSPARK_GATEWAY_PORT" in os.environ
