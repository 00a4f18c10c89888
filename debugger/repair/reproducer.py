"""`--reproducer`: a finding's minimal input, and a test that fails until the job is fixed."""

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
from ...runner.encryption import encrypt_text
from ...runner.process.confinement import outside
from ...runner.process.sandbox import Stopped
from ..diagnosis.inquiry import Inquiry
from .excerpt import reads_text, with_headers, write_excerpt
from .goal import RepairGoal
from .reruns import Reruns

MOST_INPUTS = 100_000
TEST_FILE = "test_reproducer.py"
_HEADER_CALLS = ("first", "take", "zipWithIndex", "mapPartitionsWithIndex")
_DECRYPT = "bigdebug.decrypt_text("
_OPENING = '''"""Each test runs the job on a small input, and fails until the job is fixed."""

from pathlib import Path

{imports}from bigdebug.debugger.repair.testing import faults

HERE = Path(__file__).resolve().parent
'''


@dataclass(frozen=True)
class _Form:
    inputs: Records
    partitioned: bool


def write_reproducers(
    inquiry: Inquiry, reruns: Reruns, goals: list[RepairGoal], fix: tuple[Edit, ...] | None
) -> None:
    """Writes the tests that fail on the script as it is, and pass with the `fix` if any."""
    assert inquiry.options.reproducer
    folder = Path(inquiry.options.reproducer)
    with tempfile.TemporaryDirectory() as staging:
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
        imports = "import bigdebug\n" * any(_DECRYPT in test for test in tests)
        text = _OPENING.format(imports=imports) + "".join(tests)
        Path(staging, TEST_FILE).write_text(text, encoding="utf-8")
        outside(_publish, Path(staging), folder)
    inquiry.report.notes.append(f"Wrote a reproducer. Run it with pytest {folder / TEST_FILE}")


@dataclass
class _TestWriter:
    goal: RepairGoal
    reruns: Reruns
    fix: tuple[Edit, ...] | None
    place: Path  # for the input, in a folder that becomes `home`
    home: Path

    def call(self) -> str | None:
        for form in self._forms():
            stand_ins = self._write(form)
            try:
                if (oracles := self._oracles(stand_ins)) and self._shows(stand_ins, oracles):
                    return self._arguments(stand_ins, oracles)
            except Stopped:
                pass
            shutil.rmtree(self.place, ignore_errors=True)
        return None

    def _forms(self) -> Iterator[_Form | None]:
        """Yields the plainest first. None is the whole input, for a job without text files."""
        goal, run = self.goal, self.goal.inquiry.run
        dataflow, case = goal.dataflow, goal.case
        if not (dataflow and reads_text(dataflow)):
            yield None
            return
        sets = [case.inputs, case.lineage.inputs] if case else []
        sets += [each.inputs for each in goal.suggestions]
        skips_header = any(step.call.method in _HEADER_CALLS for step in run.record.steps)
        skips_header |= any(action.call.method in _HEADER_CALLS for action in run.record.actions)
        for inputs in dict.fromkeys(each for each in sets if 0 < len(each) <= MOST_INPUTS):
            headed = with_headers(dataflow, inputs)
            for each in dict.fromkeys([headed, inputs] if skips_header else [inputs, headed]):
                yield from (_Form(each, partitioned) for partitioned in (False, True))

    def _write(self, form: _Form | None) -> dict[str, str]:
        if not (form and self.goal.dataflow):
            return {}
        return write_excerpt(self.goal.dataflow, form.inputs, self.place, form.partitioned)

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
        if not (before.crashes if self.goal.finding.kind == "crash" else before.wrong):
            return False
        if self.goal.general and self.goal.finding.kind != "crash" and not before.failing:
            return False
        return self.fix is None or not self.reruns.run(self.fix, stand_ins, oracles=oracles).faults

    def _arguments(self, stand_ins: dict[str, str], oracles: Oracles) -> str:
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
            else _literal(test.text)
            for test in (check.predicate for check in oracles.checks if isinstance(check, Holds))
        ]
        inputs = (f"{_literal(given(url))}: {ours(path)}" for url, path in stand_ins.items())
        masked = masker.mask_arguments(record.arguments)
        arguments = [
            repr(record.module) if record.module else theirs(record.script),
            f"[{', '.join(map(_literal, record.arguments, masked))}]",
            f"directory={theirs(record.directory)}",
            record.module and "module=True",
            record.py_files and f"py_files=[{', '.join(map(theirs, record.py_files))}]",
            stand_ins and f"inputs={{{', '.join(inputs)}}}",
            tests and f"tests=[{', '.join(tests)}]",
            oracles.expected and f"expected={ours(oracles.expected.name)}",
            inquiry.options.at and f"at={inquiry.options.at!r}",
            record.engine == "spark" and 'engine="spark"',
        ]
        return "".join(f"        {each},\n" for each in arguments if each)


def _literal(text: str, masked: str | None = None) -> str:
    """Returns Python for the text, encrypted if it holds a secret: the file may be committed."""
    is_harmless = text == (masked or masker.mask(text))
    return repr(text) if is_harmless else f"{_DECRYPT}{encrypt_text(text)!r})"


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
