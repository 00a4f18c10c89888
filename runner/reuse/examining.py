"""Fingerprints a script's functions and data, knowing what is the user's and what is ours."""

import functools
import os
import sys
from collections.abc import Sequence
from typing import Any

from ...analyzer.reuse.classes import ClassIds
from ...analyzer.reuse.fingerprints import OURS, Fingerprinter, Pickled
from ...analyzer.reuse.functions import Facts
from ...analyzer.reuse.libraries import Doubt
from ..sources import is_users
from ..surface.shipped import parts
from ..surface.shipped.variables import Accumulator, Broadcast

# These read files, but only those that a step's records name, with sizes and modification times.
_READERS = (parts.WholeFile, parts.read_text, parts.read_bytes, parts.read_records)


def fingerprinter_for(script: str) -> Fingerprinter:
    is_library = functools.cache(functools.partial(_is_library, os.path.dirname(script)))
    # A stored instance brings its class's methods, which must find their broadcasts in this run.
    for_classes = Fingerprinter(is_library, functools.partial(_stand_in, keyed=True))
    return Fingerprinter(is_library, _stand_in, ClassIds(lambda cls: for_classes.of(cls).digest))


def examine_data(partitions: Sequence[list[bytes]], fingerprinter: Fingerprinter) -> Facts:
    try:
        whole = fingerprinter.of([list(map(Pickled, each)) for each in partitions])
        return Facts(whole.digest, imported=fingerprinter.imported(whole))
    except Doubt as doubt:
        return Facts(doubt=str(doubt))


def _is_library(folder: str, module: str) -> bool:
    if module.partition(".")[0] in ("__main__", OURS) or module.startswith("namedtuple_"):
        return False
    file = getattr(sys.modules.get(module), "__file__", None)
    return not (file and is_users(file, folder))


def _stand_in(value: Any, keyed: bool = False) -> Any:
    if isinstance(value, Accumulator):
        raise Doubt("adds to an accumulator")
    if isinstance(value, Broadcast):
        return value.__reduce__()[1] if keyed else Pickled(value.pickled)
    return value.__name__ if any(value is reader for reader in _READERS) else value
