"""A summary of the dissolved oxygen in each fish pen."""
from pyspark.sql import SparkSession, functions as F

MAX_DEPTH_M = 12
LOW_MG_PER_L = 6.0

spark = SparkSession.builder.appName("pen-oxygen").getOrCreate()
probes = spark.read.csv("probes.csv", header=True, schema="probe string, pen string, depth int, offset double")
readings = spark.read.csv("readings.csv", header=True, schema="probe string, hour int, raw double")


def describe(frame, column):
    return frame.groupBy("pen").agg(
        F.count(column).alias("readings"),
        F.round(F.mean(column), 2).alias("mean"),
        F.round(F.stddev(column), 2).alias("deviation"),
        F.round(F.min(column), 2).alias("lowest"),
        F.round(F.max(column), 2).alias("highest"),
    )


corrected = (
    readings.join(probes, "probe")
    .filter(F.col("depth") <= MAX_DEPTH_M)
    .withColumn("oxygen", F.col("raw") + F.col("offset"))
)
summary = describe(corrected, "oxygen").withColumn("aerate", F.col("lowest") < LOW_MG_PER_L)

for row in sorted(summary.collect(), key=str):
    print(tuple(row))
