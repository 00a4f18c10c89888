"""Checks that workers find in the user's modules what the driver does.

They import those afresh: with other arguments, and without what the script did to them.
"""

import dataclasses
import functools
from collections.abc import Sequence

from ...analyzer.reuse.fingerprints import Imported
from ...analyzer.reuse.functions import Facts
from ..engines.engine import Engine
from .examining import fingerprinter_for


class Imports:
    def __init__(self, script: str) -> None:
        self.script = script
        self._agreed: dict[Imported, bool] = {}

    def confirmed(self, facts: Sequence[Facts], engine: Engine) -> list[Facts]:
        """The same facts, but in doubt wherever a worker disagrees with them."""
        if asked := list({each.imported for each in facts if each.imported} - self._agreed.keys()):
            try:
                answers = engine.map(functools.partial(is_found, self.script), asked)
            except Exception:  # the job will meet it too, and say why
                answers = [False] * len(asked)
            self._agreed.update(zip(asked, answers, strict=True))
        return list(map(self._confirmed, facts))

    def _confirmed(self, facts: Facts) -> Facts:
        if not facts.imported or self._agreed[facts.imported]:
            return facts
        modules = " or ".join(facts.imported.modules)
        doubt = f"reads a value in {modules} that differs on the workers, which import it afresh"
        return dataclasses.replace(facts, doubt=doubt)


def is_found(script: str, imported: Imported | None) -> bool:
    """Whether the modules are so in this process, now."""
    return not imported or imported.is_found(fingerprinter_for(script))
