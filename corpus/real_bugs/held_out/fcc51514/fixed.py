"""Exposures taken by each telescope on each day of the March campaign, in universal time."""
import json

from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("exposures").getOrCreate()
with open("site.json") as file:
    for name, value in json.load(file).items():
        spark.conf.set(name, value)
spark.conf.set("spark.sql.session.timeZone", "UTC")
exposures = spark.read.csv("exposures.csv", header=True, schema="telescope string, opened long, seconds int, clouded boolean")

usable = (
    exposures.filter(~F.col("clouded"))
    .withColumn("opened", F.timestamp_seconds("opened"))
    .withColumn("day", F.date_format("opened", "yyyy-MM-dd"))
)
daily = usable.groupBy("telescope", "day").agg(
    F.count("*").alias("exposures"),
    F.round(F.sum("seconds") / 60, 1).alias("minutes"),
)

for row in sorted(daily.collect(), key=str):
    print(tuple(row))
