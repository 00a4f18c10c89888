"""One listing for each instrument that a session musician plays, for the agency's directory."""
from pyspark.sql import SparkSession, functions as F

MIN_RATING = 3.0

spark = SparkSession.builder.appName("musician-directory").getOrCreate()
players = spark.read.csv("players.csv", header=True, schema="player string, city string, section string, plays string, day_rate int")
reviews = spark.read.csv("reviews.csv", header=True, schema="player string, stars int")

ratings = reviews.groupBy("player").agg(F.round(F.avg("stars"), 1).alias("rating"))
described = (
    players.withColumn("plays", F.when(F.col("plays").isNull(), F.col("section")).otherwise(F.col("plays")))
    .withColumn("instrument", F.explode(F.split("plays", ";")))
    .withColumn("instrument", F.initcap(F.trim("instrument")))
)
listings = (
    described.join(ratings, "player")
    .filter(F.col("rating") >= MIN_RATING)
    .select(
        "player",
        "city",
        "instrument",
        F.split("plays", ";").alias("repertoire"),
        (F.col("day_rate") / 2).alias("half_day_rate"),
        "rating",
    )
)

for row in sorted(listings.collect(), key=str):
    print(tuple(row))
