"""Seats sold at each venue, by genre, from the exports of a box office."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("box-office").getOrCreate()


def load(table):
    frame = spark.read.csv(f"{table}.csv", header=True)
    if table == "venue":
        frame = frame.withColumn("venue", F.initcap("venue"))
    elif table == "booking":
        frame = frame.withColumn("genre", F.substring("genre", 4, 50)).withColumn(
            "status", F.when(F.col("status") == "-1", "refunded").otherwise("sold")
        )
    return frame


bookings = load("booking").unionByName(load("booking_online"))
seats = (
    bookings.filter(F.col("status") == "sold")
    .join(load("venue"), "venue_id")
    .groupBy("venue", "genre")
    .agg(F.sum(F.col("seats").cast("int")).alias("seats"))
)

for row in sorted(seats.collect(), key=str):
    print(tuple(row))
