"""Tells from the stack whose code is making a call: the user's, a library's or ours."""

import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from types import FrameType

from ..sources import FRAMEWORKS, is_users

_PACKAGE = __name__.partition(".")[0]
# The code that does the debugger's and Spark's own input and output. It calls no user's function.
_TRUSTED = (
    *(
        f"{_PACKAGE}.runner.{name}"
        for name in """inputs places encryption store lineage sources stand_ins reuse process
        stages.spill stages.persisted stages.live.channel
        engines.local.engine engines.local.remote engines.local.supervisor engines.spark.frames
        engines.spark.shipping engines.spark.executor._kept engines.spark.requirements
        surface.added surface.rdd.saves surface.shipped.parts""".split()
    ),
    f"{_PACKAGE}.debugger.repair.excerpt",
    *"""py4j pyspark.java_gateway pyspark.util.local_connect_and_auth pyspark.accumulators
    pyspark.context pyspark.core.context pyspark.broadcast pyspark.core.broadcast pyspark.shuffle
    pyspark.daemon pyspark.rdd._create_local_socket pyspark.util._create_local_socket""".split(),
)
_LIBRARY = re.compile(
    rf"<frozen |{re.escape(sysconfig.get_path('stdlib'))}/|.*/(site-packages|dist-packages|fsspec)/"
)


def is_ours() -> bool:
    """Whether the call in progress is the debugger's or Spark's own, through any libraries."""
    for frame in callers():
        module, code = str(frame.f_globals.get("__name__")), frame.f_code
        if is_framework(frame):
            return f"{module}.{code.co_name}".startswith(_TRUSTED)
        if code.co_name == "<module>" or not is_library(frame):
            return False
    return False


def origin(folder: str) -> tuple[bool, bool]:
    """Whether the user's code made the call, through any libraries, and whether on import.

    `folder` is the script's.
    """
    is_users_doing = False
    for frame in callers():
        module, file = frame.f_globals.get("__name__"), frame.f_code.co_filename
        if file.startswith("<frozen importlib"):
            return is_users_doing, True
        if file.startswith(f"<{_PACKAGE} "):  # a generated loop, which calls the user's functions
            return True, False
        if is_framework(frame) or module == "linecache":  # they read files for their own sake
            break
        is_users_doing = is_users_doing or module == "__main__" or is_users(file, folder)
    return is_users_doing, False


def is_framework(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] in FRAMEWORKS


def is_library(frame: FrameType) -> bool:
    return bool(_LIBRARY.match(frame.f_code.co_filename))


def callers() -> Iterator[FrameType]:
    """Yields the frames of the stack, nearest first, except those of this package."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if frame.f_globals.get("__package__") != __package__:
            yield frame
        frame = frame.f_back


def users_line(frames: Iterable[tuple[FrameType, int]]) -> tuple[str, int]:
    for frame, line in frames:
        is_file = os.path.isabs(frame.f_code.co_filename)
        if is_file and not is_framework(frame) and not is_library(frame):
            return frame.f_code.co_filename, line
        if frame.f_globals.get("__name__") == f"{_PACKAGE}.cli.entry":
            break  # what lies beyond is our console script
    return "", 0
