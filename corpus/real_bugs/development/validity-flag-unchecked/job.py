"""Tracks and storage of the albums that are on sale, for one group of labels."""
from pyspark.sql import SparkSession, functions as F

LABELS = "north*"

spark = SparkSession.builder.appName("album-storage").getOrCreate()
albums = spark.read.csv("albums.csv", header=True, schema="album string, label string, state_id int, is_valid int, year int")
states = spark.read.csv("states.csv", header=True, schema="state_id int, state string")
tracks = spark.read.csv("tracks.csv", header=True, schema="track string, album string, seconds int, megabytes int")

catalogue = tracks.join(albums.join(states, "state_id"), "album")

condition = "state = 'RELEASED'"
if LABELS:
    condition += f" AND label LIKE '{LABELS.replace('*', '%')}'"
on_sale = catalogue.where(condition)

storage = (
    on_sale.groupBy("album", "label")
    .agg(
        F.count("track").alias("tracks"),
        F.sum("seconds").alias("seconds"),
        F.sum("megabytes").alias("megabytes"),
    )
    .withColumn("minutes", F.round(F.col("seconds") / 60, 1))
    .drop("seconds")
)

for row in sorted(storage.collect(), key=str):
    print(tuple(row))
