"""Keeps the script's own classes the same from run to run.

cloudpickle sends such a class along with its instances, under an id by which each process knows
it again. With its own random ids, a stored record would be no instance of this run's class.
"""

import io
import pickle
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

from cloudpickle import cloudpickle

from .libraries import Doubt

_HOOKS = ("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__")
_TRUSTED = {*sys.stdlib_module_names, "numpy", "pyspark", __name__.partition(".")[0]}


class ClassIds:
    def __init__(self, fingerprint: Callable[[type], str]) -> None:
        self._fingerprint = fingerprint
        self._given: Counter[str] = Counter()  # a factory may make several classes that are alike

    def __call__(self, cls: type) -> str:
        """Returns the class's id, made of its fingerprint unless it has been pickled already."""
        if cls not in cloudpickle._DYNAMIC_CLASS_TRACKER_BY_CLASS:
            digest = self._fingerprint(cls)
            self._given[digest] += 1
            name = f"{digest}-{self._given[digest]}"
            cloudpickle._DYNAMIC_CLASS_TRACKER_BY_CLASS[cls] = name
            cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID[name] = cls
        return str(cloudpickle._DYNAMIC_CLASS_TRACKER_BY_CLASS[cls])


def chooses_its_state(cls: type) -> bool:
    """Whether the user's code decides what a pickle of its instance holds."""
    own = (base for base in cls.__mro__ if base.__module__.partition(".")[0] not in _TRUSTED)
    return any(hook in vars(base) for base in own for hook in _HOOKS)


def defines_classes(pickled: bytes) -> bool:
    """Whether loading it would put the classes that it carries back as they then were."""
    return b"_make_skeleton_" in pickled


class _Inert:
    """Stands for whatever a pickle names, so that reading it runs none of the user's code."""

    def __init__(self, *_: object, **__: object) -> None:
        pass

    def __call__(self, *_: object) -> "_Inert":
        return self

    __setstate__ = __setitem__ = append = extend = add = __init__


def globals_in(pickled: bytes) -> list[Any]:
    """Returns the classes and functions that a pickle of data names.

    Raises Doubt if it carries any.
    """
    found: list[Any] = []

    class GlobalsFinder(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            if module.startswith("cloudpickle"):
                raise Doubt("takes the script's own classes or functions as data")
            found.append(super().find_class(module, name))
            return _Inert

    if pickle.STACK_GLOBAL in pickled:
        GlobalsFinder(io.BytesIO(pickled)).load()
    return found
