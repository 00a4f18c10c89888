"""The spots where each fishing boat lingers, from its position fixes."""
import numpy as np
import pandas as pd
from pyspark.sql import SparkSession, functions as F

EARTH_KM = 6371.0
REACH = 2
REACH_SCALE = 1000
MIN_FIXES = 5

spark = SparkSession.builder.appName("fishing-spots").getOrCreate()
fixes = spark.read.csv("fixes.csv", header=True, schema="boat string, minute int, lat double, lon double, error_m int")


def label_spots(frame):
    frame = frame.sort_values("minute")
    lat, lon = np.radians(frame["lat"].to_numpy()), np.radians(frame["lon"].to_numpy())
    apart = np.hypot(lat[:, None] - lat, (lon[:, None] - lon) * np.cos(lat.mean()))
    near = apart <= REACH / (REACH_SCALE * EARTH_KM)
    spot = np.where(near.sum(axis=1) >= MIN_FIXES, near.argmax(axis=1), -1)
    return pd.DataFrame({"boat": frame["boat"], "lat": frame["lat"], "lon": frame["lon"], "spot": spot})


labelled = fixes.filter(F.col("error_m") < 40).groupBy("boat").applyInPandas(label_spots, "boat string, lat double, lon double, spot long")
spots = (
    labelled.filter(F.col("spot") >= 0)
    .groupBy("boat", "spot")
    .agg(F.count("*").alias("fixes"), F.round(F.avg("lat"), 3).alias("lat"), F.round(F.avg("lon"), 3).alias("lon"))
    .drop("spot")
)

for row in sorted(spots.collect(), key=str):
    print(tuple(row))
