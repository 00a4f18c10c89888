"""Parcel lockers' door events by day. Lockers send the time as text, seconds or milliseconds."""
from pyspark.sql import SparkSession, functions as F

MAX_SECONDS = 4_102_358_400

spark = SparkSession.builder.appName("locker-doors").config("spark.sql.session.timeZone", "UTC").getOrCreate()
events = spark.read.json("events.jsonl", schema="locker string, door int, action string, at string")
sites = spark.read.csv("sites.csv", header=True)


def to_time(column):
    text = F.trim(column)
    number = text.try_cast("long")
    return (
        F.when(F.abs(number) <= MAX_SECONDS, F.timestamp_seconds(number))
        .when(F.abs(number) > MAX_SECONDS, F.timestamp_millis(number))
        .otherwise(F.try_to_timestamp(text))
    )


opened = (
    events.filter(F.col("action").isin("deposit", "collect"))
    .withColumn("day", F.to_date(to_time(F.col("at"))))
    .filter(F.col("day").isNotNull())
    .join(sites, "locker")
)
daily = opened.groupBy("site", "day").agg(
    F.count_if(F.col("action") == "deposit").alias("deposits"),
    F.count_if(F.col("action") == "collect").alias("collections"),
)

for row in sorted(daily.collect(), key=str):
    print(tuple(row))
