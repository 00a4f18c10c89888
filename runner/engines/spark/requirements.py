"""Checks, before anything runs, that Spark can start here."""

import importlib.util
import os
import shutil

from ....analyzer.errors import Refusal
from .masters import is_submitted

OLDEST = (3, 5)


def require_spark(why: str) -> None:
    if not importlib.util.find_spec("pyspark"):
        raise Refusal(
            f"{why}, but pyspark is not installed. Install it: pip install pyspark pandas pyarrow"
        )
    home = os.environ.get("JAVA_HOME")
    if not is_submitted() and not shutil.which("java", path=home and os.path.join(home, "bin")):
        where = f"JAVA_HOME ({home}) holds no Java" if home else "Java is not installed"
        raise Refusal(f"{why}, but {where}. Install Java 17 or later, and set JAVA_HOME to it.")
    from pyspark import __version__

    if tuple(map(int, __version__.split(".")[:2])) < OLDEST:
        raise Refusal(f"{why}, but pyspark {__version__} is too old. Install 3.5 or later.")
