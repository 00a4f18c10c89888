"""The cases of the accuracy benchmark: correct jobs, known faults and injected ones."""

import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from traceback import extract_tb
from typing import Any

import corpus
from corpus import Fault, Subject, Variant, reference

from .mutants import STRUCTURAL, Mutant, mutants
from .spans import Span, Target, spans_of

CORRECT = "correct jobs"
KNOWN_CODE, KNOWN_DATA = "known, in the code", "known, in the data"
SMALL, LARGE, CRASHING = "injected, small edits", "injected, structural", "injected, crashing"

# How many mutants of each subject.
QUOTAS = {
    "rdd": {SMALL: 6, LARGE: 2, CRASHING: 1},
    "iterative": {SMALL: 2},
    "dataframe": {SMALL: 4, LARGE: 1},
}
PATIENCE = 60  # seconds, after which a mutant or a repair is taken to loop for ever


@dataclass(frozen=True)
class Case:
    group: str
    variant: Variant
    target: Target | None = None  # None if no operation is to blame

    @property
    def name(self) -> str:
        return f"{self.variant.subject.name}/{self.variant.folder.name}"


def cases(subject: Subject, root: Path, lines: int | None, seed: int) -> Iterator[Case]:
    def written(fault: Fault | None) -> Variant:
        folder = root / (fault.name if fault else "correct")
        return corpus.write(subject, folder, fault, lines=lines, seed=seed)

    correct = written(None)
    yield Case(CORRECT, correct)
    for fault in subject.faults:
        yield Case(KNOWN_CODE if fault.old else KNOWN_DATA, written(fault), _target(subject, fault))

    right = corpus.outputs(correct)
    wanted = dict(QUOTAS[subject.family])
    every = list(mutants(subject))
    for mutant in Random(f"{subject.name} {seed}").sample(every, len(every)):
        group = LARGE if mutant.kind in STRUCTURAL else SMALL
        if not wanted.get(group):
            continue
        trial = corpus.write(subject, root / "trial", mutant.fault, lines=lines, seed=seed)
        if (exposed := _exposed(trial, mutant, right)) is None:
            continue
        group = CRASHING if exposed.symptom == "crash" else group
        if wanted.get(group):
            wanted[group] -= 1
            yield Case(group, written(exposed), mutant.target)


def _exposed(trial: Variant, mutant: Mutant, right: list[Any]) -> Fault | None:
    """The fault, with how it shows. None if it changes no output, hangs or breaks the driver."""
    try:
        with patience():
            records = corpus.outputs(trial)
    except TimeoutError:
        return None
    except Exception as error:
        on_a_record = trial.subject.family == "rdd" and _raised_on_a_record(error)
        return replace(mutant.fault, symptom="crash") if on_a_record else None
    if corpus.same(records, right):
        return None
    try:
        passes = False not in {corpus.holds(trial.subject.test, record) for record in records}
    except Exception:
        passes = True  # a test that raises is no oracle
    return replace(mutant.fault, labelled=passes)


def _raised_on_a_record(error: Exception) -> bool:
    """Whether a function that was given to the RDD API raised, and not the driver or the API."""
    files = [frame.filename for frame in extract_tb(error.__traceback__)]
    return reference.__file__ in files and files[-1] != reference.__file__


def _target(subject: Subject, fault: Fault) -> Target | None:
    """Where a known fault's operation is: its code nearest the edit, or the first."""
    if not fault.operation:
        return None
    sources = subject.sources(fault)
    file = next(name for name in (fault.file, *sources) if fault.operation in sources[name])
    source = sources[file]
    edit = Span.changed(subject.sources()[file], source)
    found = [Span(*match.span()) for match in re.finditer(re.escape(fault.operation), source)]
    at = edit.start if fault.old else 0
    code = min(found, key=lambda span: max(span.start - at, at - span.end))
    operation = min((span for span, _ in spans_of(source) if span.holds(code)), key=len)
    return Target.at(file, source, operation, edit.within(code))


@contextmanager
def patience() -> Iterator[None]:
    def give_up(*_: object) -> None:
        raise TimeoutError

    previous = signal.signal(signal.SIGALRM, give_up)
    signal.alarm(PATIENCE)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)
