"""`%load_ext bigdebug`, and the magic `%bigdebug`."""

import sys
from typing import Any

from ...analyzer.errors import Refusal
from .recording import record


def load_ipython_extension(shell: Any) -> None:
    record()
    shell.register_magic_function(_explain_last_error, "line", "bigdebug")


def _explain_last_error(_: str) -> Any:
    """Names the row on which the last failed cell died, in a udf or in one of Spark's functions."""
    from .questions import explain_crash

    if not (error := getattr(sys, "last_value", None)):
        raise Refusal("No cell has failed. For a wrong value, call bigdebug.why(frame, condition).")
    return explain_crash(error)
