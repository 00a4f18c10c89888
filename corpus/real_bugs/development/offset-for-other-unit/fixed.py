"""Signals that a monitoring van heard, whose power at the nearest mast suggests a small relay."""
import numpy as np
import pandas as pd
from pyspark.sql import SparkSession, functions as F

RELAY_DBM = 27, 33

spark = SparkSession.builder.appName("relay-survey").getOrCreate()
signals = spark.read.csv("signals.csv", header=True, schema="signal string, mast string, km double, mhz double, heard_dbm double, quality double")
masts = spark.read.csv("masts.csv", header=True, schema="mast string, operator string")


@F.pandas_udf("boolean")
def like_a_relay(heard_dbm: pd.Series, km: pd.Series, mhz: pd.Series, quality: pd.Series) -> pd.Series:
    clear = quality > 0.5
    loss = 20 * np.log10(km) + 20 * np.log10(mhz) + 32.45
    sent_dbm = heard_dbm + loss
    return clear & (sent_dbm > RELAY_DBM[0]) & (sent_dbm < RELAY_DBM[1])


relays = (
    signals.where(F.col("km") > 0)
    .where(like_a_relay("heard_dbm", "km", "mhz", "quality"))
    .join(masts, "mast")
    .select("signal", "operator", "mast", F.round("mhz").cast("int").alias("mhz"))
)

for row in sorted(relays.collect(), key=str):
    print(tuple(row))
