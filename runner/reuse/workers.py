"""How an engine's workers are set up, where that is not as the driver is."""

import functools
import locale
import operator
import os
import sys
import time
from typing import Any

from ..masters import is_cluster


def workers_of(engine: Any) -> object:
    """Describes the workers' setup. It is the same for both engines if Spark's are as ours are."""
    if not (jvm := getattr(engine, "jvm", None)):
        return [], False
    context = jvm.context
    # The path holds the run's own folders. The modules that it leads to are compared one by one.
    added = {each for each in context.environment.items() if each[0] != "PYTHONPATH"}
    is_elsewhere = is_cluster(context.master) or context.pythonExec != sys.executable
    return sorted(added - {("PYTHONHASHSEED", "0")}), is_elsewhere and _asked(engine)


@functools.lru_cache(maxsize=1)
def _asked(engine: Any) -> object:
    return engine.map(operator.call, [_interpreter])


def _interpreter() -> object:
    import numpy

    zone = time.tzname, time.timezone, os.environ.get("TZ")
    return sys.version, numpy.__version__, zone, locale.setlocale(locale.LC_ALL)
