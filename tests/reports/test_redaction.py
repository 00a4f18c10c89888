"""Markers stand wherever a record's value could, and no redacted report may hold one."""

import dataclasses
import json

import pytest
from support.sample_reports import crash, diff, explained, operation, quoting, report_of

from bigdebug.analyzer.findings import Finding, Input, Repair, Report, StepSummary
from bigdebug.reports import FORMATS, render
from bigdebug.reports.masking import MaskedCode


def masked(source):
    return MaskedCode({"job.py": source}).sources["job.py"].removesuffix("\n")


def redacted(report):
    return json.loads(render(report, "json", redact=True))


@pytest.mark.parametrize("format", FORMATS)
def test_redaction_leaves_no_record(format):
    report = quoting("Ada Lovelace")
    finding = report.findings[0]
    finding.spread.failing = [7341.0]
    finding.repairs.append(Repair(diff("hours < 0", "hours != 7341"), True))
    report.checks = ["key == 'Ada Lovelace'"]
    assert "Lovelace" in render(report, format)
    hidden = render(report, format, redact=True)
    assert "Lovelace" not in hidden and "7341" not in hidden
    assert all(kept in hidden for kept in ("48211", "hours - 24", "an output fails value"))
    assert finding.summary == "Ada Lovelace"


OF_THE_CODE = {"file", "function", "method", "kind", "role", "blame", "outcome", "engine", "run"}


def planted(value):
    """With a marker in every field of text, whatever fields the model has."""
    if isinstance(value, str):
        return "'Ada' Ada"
    if isinstance(value, list | tuple):
        return type(value)(map(planted, value))
    if not dataclasses.is_dataclass(value):
        return value
    changes = {
        each.name: ["'Ada'"] if each.type == list[str] else planted(getattr(value, each.name))
        for each in dataclasses.fields(value)
        if each.name not in OF_THE_CODE
    }
    return dataclasses.replace(value, **changes)


@pytest.mark.parametrize("format", FORMATS)
def test_no_field_gets_through_unless_it_is_known_to_be_safe(format):
    report = planted(report_of(explained(), crash()))
    for value in report.findings[0].derivation[-2:]:
        value.file = f"name=Ada/part-{value.depth}.csv"
    report.command = ["/home/Ada/job.py", "--customer", "Ada"]
    assert "Ada" in render(report, format) and "Ada" not in render(report, format, redact=True)


@pytest.mark.parametrize(
    "source",
    [
        'rows = [("Ada", 7341), ("Bob", math.nan), ("Cy", NONE)]',
        'spark.createDataFrame([(name, 7341) for name in "Ada Bob".split()])',
        'é = "é"; rows = """Ada,7341\nBob,2"""; b = b"Ada"; é.Ada',
        'if name == "Ada" or pay > 7341.5 or pay - 7341 or PAY[7341]: pass',
        'def f():\n    """Ada is paid 7341."""\n    return 1  # as Ada was',
        'text = f"Ada {pay + 7341} {names[\'Ada\']:>7341}" "Ada"',
        "spark.sql('''SELECT Ada FROM t -- Ada\nWHERE n = 'Ada' AND pay IN (7341) /* Ada */''')",
        "pay = dict(Ada=7341); wide.select(wide.Ada.alias(x), row.Ada, Row(Ada=1))",
        "import tables; tables.wide.Ada",
        'match name:\n    case "Ada" | 7341 | Person(Ada=1): pass',
        "print 'Ada', 7341, Ada",
        "\ufeffx = 'Ada'\r\ny = 7341\r\n",
    ],
)
def test_no_value_is_left_in_code(source):
    shown = masked(source)
    assert "Ada" not in shown and "7341" not in shown
    lines = source.removeprefix("\ufeff").splitlines()
    assert list(map(len, shown.split("\n"))) == list(map(len, lines))


@pytest.mark.parametrize(
    ("source", "shape"),
    [
        ('f = lambda x: (x.split(",")[2], 1)', None),
        ("hours = max(a, key=len) / 60 - 24 if a > 0 else math.inf", None),
        ('rows = spark.read.csv(path, header=True).join(b, key, "left")', None),
        ('a.filter(F.col("age") >= 18)  # why', 'a.filter(F.col("***") >= **)  # ***'),
        ("a.where('n > 5 AND m IS NULL')", "a.where('* > * AND * IS NULL')"),
        ('q = "SELECT sum(a - b) FROM t"', 'q = "SELECT sum(* - *) FROM *"'),
        ("password = ******; n = 2 ** 3", None),
    ],
)
def test_the_shape_of_code_is_kept(source, shape):
    assert masked(source) == (shape or source)


def test_an_operation_and_a_repair_are_masked_as_their_file_is():
    source = 'q = """\nAda\n"""\nb = [Row(name="Ada", pay=7341)][0]\n'
    finding = Finding("crash", "", operations=[operation('Row(name="Ada"', source=source)])
    finding.repairs = [Repair(diff("[0]", "[1] or 'Bob'", source), True)]
    finding.repairs.append(Repair(diff("\nAda", "\nBob", source), True))
    (found,) = redacted(Report(findings=[finding], sources={"job.py": source}))["findings"]
    assert not any(value in json.dumps(found) for value in ("Ada", "Bob", "7341"))
    assert found["operations"][0]["code"] == 'Row(****="***"'
    assert """+b = [Row(****="***", ***=****)][1] or '***'""" in found["repairs"][0]["diff"]


def test_checks_keep_their_shape():
    checks = {
        "Ada >= 0": "*** >= 0",
        "not (key == 'Ada')": "not (key == '***')",
        "some output has value.Ada < 7341": "some output has value.*** < ****",
        "matches Ada.csv": "matches the expected file",
        "no NaN or infinity": "no NaN or infinity",
    }
    assert redacted(Report(checks=list(checks)))["checks"] == list(checks.values())


def test_inputs_go_by_numbers():
    sources = ["n=Ada/a.csv", "parallelize", "Ada.Lovelace", "n=Ada/a.csv"]
    finding = Finding("crash", "", inputs=[Input(source, 7, "") for source in sources])
    report = Report(findings=[finding], steps=[StepSummary(0, "parallelize", "job.py", 1, [])])
    labels = [each["source"] for each in redacted(report)["findings"][0]["inputs"]]
    assert labels == ["input-1.csv", "parallelize", "input-2", "input-1.csv"]


def test_a_derivation_keeps_its_shape_and_events_their_counts():
    finding = explained()
    finding.is_certain = False
    (found,) = redacted(report_of(finding))["findings"]
    shape = [(each["depth"], each["file"], each["line"]) for each in found["derivation"]]
    assert shape[5:] == [(3, "input-2.csv", 48211), (1, "job.py", 15), (2, "input-3.csv", 7)]
    event = found["events"][1]
    assert (event["text"], event["code"], event["passing"]) == ("branch taken", "hours < 0", 3)
    assert (found["breakdown"]["source"], found["breakdown"]["share"]) == ("input-2.csv", 0.91)
    assert "+        return 24 - hours" in found["question"]["answers"][1]["diff"]
    assert (found["is_certain"], found["operations"][0]["probability"]) == (False, 0.82)


def test_what_was_not_checked_is_still_said():
    text = render(Report(judged=3, unchecked=["the rows of Ada"]), "table", redact=True)
    assert "could not tell" in text and "Ada" not in text
