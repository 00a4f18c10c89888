"""How fast each silo empties, from its oldest and newest weighings."""
from operator import attrgetter

from pyspark.sql import SparkSession, functions as F

GROUP_BY = ["farm", "labels.silo", "labels.feed"]

spark = SparkSession.builder.appName("silo-rates").getOrCreate()
weighings = spark.read.json("weighings.jsonl", schema="farm string, hour long, tonnes double, labels map<string, string>")
usable = weighings.filter(F.col("tonnes") >= 0).filter(F.col("labels.silo").isNotNull())


def field(row, name):
    return attrgetter(name)(row)


def keyed(row):
    return tuple(field(row, name) for name in GROUP_BY), (row.hour, row.tonnes)


def daily_rate(points):
    (start, before), (end, after) = min(points), max(points)
    return round((before - after) / (end - start) * 24, 3)


rates = (
    usable.rdd.map(keyed)
    .groupByKey()
    .mapValues(list)
    .filter(lambda group: len(group[1]) > 1)
    .mapValues(daily_rate)
)

for row in sorted(rates.collect()):
    print(row)
