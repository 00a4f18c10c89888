import io
import os
import re
from pathlib import Path

import pytest
from support.sample_reports import (
    crash,
    diff,
    explained,
    operation,
    quoting,
    report_of,
    wrong_output,
)

from bigdebug.analyzer.findings import Finding, Frame, Input, Operation, Repair
from bigdebug.reports import render
from bigdebug.reports.terminal import print_report


def doubtful():
    finding = wrong_output()
    finding.exact = finding.minimal = finding.repairs[0].verified = False
    finding.repairs[0].effect = "the script writes a file, so it was not run again"
    finding.blame, finding.count = "undecided", 9
    finding.inputs += [Input("flights.csv", line, "QX2,SEA", "witness") for line in range(2, 40)]
    return report_of(finding)


def uncertain():
    finding = explained()
    finding.is_certain, finding.breakdown, finding.question = False, None, None
    for each, probability in zip(finding.operations, [0.31, 0.3, 0.28, 0.02], strict=True):
        each.probability = probability
    return report_of(finding)


GOLDEN = {
    "explained": lambda: report_of(explained()),
    "uncertain": uncertain,
    "wrong-output": lambda: report_of(wrong_output()),
    "crash": lambda: report_of(crash()),
    "doubtful": doubtful,
    "many": lambda: report_of(*[crash()] * 12),
    "clear": report_of,
}


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def narrow_colour_terminal(monkeypatch):
    for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "50")


def printed(report, file):
    print_report(report, file)
    return file.getvalue()


@pytest.mark.parametrize("name", GOLDEN)
def test_golden(name):
    """UPDATE_GOLDEN=1 writes the files again."""
    path, text = Path(__file__).parent / "golden" / f"{name}.txt", render(GOLDEN[name](), "table")
    if os.environ.get("UPDATE_GOLDEN"):
        path.write_text(text)
    assert text == path.read_text()


def test_many_findings_fit_a_screen():
    text = render(report_of(*[wrong_output()] * 500), "table")
    assert len(text.splitlines()) <= 48
    assert f"and {500 - text.count('wrong output:')} more findings" in text


@pytest.mark.parametrize("is_certain", [True, False])
def test_a_long_derivation_fits_a_screen(is_certain):
    finding = explained()
    finding.is_certain = is_certain
    finding.derivation += finding.derivation[1:] * 200
    assert len(render(report_of(finding), "table").splitlines()) <= 48


def test_colour_only_on_a_terminal():
    report = report_of(wrong_output())
    assert printed(report, io.StringIO()) == render(report, "table")
    assert "\x1b[" in printed(report, Terminal())


def test_a_record_is_never_wrapped_or_untabbed():
    record, path = "a b\tc " * 30 + "end", "some folder/" * 12 + "part-0"
    report = report_of(Finding("crash", "Boom", inputs=[Input(path, 7, record)]))
    text = printed(report, Terminal())
    assert record in text and f"{path}:7" in text


def test_records_cannot_drive_the_terminal():
    text = printed(quoting("\x1b]0;title\x07\x9b2J\r\u202e[bold]x[/] :smile:"), Terminal())
    assert r"\x1b]0;title\x07\x9b2J\r\u202e[bold]x[/] :smile:" in text
    assert re.sub(r"\x1b\[[\d;]*m|\n", "", text).isprintable()


def test_a_stream_that_lacks_a_character_gets_its_escape():
    file = io.TextIOWrapper(io.BytesIO(), "ascii")
    print_report(quoting("Zoë"), file)
    assert rb"Zo\xeb" in file.buffer.getvalue()


def code_lines(source, found):
    report = report_of(Finding("hazard", "x", operations=[found]))
    report.sources = {"job.py": source}
    return [line[10:] for line in render(report, "table").splitlines() if "|" in line]


@pytest.mark.parametrize(
    ("source", "code", "expected"),
    [
        ("if a:\n\tb = c\t+ 1\n", "c\t+ 1", ["2 |     b = c    + 1", "  |         ^^^^^^^^"]),
        ("f('東京', 大 + 1)", "大 + 1", ["1 | f('東京', 大 + 1)", "  |           ^^^^^^"]),
        ("e\u0301 = a + 1", "a + 1", ["1 | e\u0301 = a + 1", "  |     ^^^^^"]),
        ("\f\r\nx = a + 1\r\n", "a + 1", ["2 | x = a + 1", "  |     ^^^^^"]),
        (
            "x = (a +\r\n     b) * 2\r\n",
            "a +\r\n     b",
            ["1 | x = (a +", "  |      ^^^", "2 |      b) * 2", "  |      ^"],
        ),
    ],
)
def test_the_underline_sits_under_the_expression(source, code, expected):
    assert code_lines(source, operation(code, source=source)) == expected


def test_a_byte_order_mark_takes_no_column():
    lines = code_lines("\ufeffx = a + 1", Operation("job.py", 1, 4, "a + 1", 1))
    assert lines == ["1 | x = a + 1", "  |     ^^^^^"]


def test_other_code_is_never_underlined():
    lines = code_lines("something_else()", Operation("job.py", 1, 4, "a + 1", 1))
    assert lines == ["1 | a + 1", "  | ^^^^^"]


def test_a_long_line_keeps_the_expression():
    source = "x = [" + "1, " * 5000 + "a + b, " + "2, " * 5000 + "]"
    line, carets = code_lines(source, operation("a + b", source=source))
    assert len(line) < 130 and line[carets.index("^") : len(carets)] == "a + b"


@pytest.mark.parametrize("before, after", [(40, 0), (0, 40), (40, 40)])
def test_code_never_wraps_away_from_its_underline(before, after):
    source = f"x = [{'1, ' * before}a + b{', 2' * after}]"
    report = report_of(Finding("hazard", "x", operations=[operation("a + b", source=source)]))
    report.sources = {"job.py": source}
    text = re.sub(r"\x1b\[[\d;]*m", "", printed(report, Terminal()))
    line, carets = (each for each in text.splitlines() if "|" in each)
    assert len(line) == 50 and line[carets.index("^") : len(carets)] == "a + b"


def test_the_next_best_repair_is_shown():
    finding = wrong_output()
    finding.repairs += [Repair(diff("hours - 24", "24 - hours"), False)] * 2
    text = render(report_of(finding), "table")
    assert "or job.py:14  return 24 - hours  (unverified)" in text and "and 1 more repair" in text


def test_the_next_best_repair_s_edit_is_not_cut():
    finding, edit = wrong_output(), f"abs({' + '.join(['minutes'] * 9)})"
    finding.repairs.append(Repair(diff("hours - 24", edit), False))
    assert f"return {edit}  (unverified)" in render(report_of(finding), "table")


def test_a_table_s_line_is_not_hidden_behind_those_that_meet_it():
    inputs = [*(Input("orders", line, "c1") for line in range(1, 10)), Input("names", 4, "C1")]
    finding = Finding("missing-output", "x", traced=21, inputs=inputs)
    text = render(report_of(finding), "table")
    assert re.findall(r"(\w+:\d+) +culprit", text)[:3] == ["orders:1", "names:4", "orders:2"]
    assert "traced" not in text


def test_a_frame_counts_bytes():
    report = report_of(Finding("crash", "Boom", frames=[Frame("job.py", "f", 1, 11, 1, 15)]))
    report.sources = {"job.py": "x = 'éé'+g(y)"}
    assert "<u>g(y)</u>" in render(report, "html")
