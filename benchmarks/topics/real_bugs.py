"""How often `bigdebug debug` is right on bugs from public projects."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, chdir, closing
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from corpus import same
from corpus.real_bugs import DEVELOPMENT, FIXED, FRESH_SEED, JOB, Case, cases, running

from .. import examples
from ..cases import patience
from ..harness import CACHE, Failed, Settings, note, table
from ..scoring import Finding, apply_patch
from ..warm import WarmDebugger

TIMEOUT = 300

FIRST, TOP_THREE = "Cause first", "Cause in the first three"
UNDERLINED = "Cause right, of those underlined"
OFFERED, RIGHT = "Repair offered", "First repair right, of those offered"
QUIET, QUIET_UNASKED = "Fixed version: no finding", "Fixed version: no finding with no oracle"
TARGETS = {FIRST: 75, TOP_THREE: 90, UNDERLINED: 80, OFFERED: 40, RIGHT: 90}
TARGETS |= {QUIET: 100, QUIET_UNASKED: 100}

Findings = list[Finding] | None  # None if the command gave no answer
Scores = dict[str, bool]  # by measure; one that does not apply to the case is absent


@dataclass
class Diagnoser:
    """Diagnoses one case after another, and keeps each report beside the job and its input."""

    debugger: WarmDebugger
    stage: Path  # the working directory: jobs read relative paths, and a JVM cannot change its own
    unanswered: int = field(default=0, init=False)
    unchecked: int = field(default=0, init=False)

    def findings(
        self, case: Case, version: str, folder: Path, oracles: Sequence[list[str]]
    ) -> list[Findings]:
        """Runs one version of the job once, and diagnoses that run under each oracle."""
        for path in self.stage.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
        case.write(self.stage).unlink()
        script = [str(case.write(folder, version))]
        with TemporaryDirectory(prefix="bigdebug-benchmark-") as scratch, chdir(self.stage):
            store = Path(scratch, "store")
            return [
                self._report(store, oracle, [] if number else script, folder)
                for number, oracle in enumerate(oracles)
            ]

    def _report(self, store: Path, oracle: list[str], script: list[str], folder: Path) -> Findings:
        kept = folder / ("report" if oracle else "report-no-oracle")
        try:
            report = self.debugger.report(store, [*oracle, *script])
        except Failed as failure:
            self.unanswered += 1
            kept.with_suffix(".txt").write_text(f"{failure}\n")
            return None
        self.unchecked += bool(report.get("unchecked"))
        kept.with_suffix(".txt").write_text(self.debugger.printed)
        kept.with_suffix(".json").write_text(json.dumps(report, indent=2))
        return list(report["findings"])


def run(settings: Settings) -> Iterator[str]:
    """Nothing that is printed or kept says how any one held-out case went."""
    is_open = settings.half == DEVELOPMENT
    chosen = [
        case for case in cases(settings.half) if not settings.cases or case.name in settings.cases
    ]
    results: dict[str, Scores] = {}
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="bigdebug-benchmark-")))
        (stage := scratch / "stage").mkdir()
        diagnoser = Diagnoser(stack.enter_context(closing(WarmDebugger(TIMEOUT))), stage)
        root = (CACHE if is_open else scratch) / "real-bugs"
        for number, case in enumerate(chosen, 1):
            shutil.rmtree(root / case.name, ignore_errors=True)
            scores = results[case.name] = attempt(diagnoser, case, root / case.name, settings)
            detail = f" {case.name}: missed {missed(scores) or 'nothing'}" if is_open else ""
            note(f"{number}/{len(chosen)}{detail}")

    projects = {case.project for case in chosen} - {None}
    title = f"{len(chosen)} real bugs from {len(projects)} projects ({settings.half})"
    yield summary(title, list(results.values()))
    yield (
        f"Diagnoses with no answer, counted as misses: {diagnoser.unanswered}. "
        f"Diagnoses that left something unchecked: {diagnoser.unchecked}."
    )
    if is_open:
        if settings.misses:
            rows = [(name, missed(scores)) for name, scores in results.items() if missed(scores)]
            yield table("Misses", ["Case", "Missed"], rows)
        yield f"The reports are in {root}."


def attempt(diagnoser: Diagnoser, case: Case, folder: Path, settings: Settings) -> Scores:
    [findings] = diagnoser.findings(case, JOB, folder, [case.oracle])
    scores = score(case, findings)
    if findings and settings.half == DEVELOPMENT:
        group = case.project or case.name
        examples.keep("real", group, case.name, findings[0], hits_in(case, findings[0]))
    if not settings.skip_fixed:
        oracles = [case.oracle, []] if case.oracle else [[]]
        answers = diagnoser.findings(case, FIXED, folder / "fixed", oracles)
        scores |= {QUIET: answers[0] == [], QUIET_UNASKED: answers[-1] == []}
    return scores


def score(case: Case, findings: Findings) -> Scores:
    scores = placed(case, findings)
    if findings and scores[OFFERED]:
        scores[RIGHT] = repair_is_right(case, findings[0]["repairs"][0]["diff"])
    return scores


def placed(case: Case, findings: Findings) -> Scores:
    """Only the first finding counts: it is the one that the user reads."""
    finding = findings[0] if findings else {}
    hits = hits_in(case, finding)
    scores = {FIRST: any(hits[:1]), TOP_THREE: any(hits[:3]), OFFERED: bool(finding.get("repairs"))}
    if hits and finding.get("is_certain"):
        scores[UNDERLINED] = hits[0]
    return scores


def hits_in(case: Case, finding: Finding) -> list[bool]:
    """Whether each of its operations is on a line of the cause."""
    return [
        Path(operation["file"]).name == JOB and operation["line"] in case.lines
        for operation in finding.get("operations", [])
    ]


def repair_is_right(case: Case, diff: str) -> bool:
    """Whether the patched job gives what the fixed one does, on data that neither has seen."""
    right = running.outputs(case, FIXED, FRESH_SEED)
    with TemporaryDirectory(prefix="bigdebug-benchmark-") as folder:
        script = case.write(Path(folder), JOB, FRESH_SEED)
        if not apply_patch(diff, script.parent):
            return False
        try:
            with patience():
                return same(running.run(script), right)
        except Exception:  # the patched job's own
            return False


def summary(title: str, results: list[Scores]) -> str:
    rows = []
    for measure, target in TARGETS.items():
        if marks := [scores[measure] for scores in results if measure in scores]:
            hits, total = sum(marks), len(marks)
            short = " (short)" if 100 * hits < target * total else ""
            rows.append([measure, f"{hits}/{total} ({hits / total:.0%}){short}", f"{target}%"])
    return table(title, ["Measure", "Result", "Target"], rows)


def missed(scores: Scores) -> str:
    return "; ".join(measure.lower() for measure, hit in scores.items() if not hit)
