"""Checks, before anything runs, that Spark can start here."""

import importlib.util
import os
import shutil
from importlib.machinery import PathFinder

from ....analyzer.errors import Refusal
from ...masters import is_submitted

OLDEST = (3, 5)


def has_spark() -> bool:
    return bool(importlib.util.find_spec("pyspark")) and not _is_client_only() and _has_java()


def require_spark(why: str) -> None:
    if not importlib.util.find_spec("pyspark"):
        raise Refusal(
            f"{why}, but pyspark is not installed. Install it: pip install pyspark pandas pyarrow"
        )
    if _is_client_only():
        raise Refusal(f"{why}, and pyspark-client has none. Name a server with --remote URL.")
    if not _has_java():
        home = os.environ.get("JAVA_HOME")
        where = f"JAVA_HOME ({home}) holds no Java" if home else "Java is not installed"
        raise Refusal(f"{why}, but {where}. Install Java 17 or later, and set JAVA_HOME to it.")
    from pyspark import __version__

    if tuple(map(int, __version__.split(".")[:2])) < OLDEST:
        raise Refusal(f"{why}, but pyspark {__version__} is too old. Install 3.5 or later.")


def require_client(why: str) -> None:
    remedy = "Install it: pip install pyspark-client, or pip install 'pyspark[connect]>=4'"
    try:
        import pyspark.sql.connect.session
    except ImportError as error:
        raise Refusal(f"{why}, but it does not import ({error}). {remedy}") from None
    if int(pyspark.__version__.partition(".")[0]) < 4:
        raise Refusal(f"{why}, of Spark 4 or later. {remedy}")


def require_arrow() -> None:
    if not importlib.util.find_spec("pyarrow"):
        raise Refusal(
            "DataFrames are replayed with pyarrow, which is not installed. The run is stored: "
            "pip install pandas pyarrow, and repeat the command without the script."
        )


def _is_client_only() -> bool:
    spec = importlib.util.find_spec("pyspark")
    folders = (spec and spec.submodule_search_locations) or ()
    # Under `spark-submit`, PySpark is in an archive.
    return bool(folders) and not PathFinder.find_spec("pyspark.java_gateway", list(folders))


def _has_java() -> bool:
    home = os.environ.get("JAVA_HOME")
    return is_submitted() or bool(shutil.which("java", path=home and os.path.join(home, "bin")))
