"""Fingerprints a script's functions and data, knowing what is the user's and what is ours."""

import functools
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

from ...analyzer.reuse.classes import ClassIds
from ...analyzer.reuse.fingerprints import OURS, Fingerprinter, Pickled
from ...analyzer.reuse.functions import FunctionFacts, reaching
from ...analyzer.reuse.libraries import Doubt
from ..sources import is_users
from ..surface.shipped import parts
from ..surface.shipped.variables import Accumulator, Broadcast

# These read files, but only those that a step's records name, and whose versions count.
_READERS = (parts.WholeFile, parts.read_text, parts.read_bytes, parts.read_records)


def fingerprinter_for(script: str, reads_source: bool = True) -> Fingerprinter:
    is_library = _library_test(script)
    # A stored instance brings its class's methods, which must find their broadcasts in this run.
    for_classes = Fingerprinter(
        is_library, functools.partial(_stand_in, keyed=True), reads_source=False
    )
    class_ids = ClassIds(lambda cls: for_classes.of(cls).digest)
    return Fingerprinter(is_library, _stand_in, class_ids, reads_source)


def state_fingerprinter_for(script: str) -> Fingerprinter:
    """Returns a task's fingerprinter, for which a broadcast is the value that its worker holds."""
    return Fingerprinter(_library_test(script), _held, reads_source=False)


def examine_data(partitions: Sequence[list[bytes]], fingerprinter: Fingerprinter) -> FunctionFacts:
    whole = fingerprinter.of([list(map(Pickled, each)) for each in partitions])
    return reaching(FunctionFacts(whole.digest, mutates=whole.mutates), whole, fingerprinter)


def _library_test(script: str) -> Callable[[str], bool]:
    return functools.cache(functools.partial(_is_library, os.path.dirname(script)))


def _is_library(folder: str, module: str) -> bool:
    if module.partition(".")[0] in ("__main__", OURS) or module.startswith("namedtuple_"):
        return False
    file = getattr(sys.modules.get(module), "__file__", None)
    return not (file and is_users(file, folder))


def _stand_in(value: Any, keyed: bool = False) -> Any:
    if isinstance(value, Accumulator):
        raise Doubt("adds to an accumulator")
    if isinstance(value, Broadcast):
        key, digest = value.__reduce__()[1]
        return (key, digest) if keyed else Pickled(value.pickled, key)
    return value.__name__ if any(value is reader for reader in _READERS) else value


def _held(value: Any) -> Any:
    return [value.value] if isinstance(value, Broadcast) else _stand_in(value)
