"""How fast the level in each borehole changed between its last two manual dips."""
import numpy as np
import pandas as pd
from pyspark.sql import SparkSession, functions as F

FAST_CM_A_DAY = 2.0

spark = SparkSession.builder.appName("borehole-levels").getOrCreate()
boreholes = spark.read.json("boreholes.jsonl", schema="borehole string, aquifer string, active boolean, days array<int>, methods array<string>, levels array<double>")


@F.pandas_udf("double")
def latest_change(days: pd.Series, methods: pd.Series, levels: pd.Series) -> pd.Series:
    changes = []
    for day, method, level in zip(days, methods, levels):
        manual = np.asarray(method) == "dip"
        when, depth = np.asarray(day)[manual], np.asarray(level)[manual]
        change = None
        if sum(manual) > 1:
            change = (depth[-1] - depth[-2]) / (when[-1] - when[-2])
        changes.append(change)
    return pd.Series(changes, dtype="float64")


changes = boreholes.where("active").withColumn("change", latest_change("days", "methods", "levels"))
aquifers = changes.groupBy("aquifer").agg(
    F.count("*").alias("boreholes"),
    F.count_if(F.abs("change") > FAST_CM_A_DAY).alias("fast"),
    F.round(F.avg("change"), 2).alias("mean_change"),
)

for row in sorted(aquifers.collect(), key=str):
    print(tuple(row))
