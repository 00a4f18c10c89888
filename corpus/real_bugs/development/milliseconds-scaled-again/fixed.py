"""Charging sessions at each site before and after a change of tariff."""
from functools import reduce

from pyspark.sql import DataFrame, SparkSession, functions as F

PERIODS = {
    "before": (1_709_251_200_000, 1_711_929_600_000),
    "after": (1_711_929_600_000, 1_714_521_600_000),
}

spark = SparkSession.builder.appName("tariff-change").getOrCreate()
sessions = spark.read.json("sessions.jsonl")
chargers = spark.read.csv("chargers.csv", header=True)


@F.udf("long")
def in_milliseconds(value):
    if not isinstance(value, int):
        return int(value.timestamp() * 1000)
    return value * 1000 if value < 10**10 else value


def by_period(frame, column):
    moment = in_milliseconds(column)
    return [
        frame.filter((moment >= start) & (moment < end)).withColumn("period", F.lit(name))
        for name, (start, end) in PERIODS.items()
    ]


charged = sessions.filter(F.col("kwh") > 0.5).join(chargers, "charger")
usage = (
    reduce(DataFrame.unionByName, by_period(charged, "plugged_in"))
    .groupBy("site", "period")
    .agg(F.count("*").alias("sessions"), F.round(F.sum("kwh"), 1).alias("kwh"))
)

for row in sorted(usage.collect()):
    print(tuple(row))
