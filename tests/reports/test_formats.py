import csv
import io
import json
import math
import subprocess
import sys

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.sample_reports import crash, explained, quoting, report_of, wrong_output

from bigdebug.analyzer.errors import Refusal
from bigdebug.analyzer.findings import DerivedValue, Finding, Repair, Report
from bigdebug.analyzer.secrets.masker import Secrets, masker
from bigdebug.reports import FORMATS, derivations, render
from bigdebug.reports.rows import render_rows


def test_the_findings_file_has_the_fixed_names_and_reads_back():
    report = report_of(wrong_output(), crash(), explained())
    text = render(report, "json")
    found = json.loads(text)
    first = found["findings"][0]
    assert (found["format"], found["engine"]) == (1, "local")
    phases = {"inputs": 0.11, "operations": 0.2, "repairs": 0.4, "verification": 0.0}
    assert found["seconds"] == {"job": 3.2, **phases}
    assert {"kind", "summary", "count", "traced", "trials", "minimal"} <= first.keys()
    assert {"source", "line", "text", "role"} <= first["inputs"][0].keys()
    assert {"file", "line", "column", "code", "score"} <= first["operations"][0].keys()
    assert {"diff", "verified"} <= first["repairs"][0].keys()
    assert msgspec.json.decode(text, type=Report) == report


def test_findings_stored_without_the_evidence_still_open():
    report = report_of(wrong_output())
    stored = json.loads(render(report, "json"))
    (finding,) = stored["findings"]
    for name in ("derivation", "events", "breakdown", "question", "is_certain"):
        del finding[name]
    for operation in finding["operations"]:
        del operation["probability"], operation["features"]
    assert msgspec.convert(stored, Report) == report


@pytest.mark.parametrize("format", FORMATS)
def test_a_secret_is_masked_in_every_field(format, monkeypatch):
    report = quoting("sesame-4471")
    assert "sesame-4471" in render(report, format)
    monkeypatch.setattr(masker, "secrets", Secrets(frozenset({"sesame-4471"})))
    assert "sesame" not in render(report, format)


@pytest.mark.parametrize("format", ["markdown", "html"])
def test_all_the_evidence_is_shown(format):
    text = render(report_of(explained()), format)
    expected = "late.csv:7", "609 more", "3 of 22", "91% of it", "is 12.5", "82% likely", "4.5)"
    assert [each for each in expected if each not in text] == []


@pytest.mark.parametrize(
    ("format", "underline"),
    [("table", "^^"), ("markdown", "^^"), ("html", "<mark>"), ("html", 'class="suspect first')],
)
def test_nothing_is_underlined_when_the_evidence_ties(format, underline):
    finding = explained()
    assert underline in render(report_of(finding), format)
    finding.is_certain = False
    text = render(report_of(finding), format)
    assert underline not in text and "does not single out" in text


def test_a_key_value_is_listed_only_under_those_that_it_went_into():
    tree = [(0, False), (1, True), (1, False), (2, False), (3, True), (4, True)]
    values = [DerivedValue(depth, "", "", is_key=is_key) for depth, is_key in tree]
    assert [entry.level for entry in derivations.key_entries(values, 10)] == [0, 1, 1, 2]


def test_the_findings_file_is_strict_json():
    report = quoting("a\udc80")
    report.findings[0].spread.failing = [math.nan, -math.inf]
    [finding] = msgspec.json.decode(render(report, "json"))["findings"]
    assert (finding["summary"], finding["spread"]["failing"]) == (r"a\udc80", [None, None])


@pytest.mark.parametrize("format", FORMATS)
def test_bare_reports_render(format):
    assert "no one home" in render(Report(findings=[Finding("hazard", "no one home")]), format)
    assert format == "json" or "nothing wrong" in render(Report(judged=3), format).lower()
    assert "nothing wrong" not in render(Report(), format).lower()


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("findings", [[], [wrong_output()]])
def test_what_was_not_checked_is_said_and_rules_out_nothing_wrong(format, findings):
    report = Report(findings=findings, judged=3, notes=["a note"] * 50, unchecked=["Time ran out"])
    text = render(report, format)
    assert "Time ran out" in text and "nothing wrong" not in text.lower()


@pytest.mark.parametrize("format", ["table", "markdown", "html"])
def test_doubts_are_said_only_when_they_hold(format):
    finding = wrong_output()
    doubts = ("Coarse trace", "Not minimal", "not shown to pass")
    assert not any(doubt in render(report_of(finding), format) for doubt in doubts)
    finding.exact = finding.minimal = False
    finding.repairs = [Repair(finding.repairs[0].diff, False)]
    assert all(doubt in render(report_of(finding), format) for doubt in doubts)


@pytest.mark.parametrize("format", ["table", "markdown", "html"])
def test_huge_and_unencodable_records_are_cut(format):
    assert len(render(quoting("\udc80" + "x" * 100_000), format).encode()) < 100_000


def test_an_unknown_format_is_refused():
    with pytest.raises(Refusal, match="table, markdown, html, json"):
        render(Report(), "pdf")


def test_a_table_loads_no_heavy_library():
    code = """if True:
        import sys
        from bigdebug.analyzer.findings import Report
        from bigdebug.reports import render
        render(Report(), "table")
        print({"jinja2", "networkx", "numpy", "pygments", "tabulate"} & sys.modules.keys())"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def markdown_shape(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    inline = {child.type for token in tokens for child in token.children or []}
    return [token.type for token in tokens], inline


MARKUP = ["`", "```", "\n", "<b>", "[a](b)", "![a](b)", "*", "_", "# ", "- ", "1. ", "---", "\\"]
MARKUP += ["&lt;", "~~", "|", "> ", "    ", "\t", "x", "@you", "http://a.example"]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.sampled_from(MARKUP), min_size=1, max_size=6).map("".join).filter(str.strip))
def test_records_add_no_markdown(text):
    plain = markdown_shape(render(quoting("plain"), "markdown"))
    assert markdown_shape(render(quoting(text), "markdown")) == plain


class Unprintable:
    def __repr__(self):
        raise RuntimeError


def test_rows_as_a_table_keep_their_text():
    rows = [("007", "1e5"), ("東京", "\x1b[2J\n"), (" a", None)]
    assert render_rows(["key", "value"], rows).splitlines()[2:] == [
        "007    1e5",
        r"東京   '\x1b[2J\n'",
        "' a'   None",
    ]
    assert "Unprintable" in render_rows(["record"], [[Unprintable()]])
    assert render_rows(["key"], []).split() == ["key", "-----"]


def test_rows_as_html_stay_text():
    table = render_rows(["<i>"], [["<script>"]], "html")
    assert "&lt;i&gt;" in table and "&lt;script&gt;" in table


def test_rows_as_csv_hold_no_formula():
    cells = ["=1+1", " @SUM(A1)", "-2+3", "\t=1", -2.5, 'a,"b"\nc', "x" * 999]
    rows = list(csv.reader(io.StringIO(render_rows(["+h"], [cells], "csv"))))
    assert rows == [["'+h"], ["'=1+1", "' @SUM(A1)", "'-2+3", "'\t=1", "-2.5", *cells[5:]]]
