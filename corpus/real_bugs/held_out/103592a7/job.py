"""Hourly temperature swings in beehives, whose probes report every ten minutes."""
from pyspark.sql import SparkSession, functions as F

SWING_LIMIT = 2.5

spark = SparkSession.builder.appName("hive-probes").config("spark.sql.session.timeZone", "UTC").getOrCreate()
probes = spark.read.csv("probes.csv", header=True, schema="hive string, taken timestamp, celsius double, humidity int")


def in_windows(frame, minutes, columns):
    span = F.window("taken", f"{minutes} minutes")
    return frame.groupBy(span).agg(*[F.collect_list(name).alias(name) for name in columns])


plausible = probes.filter(F.col("celsius").between(0, 50))
hourly = in_windows(plausible, 60, ["celsius", "humidity"])
swings = hourly.select(
    F.date_format("window.start", "HH:mm").alias("hour"),
    F.size("celsius").alias("readings"),
    F.round(F.array_max("celsius") - F.array_min("celsius"), 1).alias("swing"),
    F.array_max("humidity").alias("dampest"),
).withColumn("unsettled", F.col("swing") > SWING_LIMIT)

for row in sorted(swings.collect(), key=str):
    print(tuple(row))
