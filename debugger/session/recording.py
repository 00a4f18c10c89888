"""Turns the recording of an open session on. It stays on until the process ends."""

import contextlib
import functools
import importlib
import importlib.util
import sys
from typing import TYPE_CHECKING

from ...analyzer.errors import Refusal
from ...runner.patches import Patches
from ...runner.surface.active import jobs

if TYPE_CHECKING:
    from ...runner.session.frames import SessionRecorder

_CONNECT = "pyspark.sql.connect.session"
_patches = Patches()  # never undone


def record() -> None:
    """From here on, DataFrame and RDD calls are recorded with their source lines."""
    if jobs:  # the command is running the script, and records it itself
        return
    if not importlib.util.find_spec("pyspark"):
        raise Refusal(
            "There is nothing to record: neither pyspark nor pyspark-client is installed."
        )
    with contextlib.suppress(ImportError):  # its libraries are optional
        importlib.import_module(_CONNECT)
    recorder()


def recorder() -> "SessionRecorder":
    """Returns the recorder, which hears of every kind of session that has been imported."""
    if _CONNECT in sys.modules:
        _hook_connect()
    return _recorder()


@functools.cache
def _recorder() -> "SessionRecorder":
    from ...runner.dataframe.classes import has_classic
    from ...runner.dataframe.hooks import hook_functions, hook_methods
    from ...runner.session.frames import SessionRecorder
    from ...runner.session.rdds import hook_rdds

    made = SessionRecorder()
    hook_functions(made, _patches)
    if has_classic():
        hook_methods(made, _patches, of_connect=False)
        hook_rdds(_patches)
    return made


@functools.cache
def _hook_connect() -> None:
    from ...runner.dataframe.hooks import hook_methods

    hook_methods(_recorder(), _patches, of_connect=True)
