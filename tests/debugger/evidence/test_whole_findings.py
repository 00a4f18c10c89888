"""What the evidence adds to a finding, from the oracle to the report."""

import pytest
from support.diagnosing import findings, stored, texts
from support.sales import TYPED, debug, only, said

from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose

DROPPING = f'{TYPED}, mode="DROPMALFORMED"'
TOTALS = 'sales.groupBy("region").agg(F.sum("qty").alias("total")).collect()'


@pytest.mark.parametrize("giving", ["return first", "yield from {each for each in first if each}"])
def test_the_operation_that_left_a_missing_word_out_comes_first(tmp_path, giving):
    body = f"""
    def tags(line):
        name, listed = line.split(",")
        first = listed.split(";")[:1]
        {giving}
    sc.textFile("data.txt").flatMap(tags).map(lambda tag: (tag, 1)).reduceByKey(max).collect()
    """
    run = stored(tmp_path, body, data=["a,red", "b,blue;green", "c,red"])
    oracles = Oracles.parse(missing=["key == 'green'"])
    [finding] = diagnose(run, oracles, Options(mutation=False, workers=1)).findings
    assert finding.operations[0].code == 'listed.split(";")[:1]'
    assert "was given 'green', and gave ['blue']" in finding.events[0].text


def test_text_that_becomes_blank_is_an_event_where_it_does(tmp_path):
    body = """
    import re
    words = sc.textFile("data.txt").map(lambda line: re.sub("[^a-z]", "", line))
    words.map(lambda word: (word, 1)).reduceByKey(lambda a, b: a + b).collect()
    """
    [finding] = findings(stored(tmp_path, body, data=["ab", "cd", "12", "34", "e"]), "value == 1")
    assert finding.events[0].code.startswith("re.sub")
    assert "left nothing of" in finding.events[0].text


def test_a_label_on_a_row_that_nothing_merged_has_no_guessed_culprit(tmp_path):
    body = """
    pairs = sc.textFile("data.txt").map(lambda line: line.split(","))
    pairs.join(sc.parallelize([("a", 2), ("b", 3)])).mapValues(lambda v: int(v[0]) * v[1]).collect()
    """
    run = stored(tmp_path, body, data=["a,1", "b,2", "b,3", "a,3", "a,2", "b,1"])
    [finding] = findings(run, wrong=["key == 'a' and value == 2"])
    assert "a,1" in texts(finding, "witness") and not texts(finding, "culprit")
    assert not any("guess" in each for each in finding.notes)


def test_an_output_of_very_many_inputs_is_derived_from_some_and_says_so(tmp_path):
    body = """
    pairs = sc.textFile("data.txt").map(lambda line: (line[0], int(line[2:]) * 2))
    pairs.reduceByKey(lambda a, b: a + b).collect()
    """
    run = stored(tmp_path, body, data=[f"{'abc'[n % 3]},{n % 7}" for n in range(18_000)])
    [finding] = findings(run, wrong=["key == 'a' and value > 0"])
    assert "int(line[2:]) * 2" in [each.how for each in finding.derivation]
    assert finding.derivation[0].remark.startswith("not the run's value")


@pytest.mark.spark
def test_a_total_that_lacks_a_malformed_record_names_the_reader_and_the_line(on_spark, tmp_path):
    wrong = ["region == 'east' and total > 0"]
    report = debug(tmp_path, TOTALS, "999,east,P2,many,1.5", reading=DROPPING, wrong=wrong)
    finding = only(report, "wrong-output")
    assert finding.events[0].kind == "reader-dropped"
    assert finding.events[0].text.endswith("sales.csv:42 as malformed")
    assert finding.events[0].line in [each.line for each in finding.operations[:2]]


@pytest.mark.spark
def test_a_missing_row_that_the_reader_dropped_is_named(on_spark, tmp_path):
    missing = ["region == 'islands'"]
    report = debug(tmp_path, TOTALS, "999,islands,P2,many,1.5", reading=DROPPING, missing=missing)
    finding = only(report, "missing-output")
    assert "sales.csv:42 is malformed: 999,islands,P2,many,1.5" in said(finding)
    assert "csv(" in finding.operations[0].code
