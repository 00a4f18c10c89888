"""Judge a findings file against what a case is known to be. Claims are checked by running them."""

import subprocess
from collections.abc import Collection
from pathlib import Path
from typing import Any

import corpus
from corpus import Variant
from corpus.reference import GIVEN
from corpus.variants import Line

from .cases import patience
from .spans import Span, Target

Finding = dict[str, Any]


def hits(variant: Variant, target: Target, finding: Finding) -> list[bool]:
    """Whether each of the finding's operations is the faulty one."""
    source, found = (variant.folder / target.file).read_text(), []
    for reported in finding.get("operations", []):
        start = Span.offset(source, reported["line"], reported["column"])
        span = Span(start, start + len(reported["code"]))
        found.append(target.is_hit_by(Path(reported["file"]).name, span))
    return found


def rank(variant: Variant, target: Target, finding: Finding) -> int | None:
    """The place of the faulty operation in the finding's list, from 1."""
    found = hits(variant, target, finding)
    return found.index(True) + 1 if True in found else None


def names_culprit(variant: Variant, finding: Finding) -> bool:
    """Whether it calls some line a culprit, and every such line is one."""
    named = [each for each in finding.get("inputs", []) if each["role"] == "culprit"]
    return bool(named) and all(
        variant.is_culprit(each["source"], each["line"], each["text"]) for each in named
    )


def is_minimal(variant: Variant, finding: Finding) -> bool:
    """Whether the job fails on the finding's lines alone, and on none of them less one."""
    files = {GIVEN, *(path.name for path in variant.inputs)}
    lines = {(Path(each["source"]).name, each["line"]) for each in finding.get("inputs", [])}
    lines = {line for line in lines if line[0] in files}
    failure = _failure(variant, None)

    def fails(subset: Collection[Line]) -> bool:
        return _failure(variant, subset) == failure

    if not lines or not fails(lines):
        return False
    if finding.get("kind") == "crash" and not finding["minimal"]:
        return all(fails({line}) for line in lines)  # examples: each must be a minimal input
    headers = {(name, 1) for name in variant.subject.headers}  # which every subset keeps
    return not any(fails(lines - {line}) for line in lines - headers)


def _failure(variant: Variant, lines: Collection[Line] | None) -> str | None:
    try:
        records = corpus.outputs(variant, lines)
        passes = all(corpus.holds(variant.subject.test, record) for record in records)
    except Exception as error:
        return type(error).__name__
    return None if passes else "wrong output"


def apply_patch(diff: str, folder: Path) -> bool:
    """Applies a repair to the job in the folder, and returns whether it fitted."""
    command = ["patch", "-p1", "--batch"]
    done = subprocess.run(command, input=diff.encode(), cwd=folder, capture_output=True)
    return done.returncode == 0


def repair_is_right(variant: Variant, finding: Finding) -> bool:
    """Whether the first repair, applied to a copy, gives the outputs of the correct job."""
    if not finding.get("repairs"):
        return False
    folder = variant.folder / "repaired"
    copy = corpus.write(
        variant.subject, folder, variant.fault, lines=variant.lines, seed=variant.seed
    )
    if not apply_patch(finding["repairs"][0]["diff"], folder):
        return False
    right = corpus.expected(variant)
    try:
        with patience():
            return corpus.same(corpus.outputs(copy), right)
    except Exception:
        return False
