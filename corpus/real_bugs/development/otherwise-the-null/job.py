"""Each archer's rating for a season: this season's mean score, blended with the last one's."""
from pyspark.sql import SparkSession, functions as F

WEIGHT = 0.7
SEASON = 2025

spark = SparkSession.builder.appName("archery-ratings").getOrCreate()
rounds = spark.read.csv("rounds.csv", header=True, schema="archer string, season int, arrows int, points int, indoor boolean")
archers = spark.read.csv("archers.csv", header=True)


def blended(name):
    current, earlier = F.col(f"this.{name}"), F.col(f"last.{name}")
    return (
        F.when(earlier.isNotNull(), WEIGHT * current + (1 - WEIGHT) * earlier)
        .otherwise(earlier)
    )


means = (
    rounds.filter(~F.col("indoor"))
    .groupBy("archer", "season")
    .agg((F.sum("points") / F.sum("arrows")).alias("per_arrow"), F.count("*").alias("rounds"))
)
this = means.filter(F.col("season") == SEASON).alias("this")
last = means.filter(F.col("season") == SEASON - 1).alias("last")
ratings = (
    this.join(last, "archer", "left")
    .select("archer", "this.rounds", F.round(blended("per_arrow"), 2).alias("rating"))
    .join(archers, "archer")
)

for row in sorted(ratings.collect(), key=str):
    print(tuple(row))
