"""What each touring show cost. A venue's statement shows its own charges plus the show's levies."""
from pyspark.sql import SparkSession, functions as F

SEASON = "autumn"

spark = SparkSession.builder.appName("tour-costs").getOrCreate()
charges = spark.read.csv("charges.csv", header=True, schema="show string, payee string, levy boolean, amount int, disputed boolean")
shows = spark.read.csv("shows.csv", header=True)

agreed = charges.where(~F.col("disputed")).join(shows.where(F.col("season") == SEASON), "show")


def statements(amounts):
    own = amounts.where(~F.col("levy")).groupBy("show", "payee").agg(F.sum("amount").alias("own"))
    levies = amounts.where(F.col("levy")).groupBy("show").agg(F.sum("amount").alias("levies"))
    return own.join(levies, "show", "left").select(
        "show", "payee", (F.col("own") + F.coalesce("levies", F.lit(0))).alias("amount")
    )


def totals(amounts):
    return amounts.groupBy("show").agg(F.sum("amount").alias("total"))


per_venue = statements(agreed)
venues = per_venue.groupBy("show").agg(F.count("*").alias("venues"), F.max("amount").alias("largest_statement"))
costs = totals(agreed).join(venues, "show")

for row in sorted(costs.collect(), key=str):
    print(tuple(row))
