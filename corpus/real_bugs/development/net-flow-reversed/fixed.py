"""Hire bikes that each dock gains from each other dock in a day, for planning the van's round."""
from pyspark.sql import SparkSession, functions as F

MIN_MINUTES = 2

spark = SparkSession.builder.appName("dock-balance").getOrCreate()
rides = spark.read.csv("rides.csv", header=True, schema="ride string, day string, origin string, destination string, bikes int, minutes int")
docks = spark.read.csv("docks.csv", header=True)

trips = rides.filter((F.col("minutes") >= MIN_MINUTES) & (F.col("origin") != F.col("destination")))
arrivals = (
    trips.groupBy("day", F.col("destination").alias("dock"), F.col("origin").alias("neighbour"))
    .agg(F.sum("bikes").alias("arrived"))
)
departures = (
    trips.groupBy("day", F.col("origin").alias("dock"), F.col("destination").alias("neighbour"))
    .agg(F.sum("bikes").alias("departed"))
)
balance = (
    arrivals.join(departures, ["day", "dock", "neighbour"], "outer")
    .fillna(0, ["arrived", "departed"])
    .withColumn("net_gain", F.col("arrived") - F.col("departed"))
    .join(docks, "dock")
    .select("round", "dock", "neighbour", "day", "net_gain")
)

for row in sorted(balance.collect(), key=str):
    print(tuple(row))
