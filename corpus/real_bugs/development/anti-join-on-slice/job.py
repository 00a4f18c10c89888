"""Three well-liked trails for each active member of a walking club to try next."""
from pyspark.sql import SparkSession, Window, functions as F

SEASON_START = "2024-07-01"

spark = SparkSession.builder.appName("next-walks").getOrCreate()
walks = spark.read.csv("walks.csv", header=True, schema="walker string, trail string, day date, stars int")

earlier = walks.filter(F.col("day") < SEASON_START)
season = walks.filter(F.col("day") >= SEASON_START)


def suggest(walkers, liking, history, count):
    options = walkers.crossJoin(liking).join(history, ["walker", "trail"], "left_anti")
    best_first = Window.partitionBy("walker").orderBy(F.desc("mean_stars"), "trail")
    return options.withColumn("place", F.row_number().over(best_first)).filter(F.col("place") <= count)


ratings = (
    earlier.groupBy("trail")
    .agg(F.round(F.avg("stars"), 2).alias("mean_stars"), F.count("*").alias("reviews"))
    .filter(F.col("reviews") >= 3)
)
active = season.select("walker").distinct()
suggestions = suggest(active, ratings, season, 3).select("walker", "place", "trail", "mean_stars")

for row in sorted(suggestions.collect(), key=str):
    print(tuple(row))
