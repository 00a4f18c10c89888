import json
from collections import namedtuple

import pytest

from bigdebug.analyzer.errors import Refusal
from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger.diagnosis.judgement import judge_outputs

OUTPUTS = [("Zürich, ZH", (1234.5, 3)), ("007", (0.1 + 0.2, 1))]
ROWS = [OUTPUTS[0], ("007", (0.3, 1))]


class Listed:
    """A subject that has outputs and nothing else."""

    def __init__(self, outputs):
        self.outputs = outputs

    def scan(self, function):
        return {(0, part): function(iter(self.outputs[part::2])) for part in (0, 1)}


def judged(tmp_path, content, outputs=OUTPUTS, name="truth.csv", **options):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    given = path.parent if "/" in name else path
    return judge_outputs(Listed(outputs), Oracles.parse(expected=str(given), **options))


def complaints(judgement):
    failing = [output.complaint.partition(" (/")[0] for _, output in judgement.examples.values()]
    return sorted(failing) + [f"lacks {absent.row.cells}" for absent in judgement.absent]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", '"Zürich, ZH",1234.5,3\n007,0.3,1\n'),
        ("t.csv", '\ufeffcity,sum,n\r\n7,.30,1\r\n,,\r\n"Zürich, ZH",1.2345E+03,3,,\r\n'),
        ("t.csv", "sep=;\nTotals;;\n\ncity;sum;n\nZürich, ZH;1234,5;3\n007;0,3;1"),
        ("t.csv", '"Zürich, ZH","(1234.5, 3)"\r007, "(0.3, 1)"\r'),
        ("t.tsv", "Zürich, ZH\t1234.5\t3\n 007 \t0.3\t1\n"),
        ("t.csv", '```csv\n"Zürich, ZH",1234.5,3\n007,0.3,1\n```\n'),
        ("t.jsonl", '["Zürich, ZH", [1234.5, 3]]\n\n{"city": "007", "sum": 0.3, "n": 1}\n'),
        ("t.jsonl", '{"k": "Zu\u0308rich, ZH", "v": [1234.5, 3]}\n{"v": [0.3, 1], "k": "007"}'),
        ("t.json", '[{"k": "Zürich, ZH", "v": [1234.5, 3]}, {"v": [0.3, 1], "k": "007"}]'),
        ("t.json", '[["Zürich, ZH", [1234.5, 3]], ["007", [0.3, 1]]]\n'),
        ("t.json", "\ufeff" + json.dumps(ROWS, indent=2).replace("\n", "\r\n")),
        ("t.txt", json.dumps([{"k": key, "v": value} for key, value in ROWS], indent=1)),
        ("t.json", "\n".join(json.dumps({"k": k, "v": v}, indent=1) for k, v in ROWS)),
        ("t.txt", "('Zürich, ZH', (1234.5, 3))\n('007', (0.3, 1))\n"),
        ("out/part-00000", "('Zürich, ZH', Row(a=np.float64(1234.5), n=3))\n('007', (0.3, 1))\n"),
    ],
)
def test_the_same_table_however_it_was_saved(tmp_path, name, content):
    assert complaints(judged(tmp_path, content, name=name)) == []
    wrong = [OUTPUTS[0], ("007", (0.31, 1))]
    assert complaints(judged(tmp_path, content, wrong, name)) == ["should be (7, 0.3, 1)"]


def test_extra_absent_differing_and_repeated_outputs_all_fail(tmp_path):
    outputs = [("a", 1), ("a", 1), ("b", 5), ("x", 1), ("d", 4), ("d", 4)]
    judgement = judged(tmp_path, "a,1\nb,2\nc,3\nd,4\nd,4\nd,4\n", outputs)
    found = [text.partition(" /")[0] for text in complaints(judgement)]
    assert found == [
        "comes more often than in",
        "is not in",
        "should be ('b', 2)",
        "lacks ('c', 3)",
        "lacks ('d', 4)",
    ]
    assert len(judgement.failing) == 3


def test_floats_have_a_tolerance_and_whole_numbers_none(tmp_path):
    assert complaints(judged(tmp_path, "a,0.33\n", [("a", 1 / 3)]))
    assert not complaints(judged(tmp_path, "a,0.33\n", [("a", 1 / 3)], tolerance=0.01))
    assert complaints(judged(tmp_path, f"a,{10**18}\n", [("a", 10**18 + 1)]))


def test_named_columns_may_come_in_any_order(tmp_path):
    outputs = [namedtuple("Row", "city n")("Oslo", 2)]
    assert not complaints(judged(tmp_path, "n,city\n2,Oslo\n", outputs))
    assert not complaints(judged(tmp_path, '{"n": 2, "city": "Oslo"}', outputs, "t.jsonl"))


def test_columns_that_a_header_leaves_out_are_not_compared(tmp_path):
    outputs = [namedtuple("Row", "city n share")("Oslo", 2, 0.5)]
    assert not complaints(judged(tmp_path, "city,share\nOslo,0.5\n", outputs))
    [said] = complaints(judged(tmp_path, "city,share\nOslo,0.7\n", outputs))
    assert "should have share=0.7" in said
    # A title that is also a column's name is no header.
    assert not complaints(judged(tmp_path, "share\nOslo,2,0.5\n", outputs))


def test_nan_none_sets_and_formatted_lines(tmp_path):
    outputs = [("a", float("nan")), ("b", None, True), ("c", {2, 1}), "d,0.30000000000000004"]
    assert not complaints(judged(tmp_path, "a,NaN\nb,,TRUE\nc,1,2\nd,0.3\n", outputs))


def test_the_heading_of_a_table_of_text_is_noted(tmp_path):
    judgement = judged(tmp_path, "city,state\nOslo,NO\n", [("Oslo", "NO")])
    assert not complaints(judgement) and "names of the columns" in judgement.notes[0]


def test_a_row_of_totals_is_noted(tmp_path):
    judgement = judged(tmp_path, "a,1\nb,2\nTotal,3\n", [("a", 1), ("b", 2)])
    assert not complaints(judgement) and "row of totals" in judgement.notes[0]


def test_dates_that_a_spreadsheet_rewrote_are_refused(tmp_path):
    with pytest.raises(Refusal, match="dates in another format"):
        judged(tmp_path, "1/2/2024,5\n", [("2024-01-02", 5)])


def test_a_file_with_no_key_in_common_is_noted(tmp_path):
    judgement = judged(tmp_path, "2-Jan,5\n", [("1/2", 5)])
    assert "reformatted" in judgement.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "phrase"),
    [
        ("t.csv", "é,1".encode("cp1252"), "not UTF-8"),
        ("t.csv", "a,1".encode("utf-16-le"), "not UTF-8"),
        ("t.csv", 'b,1\na,"1,234"\n', "t.csv:2 has '1,234'"),
        ("t.csv", "b;1\na;1,234\n", "t.csv:2 has '1,234'"),
        ("t.csv", "b,1\na,$1234\n", "plain numbers"),
        ("t.jsonl", '["a", 1]\n["b",\n', "t.jsonl:2 is not JSON"),
        ("t.jsonl", "[" * 100_000, "not JSON"),
        ("t.csv", "b,1\na,(1234)\n", "plain numbers"),
        ("t.csv", "1234,a\n", "another order"),
        ("t.csv", "a,1234,checked\n", "3 columns"),
        ("t.csv", "\n", "is empty"),
        ("t.json", "[ ]", "is empty"),
        ("t.json", '[\n["a", 1],\n?]', "t.json:3 is not JSON"),
        ("t.json", "007", "t.json:1 is not JSON"),
        ("t.json", '{"a": 1234, "b": 1}', "is one object"),
        ("t.csv", "zone,total\n", "names of columns.*and no rows"),
        ("t.csv", "Totals\n\nzone,q1,q2\r\n,,\r\n", "names of columns.*and no rows"),
        ("out/_SUCCESS", "", "without part files"),
    ],
    ids=range(18),
)
def test_a_file_that_cannot_be_trusted_is_refused(tmp_path, name, content, phrase):
    with pytest.raises(Refusal, match=phrase):
        judged(tmp_path, content, [("a", 1234)], name)


def test_a_first_row_with_a_formatted_number_is_no_heading(tmp_path):
    with pytest.raises(Refusal, match=r"truth.csv:2 has '1,250.5'"):
        judged(tmp_path, 'region,total\nn,"1,250.5"\ns,3\n', [("n", 1250.5), ("s", 3)])


def test_a_row_of_a_json_array_is_known_by_its_line(tmp_path):
    content = json.dumps([{"k": "a", "n": 1}, {"k": "b", "n": 2}], indent=2)
    (absent,) = judged(tmp_path, content, [("a", 1)], "t.json").absent
    assert absent.row.line == 6


def test_an_array_of_plain_values_is_one_row_only_on_one_line(tmp_path):
    assert not complaints(judged(tmp_path, "[3, 15]", [(3, 15)], "t.json"))
    assert not complaints(judged(tmp_path, "[\n3,\n15\n]", [3, 15], "t.json"))
    with pytest.raises(Refusal, match="an array on one line"):
        judged(tmp_path, "[3, 15]", [3, 15], "t.json")


def test_a_header_alone_is_not_taken_for_rewritten_dates(tmp_path):
    with pytest.raises(Refusal, match="no rows under them"):
        judged(tmp_path, "day,city\n", [("2024-01-02", "Oslo")])


def test_text_in_place_of_a_number_is_no_header(tmp_path):
    assert complaints(judged(tmp_path, "a,none yet\n", [("a", 1)])) == [
        "should be ('a', 'none yet')"
    ]


def test_a_header_alone_over_text_is_noted_and_is_no_missing_output(tmp_path):
    judgement = judged(tmp_path, "city,state\n", [("Oslo", "NO")])
    assert not judgement.absent and "names of the columns" in judgement.notes[0]
