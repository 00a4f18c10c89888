"""Diagnoses a small job in this process, with repairs."""

from bigdebug.analyzer.errors import OUR_ERROR
from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose


def repaired(run, *tests, wrong=(), expected=None, **settings):
    """The findings about wrong outputs and crashes."""
    oracles = Oracles.parse(tests, wrong, expected and str(expected))
    report = diagnose(run, oracles, Options(workers=1, **settings))
    assert not any(each.startswith(OUR_ERROR) for each in report.unchecked), report.unchecked
    return [each for each in report.findings if each.kind in ("wrong-output", "crash")]


def added(repair):
    """The lines that a repair writes."""
    lines = repair.diff.splitlines()
    return [line[1:].strip() for line in lines if line[0] == "+" and not line.startswith("+++")]


def asked(finding):
    """The first line that each edit of its question writes."""
    return [added(each)[0] for each in finding.question.answers]


def expect(folder, rows):
    path = folder / "expected.csv"
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return path
