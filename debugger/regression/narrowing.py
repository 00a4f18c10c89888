"""Narrows a change of many files to the edit that explains each difference in the outputs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...analyzer.display import show
from ...analyzer.findings import Finding, Operation, Repair
from ...analyzer.oracles.comparison import ADDED, REMOVED, Difference, differences
from ...analyzer.oracles.expected import Expected
from ...analyzer.oracles.tables import first_rows
from ...analyzer.search.budget import Budget
from ...analyzer.search.ddmin import Search
from ...analyzer.search.records import Records
from ...analyzer.sources import is_config
from ...analyzer.verdict import Evidence
from ...reports.text import counted
from ...rewriter import changes
from ...rewriter.changes import Hunk
from ...rewriter.edits.patches import encoded, unified_diff
from ..diagnosis.failures import WrongOutput
from ..diagnosis.inquiry import Inquiry
from ..repair.apply import Patch, keep_patch
from .versions import Versions

MOST_CAUSES = 6
MOST_LINES = 10  # of a hunk, that are listed
PATIENCE = 4  # times the budget, since every trial runs the job
_COMMENT = re.compile(r"\s*(#.*|--.*)?")

Hunks = frozenset[Hunk]


@dataclass
class _Cause:
    hunks: Hunks
    explained: set[Difference]
    is_minimal: bool


def narrow_change(inquiry: Inquiry, versions: Versions) -> None:
    if (expected := inquiry.oracles.expected) and inquiry.dataflow:
        if versions.saved:
            found = versions.saved.found
        else:
            outputs = (row for each in inquiry.dataflow.scan(first_rows).values() for row in each)
            found = list(differences(expected, outputs))
        if found:
            with inquiry.timed("repairs"):
                _Narrowing(inquiry, versions, expected, found).run()


@dataclass
class _Narrowing:
    inquiry: Inquiry
    versions: Versions
    expected: Expected
    found: list[Difference]

    def run(self) -> None:
        report, versions = self.inquiry.report, self.versions
        groups = self._groups()
        every = frozenset(hunk for each in groups for hunk in each)
        cured = self._cured(every) if every else set()
        left = [each for each in self.found if each in cured]
        of_data = set(self.found) - set(left)
        if of_data:
            report.notes.append(
                f"{counted(len(of_data), 'difference')} would be there with the code of "
                f"{versions.baseline.name} too, so no edit explains that."
            )
        causes: list[_Cause] = []
        budget = Budget(PATIENCE * self.inquiry.allowance)
        while left and len(causes) < MOST_CAUSES and not (causes and budget.spent):
            causes.append(cause := self._cause(left[0], groups, budget))
            cause.explained &= set(left)
            left = [each for each in left if each not in cause.explained]
        if left:
            report.unchecked.append(f"No edit was sought for {counted(len(left), 'difference')}.")
        own = [self._finding(each) for each in causes]
        rest = (each for each in report.findings if not any(each is e for e in own))
        report.findings = own + [
            each for each in rest if not (mine := self._about(each)) or mine & {*of_data, *left}
        ]
        self._keep_patch(causes)

    def _groups(self) -> list[list[Hunk]]:
        """A renaming touches many lines and is no edit, if the job gives the same without it."""
        today, earlier = self.versions.today, self.versions.earlier
        renamed = changes.with_todays_names(today, earlier)
        if renamed != earlier:
            both = (frozenset(changes.hunks(today, each)) for each in (earlier, renamed))
            before, after = map(self._cured, both)
            earlier = renamed if before == after else earlier
        return changes.grouped(today, earlier, changes.hunks(today, earlier))

    def _cured(self, hunks: Hunks) -> set[Difference]:
        """A cell is not put right by losing its row."""
        if (left := self.versions.differences(self.expected, hunks)) is None:
            return set()
        return {e for e in self.found if e not in left and Difference(e.key, REMOVED) not in left}

    def _cause(self, target: Difference, groups: list[list[Hunk]], budget: Budget) -> _Cause:
        def cures(hunks: Hunks) -> bool:
            return target in self._cured(hunks)

        hunks, _ = _fewest(groups, cures, budget)
        hunks, is_minimal = _fewest([[each] for each in sorted(hunks)], cures, budget)
        return _Cause(hunks, self._cured(hunks), is_minimal)

    def _about(self, finding: Finding) -> set[Difference]:
        """Returns the differences of the output that a finding derives."""
        if finding.kind == "missing-output":
            return {each for each in self.found if each.column == REMOVED}
        for case in (each for each in self.inquiry.cases if each.finding is finding):
            if isinstance(case.failure, WrongOutput) and case.failure.check is self.expected:
                if (row := case.failure.output.row) is None:
                    return {each for each in self.found if each.column == ADDED}
                key = self.expected.key_in(self.expected.rows[row].cells)
                return {each for each in self.found if each.key == key}
        return set()

    def _finding(self, cause: _Cause) -> Finding:
        """Takes over the finding, with its derivation, whose output this cause alone explains."""
        inquiry, name = self.inquiry, self.versions.baseline.name
        fitting = (e for e in inquiry.report.findings if set() < self._about(e) <= cause.explained)
        first = next(each for each in self.found if each in cause.explained)
        what = (
            first.column.strip("()")
            if first.column in (ADDED, REMOVED)
            else f"{first.column} changed"
        )
        finding = next(fitting, None) or Finding(
            "missing-output" if first.column == REMOVED else "wrong-output",
            f"{what} since {name}, for {', '.join(map(show, first.key))}",
            cause=f"outputs differ from those of {name}",
        )
        finding.count = len({each.key for each in cause.explained})
        finding.operations = self._operations(cause, finding.operations)
        finding.is_certain = cause.is_minimal and len(finding.operations) == 1
        finding.repairs = [self._repair(cause)] * cause.is_minimal
        columns = ", ".join(sorted({each.column.strip("()") for each in cause.explained}))
        finding.notes.insert(0, f"What this edit changed since {name}: {columns}.")
        if not cause.is_minimal:
            finding.notes.insert(0, "Time ran out before these edits were narrowed further.")
        inquiry.observe(finding, Evidence.SMALL_FIX)
        return finding

    def _operations(self, cause: _Cause, ranked: list[Operation]) -> list[Operation]:
        """Returns one for each line that was written, the best ranked of a hunk first."""
        report, found = self.inquiry.report, []
        for hunk in sorted(cause.hunks):
            file, text = self.inquiry.program.relative(hunk.file), self.versions.today[hunk.file]
            lines = dict(enumerate(changes.lines_of(text), 1))
            own = [each for each in hunk.lines if not _COMMENT.fullmatch(lines.get(each, ""))]
            order = [each.line for each in ranked if each.file == file and each.line in own]
            was = " ".join(" ".join(hunk.old).split())
            said = f"in {self.versions.baseline.name} it was: {was}" if was else "it is new"
            numbers = [*dict.fromkeys(order + own)] or [max(min(hunk.lines[0], len(lines)), 1)]
            for turn, number in enumerate(numbers[:MOST_LINES]):
                line = lines.get(number, "")
                found.append(
                    Operation(file, number, len(line) - len(line.lstrip()), line.strip(), 1.0)
                )
                found[-1].evidence = "it is part of the same edit" if turn else said
                shown = changes.lines_of(report.sources.get(file, "")) if is_config(file) else ()
                report.sources[file] = _with_line(shown, number, line) if is_config(file) else text
        return found

    def _repair(self, cause: _Cause) -> Repair:
        today, name = self.versions.today, self.versions.baseline.name
        diff = "".join(
            unified_diff(self.inquiry.program.relative(path), today[path], text, is_config(path))
            for path, text in changes.reverted(today, cause.hunks).items()
        )
        if left := self.versions.differences(self.expected, cause.hunks):
            said = f"{counted(len(cause.explained), 'difference')}, and leaves {len(left):,}"
            return Repair(diff, False, f"on the whole input, taking it back ends {said}")
        return Repair(diff, True, f"taken back, the job gives the outputs of {name}")

    def _keep_patch(self, causes: list[_Cause]) -> None:
        if hunks := frozenset(e for each in causes if each.is_minimal for e in each.hunks):
            today, texts = self.versions.today, changes.reverted(self.versions.today, hunks)
            is_clean = self.versions.differences(self.expected, hunks) == set()
            files = {path: encoded(text) for path, text in texts.items()}
            patch = Patch(
                files, is_clean, "it leaves some differences", {p: today[p] for p in files}
            )
            keep_patch(self.inquiry.run.folder, patch)


def _fewest(
    groups: Sequence[list[Hunk]], suffices: Callable[[Hunks], bool], budget: Budget
) -> tuple[Hunks, bool]:
    """Returns the hunks of as few groups as suffice, and whether that was seen to be minimal."""

    def hunks(chosen: Records) -> Hunks:
        return frozenset(each for _, _, index in chosen for each in groups[index])

    search = Search(lambda chosen: suffices(hunks(chosen)), budget)
    search.best = Records({(0, 0): range(len(groups))})
    with budget.attempt():
        search.minimise()
    return hunks(search.best), search.minimal


def _with_line(lines: Sequence[str], number: int, line: str) -> str:
    """A configuration is shown only in the lines that matter."""
    before = [*lines[: number - 1], *[""] * (number - 1 - len(lines))]
    return "".join(f"{each}\n" for each in (*before, line, *lines[number:]))
