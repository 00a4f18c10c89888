"""Runs around the user's functions on a worker, to see that they only compute their results.

Reading their code says so first. This catches what that missed.
"""

import contextlib
import dataclasses
import functools
import importlib
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ...analyzer.closures import Closure
from ...analyzer.errors import Refusal, logger
from ...analyzer.reuse.fingerprints import Imported
from ...analyzer.reuse.functions import FunctionFacts
from ..effects.audit import Effect, listening
from ..engine import Engine
from ..stages.stage import TaskEffects
from .examining import fingerprinter_for, state_fingerprinter_for
from .loaded import users_modules

_read_on_import: set[str] = set()  # by this worker, which imports each module only once


class _Prevented(BaseException):
    """Stops a function at an effect. It is no Exception, so that users' handlers let it through."""


@dataclass(frozen=True)
class Inspection:
    script: str
    modules: tuple[str, ...] = ()  # that the tasks which reuse spared would have imported
    # What these reach in the worker's modules and broadcasts is compared before and after.
    closures: tuple[Closure, ...] = ()
    imported: tuple[Imported, ...] = ()
    is_extra: bool = False  # a fresh run would not make these calls, so no effect may happen

    @contextlib.contextmanager
    def __call__(self, observed: TaskEffects) -> Iterator[None]:
        """Raises Refusal if it prevented an effect."""

        def hear(event: Effect) -> None:
            if not event.importing:
                observed.effect = observed.effect or event.words
                if self.is_extra:
                    raise _Prevented
            elif event.path and not event.writes:
                _read_on_import.add(event.path)

        with listening(hear, self.script):
            for module in self.modules:
                if module not in sys.modules:
                    importlib.import_module(module)
            before = self._state()
            try:
                yield
            finally:
                if self.is_extra and observed.effect:
                    raise Refusal(f"a function {observed.effect}, which must not be repeated")
            observed.left_state = self._state() != before
        observed.files, observed.modules = set(_read_on_import), users_modules(self.script)

    def _state(self) -> list[str]:
        if not (self.closures or self.imported):
            return []
        fingerprinter = state_fingerprinter_for(self.script)
        return [
            *(fingerprinter.of(_functions(closure)).digest for closure in self.closures),
            *(each.digest_here(fingerprinter) for each in self.imported),
        ]


def _functions(closure: Closure) -> object:
    try:
        return closure.thaw()
    except Exception:  # the task will meet it too, and say why
        return None


def are_found(script: str, wanted: list[Imported]) -> tuple[list[bool], TaskEffects]:
    """Whether the modules are so in this process, once it has imported them all."""
    fingerprinter, observed = fingerprinter_for(script, reads_source=False), TaskEffects()
    with Inspection(script)(observed):
        for each in wanted:
            each.load()
        found = [each.digest_here(fingerprinter) == each.digest for each in wanted]
    return found, observed


class ImportCheck:
    """Checks that workers, which import the user's modules afresh, find what the driver does."""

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
                logger.debug("A worker's imports failed.", exc_info=True)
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
