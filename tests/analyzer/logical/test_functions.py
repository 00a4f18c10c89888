import pytest
from pyspark.sql import SparkSession

from bigdebug.analyzer.logical.expressions import FunctionCall
from bigdebug.analyzer.logical.functions import generates, is_aggregate


@pytest.mark.spark
@pytest.mark.usefixtures("on_spark")
def test_the_functions_that_merge_or_multiply_rows_are_those_that_spark_has():
    with SparkSession.builder.master("local[1]").getOrCreate() as spark:
        registry = spark._jsparkSession.sessionState().functionRegistry()
        every = registry.listFunction()
        infos = (registry.lookupFunction(every.apply(at)).get() for at in range(every.size()))
        groups = {FunctionCall(each.getName()): each.getGroup() for each in infos}
    merging = {each.function for each, group in groups.items() if group == "agg_funcs"}
    assert "sum" in merging
    assert [name for name in merging if not is_aggregate(FunctionCall(name))] == []
    assert {groups[each] for each in groups if generates(each)} == {"generator_funcs", "json_funcs"}
