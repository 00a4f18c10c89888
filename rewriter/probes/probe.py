"""The object that the wrappers in probed code call."""

import sys
import weakref
from collections.abc import Sequence
from types import FrameType
from typing import Any, Protocol

from .taps import Tap


class Listener(Protocol):
    def fire(self, tap: Tap, frame: FrameType, value: Any, old: Any) -> Any:
        """Is told of a value, and returns it."""


class Probe:
    def __init__(self, taps: Sequence[Tap], recorder: Listener | None) -> None:
        self._taps = taps
        self._recorder = recorder
        _probes[id(self)] = self

    def tap(self, number: int, value: Any, old: object = None) -> Any:
        if self._recorder is None:
            return value
        return self._recorder.fire(self._taps[number], sys._getframe(1), value, old)

    def __reduce__(self) -> tuple[Any, ...]:
        """A record can carry its class, and so probed code, through a pickle."""
        return _find_probe, (id(self),)


_probes: "weakref.WeakValueDictionary[int, Probe]" = weakref.WeakValueDictionary()


def _find_probe(key: int) -> Probe:
    return _probes.get(key) or Probe((), None)
