"""Moorings let in each marina at the end of each quarter."""
from pyspark.sql import SparkSession, functions as F

QUARTERS = [1, 2, 3]

spark = SparkSession.builder.appName("marina-quarters").getOrCreate()
lets = spark.read.csv("lets.csv", header=True, schema="quarter int, marina string, mooring int, boat string, status string")
boats = spark.read.csv("boats.csv", header=True, schema="boat string, metres double, resident boolean")


def snapshot(quarter):
    current = lets.filter((F.col("quarter") == quarter) & (F.col("status") == "let"))
    return current.join(boats, "boat", "left").withColumn("fee", F.col("metres") * F.when(F.col("resident"), 40).otherwise(55))


history = None
for quarter in QUARTERS:
    latest = snapshot(quarter)
    if history is None:
        history = latest
    else:
        history = history.union(latest)

occupancy = history.groupBy("marina", "quarter").agg(
    F.count("*").alias("moorings"),
    F.max("metres").alias("longest"),
    F.round(F.sum("fee"), 2).alias("fees"),
)

for row in sorted(occupancy.collect(), key=str):
    print(tuple(row))
