"""Berth days that a shipyard could save on booked refits, by the kind of saving."""
from functools import reduce

from pyspark.sql import DataFrame, SparkSession, functions as F

spark = SparkSession.builder.appName("berth-savings").getOrCreate()
stays = spark.read.csv("stays.csv", header=True, schema="stay string, dock string, booking string, arrived date, sailed date")
works = spark.read.csv("works.csv", header=True, schema="stay string, position int, trade string, started date")

booked = stays.filter(F.col("booking").startswith("planned"))
main_works = works.filter(F.col("position") == 1)


def idle_before_work(days):
    return (
        booked.join(main_works, "stay")
        .filter(F.col("started").between(F.col("arrived"), F.col("sailed")))
        .filter(F.date_diff(F.col("started"), F.col("arrived")) == days)
        .select("stay", "dock", F.lit(f"idle {days} day").alias("saving"), F.lit(days).alias("days"))
    )


def no_work_done():
    return booked.join(works, "stay", "anti").select(
        "stay", "dock", F.lit("no work").alias("saving"), F.date_diff("sailed", "arrived").alias("days")
    )


savings = reduce(DataFrame.unionByName, [idle_before_work(1), idle_before_work(2), no_work_done()])
totals = savings.groupBy("dock", "saving").agg(F.count("stay").alias("stays"), F.sum("days").alias("berth_days"))

for row in sorted(totals.collect(), key=str):
    print(tuple(row))
