import json

from support.commands import bigdebug, write

JOB = """
    from pyspark import SparkContext

    sales = SparkContext("local[1]").textFile("sales.csv").map(lambda line: line.split(","))
    pairs = sales.map(lambda sale: (sale[0], int(sale[1])))
    print(sorted(pairs.reduceByKey(lambda a, b: a + b).collect()))
"""


def test_a_json_array_of_objects_is_read_as_rows(tmp_path):
    write(tmp_path, "job.py", JOB)
    write(tmp_path, "sales.csv", "north,10\nsouth,20\nnorth,5\neast,3\n")
    for north, wrong in (15, 0), (16, 1):
        totals = {"east": 3, "north": north, "south": 20}
        write(
            tmp_path, "right.json", json.dumps([{"zone": k, "total": v} for k, v in totals.items()])
        )
        options = "--no-mutation", "--expected", "right.json", "--json", "-"
        result = bigdebug("debug", *options, "job.py", cwd=tmp_path)
        counts = [each["count"] for each in json.loads(result.stdout)["findings"]]
        assert (result.returncode, sum(counts)) == (wrong, wrong)
