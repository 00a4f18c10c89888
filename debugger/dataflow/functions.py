"""Lets the user's functions be called again, one record at a time, as in a trial."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...analyzer.closures import Adapter
from ...runner.stages.running import Running, dry_run, working


@dataclass(eq=False)
class ReplayedFunctions:
    make: Callable[[Adapter], Sequence[Any]]
    shared: Callable[[int], bytes] | None = None  # gives an RDD job's broadcast values
    _adapted: dict[int, Any] = field(default_factory=dict)

    def thaw(self, adapt: Adapter) -> Sequence[Any]:
        return self.make(adapt)

    @contextlib.contextmanager
    def running(self, adapt: Adapter, partition: int) -> Iterator[None]:
        shared = self.shared
        with (
            working(shared and Running(-1, partition, shared, {}, adapt, self._adapted)),
            dry_run(),
        ):
            yield
