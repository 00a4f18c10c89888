"""Shared values: a file each for replays, and a real broadcast for the stages that use them."""

import hashlib
from typing import Any

import pyspark

from ...stages.stage import Stage
from ...store.blocks import BlockStore

_broadcast = pyspark.SparkContext.broadcast  # the real one, which the script's context hides


class Broadcasts:
    def __init__(self, store: BlockStore) -> None:
        self._store = store
        self.context: Any = None
        self._real: dict[int, Any] = {}
        self._digests: dict[int, bytes] = {}
        self._within: dict[int, set[int]] = {}  # a value may hold other broadcasts
        for key in store.shared_keys():
            self._note(key, store.shared(key))

    def attach(self, context: Any) -> None:
        self.context = context
        self._real.clear()

    def add(self, key: int, value: bytes) -> None:
        self._store.put(self._store.shared_path(key), [(0, value)])
        self._note(key, value)

    def real(self, key: int) -> Any:
        if key not in self._real:
            self._real[key] = _broadcast(self.context, self._store.shared(key))
        return self._real[key]

    def release(self, key: int) -> None:
        if key in self._real:
            self._real[key].unpersist()

    def used_by(self, stage: Stage) -> dict[int, Any]:
        """Returns the broadcasts that the stage uses. Sending all would be quadratic in a loop."""
        closures = filter(None, [stage.consumer, *(step.closure for step in stage.steps.values())])
        keys = set().union(*(self._named_in(closure.pickled) for closure in closures))
        return {key: self.real(key) for key in keys}

    def _note(self, key: int, value: bytes) -> None:
        self._within[key] = self._named_in(value)
        self._digests[key] = hashlib.blake2b(value, digest_size=16).digest()

    def _named_in(self, pickled: bytes) -> set[int]:
        """Returns the keys of the broadcasts in a pickle, found by their values' digests."""
        named = {key for key, digest in self._digests.items() if digest in pickled}
        return named.union(*(self._within[key] for key in named))
