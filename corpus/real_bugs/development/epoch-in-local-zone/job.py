"""Daily traffic through each ground station, with the times of its first and last frames."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("downlink-usage").getOrCreate()
spark.conf.set("spark.sql.session.timeZone", "America/Phoenix")
frames = spark.read.json("frames.jsonl")
stations = spark.read.csv("stations.csv", header=True)


def stamp(column):
    return F.from_unixtime(column, "yyyy-MM-dd HH:mm:ss")


usage = (
    frames.filter(F.col("checksum_ok"))
    .groupBy("station", "utc_day")
    .agg(F.sum("bytes").alias("bytes"), F.min("epoch").alias("earliest"), F.max("epoch").alias("latest"))
)
published = usage.join(stations, "station").select(
    "station",
    "operator",
    "utc_day",
    F.round(F.col("bytes") / 1e6, 2).alias("megabytes"),
    stamp("earliest").alias("first_seen"),
    stamp("latest").alias("last_seen"),
)

for row in sorted(published.collect(), key=str):
    print(tuple(row))
