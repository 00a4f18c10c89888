"""Loyalty stamps earned by each customer at each cafe."""
from pyspark.sql import SparkSession

CARD_SIZE = 6

spark = SparkSession.builder.appName("stamps").getOrCreate()
spark.read.csv("sales.csv", header=True, inferSchema=True).createOrReplaceTempView("sales")
tiers = spark.read.csv("members.csv", header=True).rdd.map(lambda row: (row.customer, row.tier))

visits = spark.sql("""
    SELECT customer, cafe, count(DISTINCT day) AS visits
    FROM sales
    WHERE customer IS NOT NULL AND pence > 0
    GROUP BY customer, cafe
""")
stamps = visits.rdd.map(lambda row: (row.customer, (row.cafe, min(row.visits, CARD_SIZE))))
cards = (
    stamps.join(tiers)
    .filter(lambda entry: entry[1][1] != "staff")
    .map(lambda entry: (entry[0], *entry[1][0], entry[1][1]))
)

for row in sorted(cards.collect(), key=str):
    print(tuple(row))
