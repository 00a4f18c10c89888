"""Starts this command again. It imports almost nothing, since a command may do so twice."""

import os
import sys
from collections.abc import Mapping, Sequence

HASH_SEED = {"PYTHONHASHSEED": "0"}  # that of Spark's workers, which decides partitions


def fix_hash_seed() -> None:
    """Replaces this process with one that has the hash seed of Spark's workers, unless it has."""
    if not os.environ.items() >= HASH_SEED.items():
        os.environ.update(HASH_SEED)
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def run_python(arguments: Sequence[str], environment: Mapping[str, str]) -> int:
    """Runs an interpreter on this process's terminal, and returns its exit status."""
    import subprocess

    return subprocess.call([sys.executable, *arguments], env=environment)
