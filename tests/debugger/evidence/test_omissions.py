"""Faults that have no operation of their own: a step is lacking, or a result is never used."""

import pytest
from support.diagnosing import findings, stored
from support.examining import report_on
from support.repairing import added, repaired
from support.sales import debug, only

PAIRS = 'pairs = sc.textFile("data.txt").map(lambda line: tuple(line.split(",")))'
DATA = ["a,1", "b,2", "c,", "d,4", "e,5"]


def with_feature(finding, name):
    found = (each for each in finding.operations if name in each.features)
    return [each.code for each in sorted(found, key=lambda each: -each.features[name])]


def test_a_value_that_is_an_inputs_own_is_put_down_to_the_filter_that_reads_it(tmp_path):
    body = f"""
    {PAIRS}
    kept = pairs.filter(lambda pair: pair[0] != "e")
    kept.filter(lambda pair: pair[1] != "n/a").collect()
    """
    [finding] = findings(stored(tmp_path, body, data=DATA), "value != ''")
    assert [each[-6:] for each in with_feature(finding, "admits")] == ['"n/a")', '= "e")']


def test_a_value_that_the_job_computed_is_put_down_to_no_filter(tmp_path):
    body = f"""
    {PAIRS}
    pairs.filter(lambda pair: pair[1]).mapValues(lambda text: int(text) - 2).collect()
    """
    [finding] = findings(stored(tmp_path, body, data=DATA), "value >= 0")
    assert not with_feature(finding, "admits")


def test_a_result_that_nothing_reads_is_named_where_no_edit_is_tried(tmp_path):
    body = f"""
    {PAIRS}
    kept = pairs.filter(lambda pair: pair[0] != "d")
    kept = pairs.mapValues(len)
    kept.collect()
    """
    [finding] = repaired(stored(tmp_path, body, data=DATA), wrong=["key == 'd'"])
    first = finding.operations[0]
    assert (first.code, finding.is_certain) == ("pairs", False)
    assert first.evidence == f"nothing reads the value that line {first.line - 1} gives `kept`"


def test_a_result_that_nothing_reads_is_put_to_use_for_a_missing_output(tmp_path):
    body = f"""
    {PAIRS}
    every = pairs.union(sc.parallelize([("z", "0")]))
    pairs.collect()
    """
    report = report_on(tmp_path, body, missing=["key == 'z'"], repair=True, data=DATA)
    assert added(only(report, "missing-output").repairs[0]) == ["every.collect()"]


def test_a_word_that_is_parsed_into_a_key_was_not_lost_there(tmp_path):
    body = """
    import json
    designs = sc.textFile("data.txt").map(json.loads)
    designs.flatMap(lambda design: [(part, 1) for part in design["parts"]]).collect()
    """
    data = ['{"parts": {"rail": [{"fixings": {"washer": 1}}]}}', '{"parts": {"leg": []}}']
    report = report_on(tmp_path, body, missing=["key == 'washer'"], data=data)
    assert "json.loads" not in str(with_feature(only(report, "missing-output"), "dropped"))


def test_a_reducer_that_kept_another_record_is_why_an_output_is_missing(tmp_path):
    body = f"""
    {PAIRS}
    pairs.reduceByKey(max).collect()
    """
    missing = ["key == 'apple' and value == 'green'"]
    data = ["apple,green", "apple,red", "pear,green"]
    finding = only(report_on(tmp_path, body, missing=missing, data=data), "missing-output")
    assert finding.operations[0].code == "reduceByKey(max)"
    assert "('apple', 'green')" in finding.events[0].text


def test_keys_that_equal_only_themselves_are_an_anomaly(tmp_path):
    body = f"""
    class Name:
        def __init__(self, text):
            self.text = text
    {PAIRS}
    named = pairs.map(lambda pair: (Name(pair[0]), 1)).reduceByKey(lambda a, b: a + b)
    named.map(lambda pair: (pair[0].text, pair[1])).collect()
    """
    [finding] = findings(stored(tmp_path, body, data=["a,1", "a,2"]), "value == 2")
    assert finding.operations[0].code.startswith("reduceByKey")
    assert finding.events[0].text == "a Name has no __eq__, so as a key it equals only itself"


@pytest.mark.spark
@pytest.mark.usefixtures("on_spark")
class TestFrames:
    def test_a_row_that_is_only_named_may_have_slipped_through_a_filter(self, tmp_path):
        body = """
            light = products.where("weight < 3")
            sales.where("qty > 1").join(light, "product", "anti").select("id", "qty").collect()
        """
        finding = only(debug(tmp_path, body, wrong=["id == 2"]), "wrong-output")
        assert [each[:5] for each in with_feature(finding, "admits")] == ["join(", "where"]

    def test_an_item_of_an_array_is_an_inputs_own_value_too(self, tmp_path):
        body = """
            kept = sales.where("qty > 0").select("id", F.array("product").alias("items"))
            kept.select("id", F.explode("items").alias("item")).collect()
        """
        report = debug(tmp_path, body, "999,east,,7,3.5", tests=["item is not None"])
        assert with_feature(only(report, "wrong-output"), "admits") == ['where("qty > 0")']

    def test_a_row_that_the_input_has_twice_is_an_event(self, tmp_path):
        body = 'sales.groupBy("region").count().collect()'
        report = debug(tmp_path, body, "2,east,P2,3,12.5", tests=["count <= 30"])
        event = only(report, "wrong-output").events[0]
        assert (event.kind, event.failing, event.passing) == ("input-repeated", 1, 0)

    def test_a_missing_output_is_derived_from_the_row_that_got_another_value(self, tmp_path):
        body = """
            sized = sales.withColumn("size", F.concat("product", F.lit("-small")))
            sized.where("qty > 0").select("id", "size").collect()
        """
        report = debug(tmp_path, body, missing=["id == 7 and size == 'P1-large'"])
        finding = only(report, "missing-output")
        assert finding.operations[0].code.startswith("F.concat") and not finding.is_certain
        assert finding.derivation[0].value == "'P1-small'"
        assert any("nearest row, Row(id=7" in each for each in finding.notes)

    def test_an_input_column_under_another_name_is_where_its_value_is_born(self, tmp_path):
        body = 'sales.select("id", F.col("qty").alias("cost")).collect()'
        finding = only(debug(tmp_path, body, tests=["cost > 1"]), "wrong-output")
        assert finding.operations[0].code == 'F.col("qty")'
