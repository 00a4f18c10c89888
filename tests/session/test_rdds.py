"""Questions about the RDDs of an open session."""

from operator import add

import pytest
from support.pipelines import culprits
from support.sessions import classic, recorded

import bigdebug
from bigdebug.debugger.session.questions import explain_crash

pytestmark = pytest.mark.spark

LINES = [f"{'abc'[n % 3]},{n % 9},{n % 9 + 1 + n % 4}" for n in range(40)] + ["a,23,1"]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with classic(tmp_path_factory.getbasetemp()) as session, recorded():
        yield session


def duration(start, end):
    hours = end - start
    if hours < 0:
        return hours - 24
    return hours


def test_why_names_the_record_the_operation_and_a_repair(spark):
    names = spark.sparkContext.broadcast({"a": "Ann", "b": "Bo", "c": "Cy"})
    fields = spark.sparkContext.parallelize(LINES).map(lambda line: line.split(","))
    totals = fields.map(lambda f: (names.value[f[0]], duration(int(f[1]), int(f[2])))).reduceByKey(
        add
    )

    answer = bigdebug.why(totals, "value < 0")

    [finding] = answer.findings
    assert culprits(finding) == {("parallelize", 41)}
    assert finding.operations[0].code == "hours - 24"
    assert "+        return hours + 24" in finding.repairs[0].diff
    assert answer.inputs.where("_role = 'culprit'").first().record == "'a,23,1'"


def test_the_record_behind_a_crash_in_an_rdd_of_a_frame(spark):
    numbers = spark.range(-3, 4).rdd.map(lambda row: 6 // row.id)
    with pytest.raises(Exception, match="ZeroDivisionError") as raised:
        numbers.sum()

    answer = explain_crash(raised.value)

    [finding] = answer.findings
    assert [each.text for each in finding.inputs] == ["Row(id=0)"]
    assert finding.operations[0].code == "6 // row.id"
    assert any("counts as a source" in each for each in answer.notes)
