"""Spending on paper under each account, whichever office it belongs to."""
from pyspark.sql import SparkSession

HEADING = "paper"

spark = SparkSession.builder.appName("paper-spend").getOrCreate()
spark.read.json("invoices.jsonl").createOrReplaceTempView("invoices")

query = """
    SELECT lower(item.account) AS account, count(DISTINCT supplier) AS suppliers, sum(item.pence) AS pence
    FROM (
        SELECT supplier, explode(items) AS item
        FROM invoices
        WHERE approved AND size(items) > 0
    ) booked
    WHERE substring(
        lower(item.account),
        length(item.account) - %d,
        %d
    ) = '%s'
    GROUP BY lower(item.account)
""" % (len(HEADING) - 1, len(HEADING), HEADING)
spend = spark.sql(query)

for row in sorted(spend.collect(), key=str):
    print(tuple(row))
