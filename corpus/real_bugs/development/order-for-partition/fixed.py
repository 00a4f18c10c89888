"""The state of each beehive at its last inspection before the winter count."""
from pyspark.sql import SparkSession, Window, functions as F

WEAK_FRAMES = 4

spark = SparkSession.builder.appName("hive-count").getOrCreate()
visits = spark.read.csv("visits.csv", header=True, schema="hive string, visit int, day date, frames int, queen_seen boolean")
hives = spark.read.csv("hives.csv", header=True, schema="hive string, apiary string, count_day date")

before_count = visits.join(hives, "hive").where(F.col("day") <= F.col("count_day"))
latest = (
    before_count.withColumn(
        "place",
        F.row_number().over(Window.partitionBy("apiary", "hive").orderBy(F.desc("day"), F.desc("visit"))),
    )
    .where(F.col("place") == 1)
    .withColumn("days_before", F.datediff("count_day", "day"))
)
states = latest.select(
    "apiary",
    "hive",
    "days_before",
    F.when(~F.col("queen_seen"), "check queen").when(F.col("frames") < WEAK_FRAMES, "weak").otherwise("sound").alias("state"),
)

for row in sorted(states.collect(), key=str):
    print(tuple(row))
