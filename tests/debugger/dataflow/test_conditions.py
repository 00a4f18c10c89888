import pytest

from bigdebug.debugger.dataflow.rdd.conditions import conditions

CSV = [f"s{n},{10 + n % 40}.5,{n % 9}" for n in range(100)]
JSON = [f'{{"user": "u{n}", "stars": {1 + n % 5}}}' for n in range(100)]
PAIRS = [(f"k{n}", 1 + n % 7) for n in range(100)]


@pytest.mark.parametrize(
    ("bad", "good", "clause"),
    [
        ("", CSV, "line.strip()"),
        ("# exported today", CSV, 'not line.startswith("#")'),
        ("s1,2.5", CSV, 'len(line.split(",")) == 3'),
        ("s1,,3", CSV, 'line.split(",")[1] != ""'),
        ("s1,20.5,n/a", CSV, 'line.split(",")[2].isdigit()'),
        ("s1,nan,3", CSV, 'line.split(",")[1].lstrip("-").replace(".", "", 1).isdigit()'),
        ("s1,-999,3", CSV, 'float(line.split(",")[1]) >= 0'),
        ("s1,99999.0,3", CSV, 'float(line.split(",")[1]) < 1000'),
        ('{"user": "u1"}', JSON, """'"stars"' in line"""),
        ('{"user": "u1", "stars": null}', JSON, 'json.loads(line).get("stars") is not None'),
        (("k", None), PAIRS, "record[1] is not None"),
        (("k", 0), PAIRS, "record[1] > 0"),
    ],
)
def test_the_plainest_filter_comes_first(bad, good, clause):
    first = next(conditions([bad], good, good[0], has_json=True))
    assert first.text.partition(": ")[2] == clause
    assert not first.keeps(bad) and all(map(first.keeps, good))


def test_a_header_that_the_script_skips_itself_is_kept():
    first = next(conditions(["s1,-999,3"], CSV, "station,reading,day", has_json=False))
    assert first.keeps("station,reading,day") and not first.keeps("s1,-999,3")


def test_a_line_stays_text_in_a_filter():
    bad = "\"') or print(1) or ('\\\u00e9"
    found = list(conditions([bad], ["a", "b"], bad, has_json=False))
    assert found
    for condition in found:
        assert condition.text.isascii() and not eval(condition.text)(bad)
