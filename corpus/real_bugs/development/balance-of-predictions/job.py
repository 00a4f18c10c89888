"""The share of nights with and without ground frost at each orchard's weather station."""
from operator import add

from pyspark.sql import SparkSession, functions as F

NAMES = {1: "frost", 0: "clear"}

spark = SparkSession.builder.appName("frost-nights").getOrCreate()
log = spark.read.csv("nights.csv", header=True, schema="station string, night date, frost_forecast int, frost_recorded int, battery double")
stations = spark.read.csv("stations.csv", header=True, schema="station string, orchard string")

nights = log.filter(F.col("battery") > 3.0).dropDuplicates(["station", "night"]).join(stations, "station")
outcomes = nights.select("orchard", "frost_forecast").rdd.map(tuple)

counts = outcomes.map(lambda pair: (pair, 1)).reduceByKey(add)
totals = outcomes.mapValues(lambda _: 1).reduceByKey(add)


def describe(entry):
    orchard, ((outcome, count), total) = entry
    return orchard, NAMES[outcome], count, round(100 * count / total, 1)


balance = counts.map(lambda entry: (entry[0][0], (entry[0][1], entry[1]))).join(totals).map(describe)

for row in sorted(balance.collect(), key=str):
    print(tuple(row))
