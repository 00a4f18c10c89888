"""A three-job pipeline in project/, and incidents that spoil its last table.

The incidents, their oracles and their answers are model-labelled. The oracles are for seed 1.
"""

import shutil
from pathlib import Path
from random import Random

from . import data
from .incidents import INCIDENTS, Incident

__all__ = ["INCIDENTS", "JOBS", "Incident", "write"]

PROJECT = Path(__file__).parent / "project"
JOBS: tuple[str, str, str] = ("kerbside.jobs.bronze", "kerbside.jobs.silver", "kerbside.jobs.gold")


def write(folder: Path, incident: Incident | None = None, seed: int = 1) -> set[tuple[str, int]]:
    """Writes the project and its raw data, and returns the (file, line) places of the cause."""
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(PROJECT, folder, ignore=ignore, dirs_exist_ok=True, copy_function=shutil.copy)
    data.write(folder / "data" / "raw", Random(seed))
    return incident.apply(folder) if incident else set()
