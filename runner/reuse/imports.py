"""Checks that workers find in the user's modules what the driver does.

They import those afresh: with other arguments, and without what the script did to them.
"""

import dataclasses
import functools
import logging
from collections.abc import Callable, Sequence

from ...analyzer.reuse.fingerprints import Imported
from ...analyzer.reuse.functions import FunctionFacts
from ..engine import Engine
from ..stages.stage import TaskEffects
from .inspection import are_found


class Imports:
    def __init__(self, script: str, note: Callable[[TaskEffects], None] = lambda _: None) -> None:
        """`note` hears what the worker imported and read."""
        self.script, self.note = script, note
        self._agreed: dict[Imported, bool] = {}

    def confirmed(self, facts: Sequence[FunctionFacts], engine: Engine) -> list[FunctionFacts]:
        """Returns the same facts, but in doubt wherever a worker disagrees with them."""
        wanted = [each.imported for each in facts if each.imported]
        if wanted or self._agreed:  # the user's modules may change libraries as they are imported
            wanted += [each.libraries for each in facts if each.libraries]
        if asked := [each for each in dict.fromkeys(wanted) if each not in self._agreed]:
            try:
                [(answers, observed)] = engine.map(
                    functools.partial(are_found, self.script), [asked]
                )
            except Exception:  # the job will meet it too, and say why
                logging.getLogger(__name__).debug("A worker's imports failed.", exc_info=True)
                answers, observed = [False] * len(asked), TaskEffects()
            self.note(observed)
            self._agreed.update(zip(asked, answers, strict=True))
        return list(map(self._confirmed, facts))

    def _confirmed(self, facts: FunctionFacts) -> FunctionFacts:
        for imported in filter(None, (facts.imported, facts.libraries)):
            if not self._agreed.get(imported, True):
                modules = " or ".join(imported.modules)
                differs = "that differs on the workers, which import it afresh"
                return dataclasses.replace(facts, doubt=f"reads a value in {modules} {differs}")
        return facts
