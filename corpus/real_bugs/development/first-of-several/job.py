"""The episodes that belong in the science feed of a radio archive."""
from pyspark.sql import SparkSession, functions as F

FEED = "science"
MIN_SECONDS = 120

spark = SparkSession.builder.appName("radio-feed").getOrCreate()
harvest = spark.read.json("episodes.jsonl")
stations = spark.read.csv("stations.csv", header=True, schema="station string, licensed boolean, language string")

episodes = (
    harvest.where(F.col("audio").isNotNull())
    .withColumn("title", F.trim("title"))
    .withColumn("feeds", F.array(harvest.feedIds[0]))
    .withColumn("minutes", F.ceil(F.col("audio.seconds") / 60))
)
feed = (
    episodes.where(F.col("audio.seconds") >= MIN_SECONDS)
    .join(stations.where("licensed"), "station")
    .where(F.array_contains("feeds", FEED))
    .select("episode", "title", "language", "minutes")
)

for row in sorted(feed.collect(), key=str):
    print(tuple(row))
