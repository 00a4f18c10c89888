"""Whether the serial numbers engraved in each production run are all different."""
from pyspark.sql import SparkSession, functions as F

MIN_RUN = 10

spark = SparkSession.builder.appName("serial-numbers").getOrCreate()
units = spark.read.csv("units.csv", header=True, schema="run string, serial string, station int, scrapped boolean")
runs = spark.read.csv("runs.csv", header=True, schema="run string, model string, planned int")

shipped = units.filter(~F.col("scrapped")).withColumn("serial", F.upper(F.trim("serial")))
counts = shipped.groupBy("run").agg(
    F.count("serial").alias("units"),
    F.approx_count_distinct("serial").alias("serials"),
    F.max("station").alias("last_station"),
)
audit = (
    counts.filter(F.col("units") >= MIN_RUN)
    .join(runs, "run")
    .withColumn("repeats", F.col("units") - F.col("serials"))
    .withColumn("yield_pct", F.round(100 * F.col("units") / F.col("planned"), 1))
    .select("run", "model", "units", "repeats", "yield_pct", (F.col("repeats") == 0).alias("unique"))
)

for row in sorted(audit.collect(), key=str):
    print(tuple(row))
