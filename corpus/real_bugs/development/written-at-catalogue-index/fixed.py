"""Sonar contacts that lie on a charted wreck."""
import numpy as np
import pandas as pd
from pyspark.sql import SparkSession, functions as F

RADIUS_M = 30.0

spark = SparkSession.builder.appName("sonar-contacts").getOrCreate()
contacts = spark.read.csv("contacts.csv", header=True, schema="fix_id string, vessel string, east double, north double, echo double")
chart = pd.read_csv("wrecks.csv")


@F.pandas_udf("string")
def charted(east: pd.Series, north: pd.Series) -> pd.Series:
    gaps = np.hypot(
        east.to_numpy()[:, None] - chart["east"].to_numpy(),
        north.to_numpy()[:, None] - chart["north"].to_numpy(),
    )
    nearest = gaps.argmin(axis=1)
    close = gaps.min(axis=1) < RADIUS_M
    labels = np.full(len(east), "", dtype=object)
    labels[close] = chart["name"].to_numpy()[nearest[close]]
    return pd.Series(labels)


strong = contacts.filter(F.col("echo") >= 0.2)
labelled = strong.withColumn("wreck", charted("east", "north"))
known = labelled.filter(F.col("wreck") != "").select("fix_id", "vessel", "wreck", "echo")

for row in sorted(known.collect()):
    print(tuple(row))
