"""Moves between the halls of a trade fair, for publication. Small groups are confidential."""
from pyspark.sql import SparkSession, Window, functions as F

CONFIDENTIAL = 4
MAX_STAY_MINUTES = 120

spark = SparkSession.builder.appName("hall-moves").getOrCreate()
scans = spark.read.csv("scans.csv", header=True, schema="badge string, minute int, hall string")
badges = spark.read.csv("badges.csv", header=True)

route = Window.partitionBy("badge").orderBy("minute")
steps = (
    scans.join(badges.where(F.col("role") == "visitor"), "badge")
    .withColumn("origin", F.lag("hall").over(route))
    .withColumn("stayed", F.least(F.col("minute") - F.lag("minute").over(route), F.lit(MAX_STAY_MINUTES)))
)
flows = (
    steps.where(F.col("origin") != F.col("hall"))
    .groupBy("origin", "hall")
    .agg(F.count("*").alias("moves"), F.round(F.avg("stayed"), 1).alias("mean_stay"))
    .where(F.col("moves") > CONFIDENTIAL)
)

for row in sorted(flows.collect(), key=str):
    print(tuple(row))
