"""Walkers on each open trail, from the gate counters, which upload one file for each trail."""
from pyspark.sql import SparkSession, functions as F

BUSY_DAY = 150

spark = SparkSession.builder.appName("trail-counters").getOrCreate()
trails = spark.read.csv("trails.csv", header=True, schema="trail string, ranger string, open boolean")
uploads = spark.read.csv("counters", header=True, schema="day date, passes int, battery string")

counts = (
    uploads.withColumn("path", F.input_file_name())
    .withColumn("trail", F.regexp_replace(F.regexp_extract("path", r"/([^/]+)[.]csv$", 1), "%20", " "))
    .filter(F.col("battery") != "flat")
    .groupBy("trail")
    .agg(F.sum("passes").alias("walkers"), F.count_if(F.col("passes") >= BUSY_DAY).alias("busy_days"))
)
usage = (
    trails.filter("open")
    .join(counts, "trail", "left")
    .select("ranger", "trail", "walkers", "busy_days")
)

for row in sorted(usage.collect(), key=str):
    print(tuple(row))
