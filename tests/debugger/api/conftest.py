import pytest
from support.commands import write

from bigdebug.debugger.api.run import Run
from bigdebug.debugger.launch import launch
from bigdebug.debugger.options import Options

ORDERS = """
    import sys
    from pyspark import SparkContext
    from prices import total

    sc = SparkContext("local[2]")
    rows = sc.textFile(sys.argv[1] + "/orders.csv").map(lambda line: line.split(","))
    orders = rows.map(lambda row: (row[0], int(row[1])))
    names = sc.textFile(sys.argv[1] + "/names.csv").map(lambda line: tuple(line.split(",")))
    joined = orders.join(names)
    amounts = joined.map(lambda pair: (pair[1][1], total(pair[1][0])))
    totals = amounts.reduceByKey(lambda a, b: a + b)
    large = totals.filter(lambda pair: pair[1] > 20)
    large.collect()
"""


@pytest.fixture(scope="package")
def shop(tmp_path_factory):
    """The folder of a stored run with a join, a sibling module and three stages."""
    folder = tmp_path_factory.mktemp("shop")
    write(folder, "orders.csv", "a,1\nb,2\na,3\nc,4\nd,5\nb,-1\n")
    write(folder, "names.csv", "a,Ann\nb,Bo\nc,<b>Cy</b>\n")
    write(folder, "prices.py", "def total(count):\n    cents = 10 * count\n    return cents\n")
    options = Options(store=str(folder / ".bigdebug"))
    return folder, launch(write(folder, "job.py", ORDERS), [str(folder)], options)


@pytest.fixture(scope="package")
def run(shop):
    with Run(shop[1]) as opened:
        yield opened
