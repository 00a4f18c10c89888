import pytest
from pyspark.sql import Row

from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger.dataflow.dataframe.symptoms import symptoms

ROWS = [Row(zone="a", trips=3, speed=1200.0), Row(zone="b", trips=4, speed=1830.0)]


@pytest.mark.parametrize(
    ("speeds", "factor"),
    [((20, 30.5), 1 / 60), ((-1200, -1830), -1), ((1440, 2196), 1.2), ((20, 99), None)],
)
def test_ground_truth_shows_the_wrong_column_and_a_common_factor(tmp_path, speeds, factor):
    truth = tmp_path / "expected.csv"
    truth.write_text("zone,trips,speed\na,3,{}\nb,4,{}\n".format(*speeds))
    found = symptoms(Oracles.parse(expected=str(truth)).checks, ROWS)
    assert (found.columns, found.factor) == ({"speed"}, pytest.approx(factor))


@pytest.mark.parametrize(
    ("test", "suspected"),
    [
        ("trips > 0 and speed < 99", {"speed"}),
        ("trips > 3 and speed < 99", {"trips", "speed"}),
        ("trips < 0 or speed < 99", {"trips", "speed"}),
        ("record[2] < 99", {"speed"}),
        ("max(record[1:]) < 99", set()),
    ],
)
def test_only_the_clauses_that_fail_name_columns(test, suspected):
    found = symptoms(Oracles.parse(tests=[test]).checks, ROWS)
    assert found.columns & {"zone", "trips", "speed"} == suspected


def test_a_function_given_as_the_test_is_not_read_as_an_expression():
    found = symptoms(Oracles.parse(lambda row: row.speed < 99).checks, ROWS)
    assert not found.columns


def test_a_column_that_the_user_names_is_the_only_one():
    checks = Oracles.parse("speed < trips").checks
    assert symptoms(checks, ROWS, column="trips").columns == {"trips"}
    assert symptoms(checks, [], ["zone", "trips", "speed"]).columns == {"trips", "speed"}
