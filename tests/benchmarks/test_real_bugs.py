import difflib
from pathlib import Path

import pytest
from click.testing import CliRunner

from benchmarks.__main__ import main
from benchmarks.harness import Failed, Settings
from benchmarks.topics import real_bugs as topic
from corpus.real_bugs import DEVELOPMENT, FIXED, HELD_OUT, JOB, cases
from corpus.running import stop_spark

[CASE] = [case for case in cases(DEVELOPMENT) if case.name == "key-from-outer-side"]
[CAUSE] = CASE.lines


def finding(*lines, file=JOB):
    return {"operations": [{"file": file, "line": line} for line in lines], "repairs": []}


@pytest.mark.parametrize(
    ("findings", "first", "top_three"),
    [
        ([finding(CAUSE, 1)], True, True),
        ([finding(1, 2, CAUSE)], False, True),
        ([finding(1, 2, 3, CAUSE)], False, False),
        ([finding(1), finding(CAUSE)], False, False),
        ([finding(CAUSE, file="other.py")], False, False),
        ([], False, False),
        (None, False, False),
    ],
)
def test_the_cause_is_scored_by_its_place_in_the_first_finding(findings, first, top_three):
    expected = {topic.FIRST: first, topic.TOP_THREE: top_three, topic.OFFERED: False}
    assert topic.score(CASE, findings) == expected


def test_only_a_cause_that_is_underlined_counts_for_or_against_the_underlines():
    def underlined(*lines, is_certain=True):
        scores = topic.score(CASE, [finding(*lines) | {"is_certain": is_certain}])
        return scores.get(topic.UNDERLINED)

    assert (underlined(CAUSE, 1), underlined(1, CAUSE)) == (True, False)
    assert (underlined(CAUSE, is_certain=False), underlined()) == (None, None)


def test_right_repairs_are_a_share_of_those_offered():
    results = [{topic.OFFERED: True, topic.RIGHT: True}, *[{topic.OFFERED: False}] * 2]
    *_, offered, right = topic.summary("", results).splitlines()
    assert "1/3 (33%) (short)" in offered
    assert "1/1 (100%)" in right and "short" not in right


@pytest.fixture
def output(tmp_path, monkeypatch, capsys):
    """Runs the topic on one case, with a debugger that blames line 1 and needs an oracle."""

    class Debugger:
        printed = "the text report"

        def __init__(self, timeout):
            pass

        def report(self, store, words):
            assert Path("moves.csv").exists()
            if not words:
                raise Failed("it gave no answer")
            is_fixed = Path(words[-1]).read_text() == (CASE.folder / FIXED).read_text()
            return {"findings": [] if is_fixed else [finding(1)]}

        def close(self):
            pass

    def run(**settings):
        return "\n".join(topic.run(Settings(misses=True, **settings))) + capsys.readouterr().err

    monkeypatch.setattr(topic, "WarmDebugger", Debugger)
    monkeypatch.setattr(topic, "CACHE", tmp_path)
    monkeypatch.setattr(topic.examples, "FOLDER", tmp_path / "ranking")
    monkeypatch.setattr(topic, "cases", lambda half: [CASE])
    return run


def test_the_development_half_names_its_misses_and_keeps_their_reports(output, tmp_path):
    text = output()
    [row] = [line for line in text.splitlines() if line.startswith(f"| {CASE.name}")]
    missed = [topic.FIRST, topic.TOP_THREE, topic.OFFERED, topic.QUIET_UNASKED]
    assert row.split("|")[2].strip() == "; ".join(missed).lower()
    assert "counted as misses: 1." in text
    assert (tmp_path / "real-bugs" / CASE.name / "report.txt").read_text() == "the text report"


def test_the_held_out_half_gives_totals_and_keeps_nothing(output, tmp_path):
    text = output(half=HELD_OUT)
    assert "0/1 (0%)" in text
    assert CASE.name not in text and "missed" not in text.lower()
    assert list(tmp_path.iterdir()) == []


def test_the_fixed_versions_can_be_skipped(output):
    assert "Fixed version" not in output(skip_fixed=True)


def test_the_held_out_half_cannot_be_run_in_part():
    result = CliRunner().invoke(main, ["real_bugs", "--half", HELD_OUT, "--case", CASE.name])
    assert result.exit_code == 2 and "is run whole" in result.output


@pytest.mark.spark
def test_a_repair_is_right_only_if_it_computes_what_the_fix_does(request):
    request.addfinalizer(stop_spark)
    source = (CASE.folder / JOB).read_text()

    def is_right(old, new):
        before, after = (text.splitlines(True) for text in (source, source.replace(old, new)))
        diff = "".join(difflib.unified_diff(before, after, f"a/{JOB}", f"b/{JOB}"))
        return topic.repair_is_right(CASE, diff)

    assert is_right("SELECT m.crane", "SELECT COALESCE(m.crane, c.crane) AS crane")
    assert not is_right("LEFT JOIN", "JOIN")  # which passes the oracle
    assert not is_right("LEFT JOIN", "LEFT JOIN JOIN")
