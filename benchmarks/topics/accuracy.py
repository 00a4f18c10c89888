"""How often `bigdebug debug` is right, on known faults and on mechanically injected ones."""

import shlex
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

import corpus
from corpus import Variant

from .. import examples, scoring
from ..cases import CORRECT, CRASHING, KNOWN_CODE, KNOWN_DATA, LARGE, SMALL, Case, cases
from ..harness import CACHE, CORES, Failed, Settings, bigdebug, note, table
from ..warm import WarmDebugger

TIMEOUT = 300
SPECTRA_ALONE = "--no-mutation"

FIRST, TOP_THREE = "Operation first", "In the first three"
SPECTRA_FIRST, SPECTRA_THREE = "Without edits: first", "Without edits: three"
FOUND, MINIMAL, CULPRIT = "Fault found", "Inputs 1-minimal", "Culprit named"
OFFERED, REPAIR = "Repair offered", "First repair right"
QUIET = "No finding"
MEASURES = [FOUND, FIRST, TOP_THREE, SPECTRA_FIRST, SPECTRA_THREE, MINIMAL, CULPRIT]
MEASURES += [OFFERED, REPAIR]


@dataclass
class Attempt:
    """The product's answers to one case. A run that failed has no findings, and an error."""

    case: Case
    options: list[str]
    findings: list[dict[str, Any]]
    by_spectra: list[dict[str, Any]]
    error: str = ""


Debug = Callable[[Variant, list[str]], dict[str, Any]]  # from options to the findings file
Scores = dict[str, bool]  # by measure; one that does not apply to the case is absent


def run(settings: Settings) -> Iterator[str]:
    root = CACHE / f"accuracy-{settings.seed}"
    chosen: list[Case] = []
    for subject in filter(settings.wants, corpus.subjects()):
        note(f"injecting faults into {subject.name}")
        shutil.rmtree(root / subject.name, ignore_errors=True)
        chosen += cases(subject, root / subject.name, settings.lines, settings.seed)
    if settings.sample:
        chosen = Random(settings.seed).sample(chosen, min(settings.sample, len(chosen)))

    for family in ("rdd", "iterative", "dataframe"):
        if members := [case for case in chosen if case.variant.subject.family == family]:
            attempts = in_warm_jvms if family == "dataframe" else in_new_processes
            results = []
            for each in attempts(members):
                results.append((each, score(each)))
                keep_example(each)
                note(miss(*results[-1]) or each.case.name)
            yield summary(family, results)
            if settings.misses:
                yield from filter(None, (miss(*result) for result in results))
    yield (
        "Targets: the operation first in 90% and in the first three in 98%, every input set "
        "1-minimal, a repair offered for 70% of the faults in the code and right in 95% of those, "
        "and no finding on a correct job."
    )


def in_new_processes(members: list[Case]) -> Iterator[Attempt]:
    def report(variant: Variant, options: list[str]) -> dict[str, Any]:
        return bigdebug("debug", variant, *options, timeout=TIMEOUT).report

    oracles = [corpus.oracle(case.variant) for case in members]
    with ThreadPoolExecutor(CORES) as pool:
        yield from pool.map(partial(attempt, report), members, oracles)


def in_warm_jvms(members: list[Case]) -> Iterator[Attempt]:
    """Starting JVMs would take most of the time. A ranking without edits reuses the stored run."""

    def report(variant: Variant, options: list[str]) -> dict[str, Any]:
        script = [] if SPECTRA_ALONE in options else variant.command
        return debugger.report(variant.folder / "store", [*options, *script])

    with closing(WarmDebugger(TIMEOUT)) as debugger:
        for case in members:
            yield attempt(report, case, corpus.oracle(case.variant))


def attempt(report: Debug, case: Case, options: list[str]) -> Attempt:
    errors = []

    def findings(*extra: str) -> list[dict[str, Any]]:
        try:
            return list(report(case.variant, [*options, *extra])["findings"])
        except Failed as failure:
            errors.append(" ".join([*extra, str(failure)]))
            return []

    full = findings()
    by_spectra = findings(SPECTRA_ALONE) if case.target and not errors else []
    return Attempt(case, options, full, by_spectra, "; ".join(errors))


def score(attempt: Attempt) -> Scores:
    """Only the first finding counts: it is the one that the user reads."""
    case, variant, fault = attempt.case, attempt.case.variant, attempt.case.variant.fault
    if fault is None:
        return {QUIET: not attempt.findings and not attempt.error}
    finding = next(iter(attempt.findings), {})
    scores = {FOUND: bool(finding)}
    if case.target:
        place = scoring.rank(variant, case.target, finding)
        by_spectra = scoring.rank(variant, case.target, next(iter(attempt.by_spectra), {}))
        scores |= {FIRST: place == 1, TOP_THREE: place in (1, 2, 3)}
        scores |= {SPECTRA_FIRST: by_spectra == 1, SPECTRA_THREE: by_spectra in (1, 2, 3)}
    # Ground truth, an absence and a hazard say nothing about a subset of the input.
    if fault.symptom in ("wrong-output", "crash") and not fault.labelled:
        scores[MINIMAL] = scoring.is_minimal(variant, finding)
    if fault.records or fault.culprit:
        scores[CULPRIT] = scoring.names_culprit(variant, finding)
    if fault.old:
        scores[OFFERED] = bool(finding.get("repairs"))
    if scores.get(OFFERED):
        scores[REPAIR] = scoring.repair_is_right(variant, finding)
    return scores


def keep_example(attempt: Attempt) -> None:
    case, subject = attempt.case, attempt.case.variant.subject
    if case.target and attempt.findings:
        hits = scoring.hits(case.variant, case.target, attempt.findings[0])
        family = "dataframe" if subject.family == "dataframe" else "rdd"
        examples.keep(family, subject.name, case.name, attempt.findings[0], hits)


def summary(family: str, results: list[tuple[Attempt, Scores]]) -> str:
    def share(measure: str, *groups: str) -> str:
        marks = [
            scores[measure]
            for each, scores in results
            if each.case.group in groups and measure in scores
        ]
        return f"{sum(marks)}/{len(marks)} ({sum(marks) / len(marks):.0%})" if marks else ""

    # A crash is reported at the operation that raised, which need not be the one that was mutated.
    faulty = (KNOWN_CODE, KNOWN_DATA, SMALL, LARGE)
    lines = {group: (group,) for group in faulty} | {
        "all of the above": faulty,
        CRASHING: (CRASHING,),
    }
    rows = [
        [label, *(share(measure, *groups) for measure in MEASURES)]
        for label, groups in lines.items()
        if share(FOUND, *groups)
    ]
    errors = sum(bool(each.error) for each, _ in results)
    return table(f"Faults in {family} jobs", ["Faults", *MEASURES], rows) + (
        f"\n\nCorrect jobs with no finding: {share(QUIET, CORRECT) or 'none tried'}. "
        f"Cases with no answer, counted as misses: {errors}."
    )


def miss(attempt: Attempt, scores: Scores) -> str:
    case, fault = attempt.case, attempt.case.variant.fault
    missed = [
        name
        for name, hit in scores.items()
        if not hit and name not in (SPECTRA_FIRST, SPECTRA_THREE)
    ]
    if not missed:
        return ""
    lines = [f"# {case.name} ({case.group}) missed: {', '.join(missed).lower()}"]
    if fault and fault.operation:
        lines.append(f"# to blame: {' '.join(fault.operation.split())}")
    for finding in attempt.findings[:1]:
        lines.append(
            f"# reported: {finding['kind']} {[each['code'] for each in finding['operations'][:3]]}"
        )
        lines += [f"# {each}" for each in finding["notes"] if each.startswith("No repair")]
    if attempt.error:
        lines.append(f"# error: {' '.join(attempt.error.split())}")
    if case.variant.subject.saves:
        lines.append(shlex.join(["rm", "-rf", str(case.variant.output)]))
    lines.append(shlex.join(["bigdebug", "debug", *attempt.options, *case.variant.command]))
    return "```sh\n" + "\n".join(lines) + "\n```"
