"""The whole report on a small job, for tests of hazards and missing outputs."""

from support.diagnosing import stored

from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose


def report_on(folder, body, test=(), expected=None, missing=(), repair=False, **files):
    """Runs `body`, from line 2 of job.py, beside NAME.txt for each list of lines."""
    run = stored(folder, body, **files)
    assert run.record.status == 0
    if expected:
        (folder / "expected.csv").write_text("\n".join(expected))
    oracles = Oracles.parse(test, (), expected and str(folder / "expected.csv"), missing)
    return diagnose(run, oracles, Options(mutation=repair, workers=1))


def checked(report):
    """The same report, which must have left nothing unchecked."""
    assert report.unchecked + [each for each in report.notes if "not checked" in each] == []
    return report


def only(report, kind):
    assert [each.kind for each in report.findings] == [kind], report.findings
    return report.findings[0]


def words(finding):
    """All that the finding says."""
    values = (value for each in finding.operations for value in each.values)
    return "\n".join([finding.summary, *finding.notes, *values])
