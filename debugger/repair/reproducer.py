"""`--reproducer`: a finding's minimal input, and a test that fails until the job is fixed."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...analyzer.errors import Refusal
from ...analyzer.oracles.checks import Holds
from ...analyzer.oracles.expected import Expected
from ...analyzer.oracles.oracles import Oracles
from ...analyzer.search.records import Records
from ...analyzer.secrets.masker import masker
from ...rewriter.edits.edit import Edit
from ...runner.inline import TABLE, written
from ...runner.process import temporary
from ...runner.process.confinement import outside
from ...runner.process.sandbox import Stopped
from ..diagnosis.inquiry import Inquiry
from .excerpt import reads_text, text_files, with_headers, write_excerpt
from .goal import RepairGoal
from .inlining import Inlined, inline_forms
from .literals import DECRYPT, IMPORTS, source_literal, text_literal
from .reruns import Reruns

MOST_INPUTS = 100_000
TEST_FILE = "test_reproducer.py"
_ENTRY = " " * 12
_WHOLE = (
    "No few rows were found that show it, so the reproducer reads the job's own input, and holds "
    "only while that stays the same."
)
_HEADER_CALLS = ("first", "take", "zipWithIndex", "mapPartitionsWithIndex")
_OPENING = '''"""Each test runs the job, and fails until the job is fixed."""

{imports}from pathlib import Path

{ours}from bigdebug.debugger.repair.testing import {names}

HERE = Path(__file__).resolve().parent
'''


def write_reproducers(
    inquiry: Inquiry, reruns: Reruns, goals: list[RepairGoal], fix: tuple[Edit, ...] | None
) -> None:
    """Writes the tests that fail on the script as it is, and pass with the `fix` if any."""
    assert inquiry.options.reproducer
    folder = Path(inquiry.options.reproducer)
    with tempfile.TemporaryDirectory(dir=temporary.folder()) as staging:
        tests = []
        for number, goal in enumerate(goals, 1):
            place = Path(staging, f"input-{number}" if len(goals) > 1 else "input")
            if call := _TestWriter(goal, reruns, fix, place, folder).call():
                name = goal.finding.kind.replace("-", "_") + f"_{number}" * (len(goals) > 1)
                tests.append(f"\n\ndef test_{name}():\n    assert not faults(\n{call}    )\n")
            else:
                goal.finding.notes.append(_why_none(goal, fix))
        if not tests:
            return
        Path(staging, TEST_FILE).write_text(_with_imports("".join(tests)), encoding="utf-8")
        outside(_publish, Path(staging), folder)
    inquiry.report.notes.append(f"Wrote a reproducer. Run it with pytest {folder / TEST_FILE}")


def _with_imports(tests: str) -> str:
    imports = "".join(line for mention, line in IMPORTS.items() if mention in tests)
    names = ", ".join(name for name in ("Lines", "Rows", "faults") if f"{name}(" in tests)
    ours = "import bigdebug\n" * (DECRYPT in tests)
    return _OPENING.format(imports=imports, ours=ours, names=names) + tests


@dataclass
class _TestWriter:
    goal: RepairGoal
    reruns: Reruns
    fix: tuple[Edit, ...] | None
    place: Path  # for the input, in a folder that becomes `home`
    home: Path

    def call(self) -> str | None:
        with tempfile.TemporaryDirectory(dir=temporary.folder()) as scratch:
            for files, inline in self._inputs():
                stand_ins = files | written({name: e.held for name, e in inline.items()}, scratch)
                with contextlib.suppress(Stopped):
                    if (oracles := self._oracles(stand_ins)) and self._shows(stand_ins, oracles):
                        self.goal.finding.notes += [_WHOLE] * (not stand_ins)
                        return self._arguments(files, inline, oracles)
                shutil.rmtree(self.place, ignore_errors=True)
        return None

    def _inputs(self) -> Iterator[tuple[dict[str, str], dict[str, Inlined]]]:
        """Writes and yields the plainest first. The whole input is last, unless it is all text."""
        run, dataflow = self.goal.inquiry.run, self.goal.dataflow
        for inputs in self._sets() if dataflow else ():
            assert dataflow
            for inline in inline_forms(run, dataflow, inputs):
                if text_files(dataflow):
                    for partitioned in False, True:
                        yield write_excerpt(dataflow, inputs, self.place, partitioned), inline
                elif inline:
                    yield {}, inline
        if not (dataflow and reads_text(dataflow)):
            yield {}, {}

    def _sets(self) -> Iterator[Records]:
        """Yields the inputs that may show the fault, the fewest first."""
        goal, run = self.goal, self.goal.inquiry.run
        assert goal.dataflow
        sets = [goal.case.inputs, goal.case.lineage.inputs] if goal.case else []
        sets += [each.inputs for each in goal.suggestions]
        skips_header = any(step.call.method in _HEADER_CALLS for step in run.record.steps)
        skips_header |= any(action.call.method in _HEADER_CALLS for action in run.record.actions)
        for inputs in dict.fromkeys(each for each in sets if 0 < len(each) <= MOST_INPUTS):
            headed = with_headers(goal.dataflow, inputs)
            yield from dict.fromkeys([headed, inputs] if skips_header else [inputs, headed])

    def _oracles(self, stand_ins: dict[str, str]) -> Oracles | None:
        """Where the user's cannot judge part of the input, the repaired job's outputs do."""
        oracles = self.goal.inquiry.oracles
        general = Oracles(tuple(check for check in oracles.checks if check.general))
        if self.goal.general:
            return general
        if self.fix is None:
            return None
        rows = [seen.row for seen in self.reruns.run(self.fix, stand_ins).outcome.sample]
        if not rows:
            return Oracles(()) if self.goal.finding.kind == "crash" else None
        self.place.mkdir(exist_ok=True)
        file = self.place / "expected-output.jsonl"
        file.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
        return Oracles((Expected.read(str(file)),))

    def _shows(self, stand_ins: dict[str, str], oracles: Oracles) -> bool:
        before = self.reruns.run((), stand_ins, oracles=oracles).outcome
        if (finding := self.goal.finding).kind == "crash":  # a few rows may crash in another way
            fails = finding.cause in before.crashes if stand_ins else bool(before.crashes)
        else:
            fails = bool(before.wrong and (before.failing or not self.goal.general))
        if not fails:
            return False
        return self.fix is None or not self.reruns.run(self.fix, stand_ins, oracles=oracles).faults

    def _arguments(
        self, files: dict[str, str], inline: dict[str, Inlined], oracles: Oracles
    ) -> str:
        inquiry = self.goal.inquiry
        record, home = inquiry.run.record, os.path.realpath(self.home)

        def ours(path: str) -> str:
            return f"HERE / {os.path.relpath(path, self.place.parent)!r}"

        def theirs(path: str) -> str:
            return f"HERE / {os.path.relpath(os.path.realpath(path), home)!r}"

        def given(url: str) -> str:
            is_inside = Path(url).is_relative_to(record.directory)
            return os.path.relpath(url, record.directory) if is_inside else url

        tests = [
            f'f"{{{theirs(test.file)}}}:{test.text.rpartition(":")[2]}"'
            if test.file
            else text_literal(test.text)
            for test in (check.predicate for check in oracles.checks if isinstance(check, Holds))
        ]
        sources = {name: ours(path) for name, path in files.items()}
        sources |= {name: source_literal(each, _ENTRY) for name, each in inline.items()}
        tables = {name: each for name, each in sources.items() if name.startswith(TABLE)}
        inputs = {given(name): each for name, each in sources.items() if name not in tables}
        masked = masker.mask_arguments(record.arguments)
        arguments = [
            repr(record.module) if record.module else theirs(record.script),
            f"[{', '.join(map(text_literal, record.arguments, masked))}]",
            f"directory={theirs(record.directory)}",
            record.module and "module=True",
            record.py_files and f"py_files=[{', '.join(map(theirs, record.py_files))}]",
            inputs and f"inputs={_mapping(inputs)}",
            tables and f"tables={_mapping(tables)}",
            tests and f"tests=[{', '.join(tests)}]",
            oracles.expected and f"expected={ours(oracles.expected.name)}",
            inquiry.options.at and f"at={inquiry.options.at!r}",
            record.engine == "spark" and 'engine="spark"',
        ]
        return "".join(f"        {each},\n" for each in arguments if each)


def _mapping(values: dict[str, str]) -> str:
    """Returns a dict of that code by those names, on one line if the code allows."""
    entries = [f"{text_literal(name.removeprefix(TABLE))}: {e}" for name, e in values.items()]
    if not any("\n" in each for each in entries):
        return f"{{{', '.join(entries)}}}"
    return "".join(["{\n", *(f"{_ENTRY}{each},\n" for each in entries), "        }"])


def _why_none(goal: RepairGoal, fix: tuple[Edit, ...] | None) -> str:
    if not goal.general and fix is None:
        return "No reproducer was written: without a repair, nothing can judge part of the input."
    return "No reproducer was written: read from files of their own, these inputs do not show it."


def _publish(staging: Path, folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for each in sorted(staging.rglob("*")):
            target = folder / each.relative_to(staging)
            if each.is_dir():
                target.mkdir()
            else:
                with open(target, "xb") as file:
                    file.write(each.read_bytes())
    except OSError as error:
        raise Refusal(f"Cannot write the reproducer to {folder}: {error.strerror}.") from None
