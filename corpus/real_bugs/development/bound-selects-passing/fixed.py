"""Swimming pool water samples that are out of specification, with the reasons."""
from functools import reduce

from pyspark.sql import DataFrame, SparkSession, functions as F

SPECIFICATION = [("chlorine", "above", 0.5), ("ph", "at_least", 7.0), ("ph", "at_most", 7.8), ("turbidity", "below", 0.6)]

spark = SparkSession.builder.appName("pool-water").getOrCreate()
samples = spark.read.csv("samples.csv", header=True, schema="sample string, pool string, chlorine double, ph double, turbidity double")
pools = spark.read.csv("pools.csv", header=True, schema="pool string, town string, open boolean")


def above(frame, measure, limit):
    return frame.filter(F.col(measure) <= limit)


def at_least(frame, measure, limit):
    return frame.filter(F.col(measure) < limit)


def at_most(frame, measure, limit):
    return frame.filter(F.col(measure) > limit)


def below(frame, measure, limit):
    return frame.filter(F.col(measure) >= limit)


CHECKS = {"above": above, "at_least": at_least, "at_most": at_most, "below": below}

in_use = samples.join(pools.filter("open"), "pool")
breaches = [
    CHECKS[check](in_use, measure, limit).withColumn("reason", F.lit(f"{measure} must be {check} {limit}"))
    for measure, check, limit in SPECIFICATION
]
report = (
    reduce(DataFrame.unionByName, breaches)
    .groupBy("sample", "pool", "town")
    .agg(F.array_join(F.array_sort(F.collect_list("reason")), "; ").alias("reasons"))
)

for row in sorted(report.collect(), key=str):
    print(tuple(row))
