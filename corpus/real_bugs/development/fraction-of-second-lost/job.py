"""Each kart's laps in a race, from the times at which it crossed the line."""
from pyspark.sql import SparkSession, Window, functions as F

PIT_LAP_SECONDS = 70

spark = SparkSession.builder.appName("kart-laps").getOrCreate()
pings = spark.read.csv("crossings.csv", header=True, schema="transponder int, epoch_ms long, strength int")
karts = spark.read.csv("karts.csv", header=True, schema="transponder int, kart string, class string")

crossings = (
    pings.filter(F.col("strength") > 10)
    .withColumn("crossed", F.to_timestamp(F.from_unixtime(F.col("epoch_ms") / 1000)))
    .join(karts, "transponder")
)
in_order = Window.partitionBy("kart").orderBy("crossed")
laps = (
    crossings.withColumn("previous", F.lag("crossed").over(in_order))
    .withColumn("seconds", F.col("crossed").cast("double") - F.col("previous").cast("double"))
    .filter(F.col("seconds") < PIT_LAP_SECONDS)
)
standings = laps.groupBy("class", "kart").agg(
    F.count("*").alias("laps"),
    F.round(F.min("seconds"), 3).alias("best_lap"),
    F.round(F.avg("seconds"), 3).alias("mean_lap"),
)

for row in sorted(standings.collect(), key=str):
    print(tuple(row))
