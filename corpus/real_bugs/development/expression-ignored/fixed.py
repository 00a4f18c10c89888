"""The ten best passages of a yacht race, on handicap."""
from pyspark.sql import SparkSession, functions as F

PRIZES = 10

spark = SparkSession.builder.appName("handicap-prizes").getOrCreate()
finishes = spark.read.csv("finishes.csv", header=True, schema="yacht string, design string, minutes int, penalty int, retired boolean")
designs = spark.read.csv("designs.csv", header=True, schema="design string, factor double")


def smallest(frame, name, value, n):
    return frame.withColumn(name, value).orderBy(name, "yacht").limit(n)


fleet = finishes.filter(~F.col("retired")).join(designs, "design").fillna(0, subset=["penalty"])
corrected = F.round(F.col("minutes") * F.col("factor") + F.col("penalty"), 1)

prizes = smallest(fleet, "minutes", corrected, PRIZES).select(
    "yacht",
    "design",
    "minutes",
    F.round(F.col("minutes") / 60, 2).alias("hours"),
)

for row in sorted(prizes.collect(), key=str):
    print(tuple(row))
