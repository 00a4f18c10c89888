"""How long the buoys' messages take to reach the shore station."""
import pandas as pd
from pyspark.sql import SparkSession, functions as F

SETTINGS = {"spark.sql.session.timeZone": "UTC", "spark.sql.shuffle.partitions": "2"}

spark = SparkSession.builder.appName("buoy-delays").config(map=SETTINGS).getOrCreate()
messages = spark.read.json("messages.jsonl")
buoys = spark.read.csv("buoys.csv", header=True)


@F.pandas_udf("timestamp")
def from_day_number(days: pd.Series) -> pd.Series:
    return pd.to_datetime(days, unit="D", origin="2000-01-01").dt.round("s")


timed = (
    messages.filter(F.col("checksum_ok"))
    .withColumn("received", from_day_number("received_day"))
    .withColumn("delay_s", F.col("received").cast("long") - F.col("sent_epoch"))
)
delays = (
    timed.join(buoys, "buoy")
    .groupBy("fjord", "buoy")
    .agg(
        F.count("*").alias("messages"),
        F.min("delay_s").alias("least_delay_s"),
        F.round(F.avg("delay_s"), 1).alias("mean_delay_s"),
    )
)

for row in sorted(delays.collect()):
    print(tuple(row))
