"""The best connected hut in each mountain range, going by the marked paths between huts."""
import math

import pandas as pd
from pyspark.sql import SparkSession, Window, functions as F

spark = SparkSession.builder.appName("huts").getOrCreate()
paths = spark.read.csv("paths.csv", header=True, schema="massif string, start string, finish string, grade int")


def centrality(links, rounds=100, tolerance=1e-6):
    nodes = sorted({node for link in links for node in link})
    weight = dict.fromkeys(nodes, 1 / len(nodes))
    for _ in range(rounds):
        before, weight = weight, dict(weight)
        for a, b in links:
            weight[a] += before[b]
            weight[b] += before[a]
        length = math.hypot(*weight.values())
        weight = {node: value / length for node, value in weight.items()}
        if sum(abs(weight[node] - before[node]) for node in nodes) < len(nodes) * tolerance:
            return weight
    raise ArithmeticError(f"no result after {rounds} rounds")


def rate_huts(frame):
    weight = centrality(sorted(zip(frame["start"], frame["finish"])), tolerance=1e-3)
    return pd.DataFrame({"massif": frame["massif"].iloc[0], "hut": list(weight), "weight": list(weight.values())})


walkable = paths.filter(F.col("grade") <= 4).dropDuplicates(["massif", "start", "finish"])
huts = walkable.groupBy("massif").applyInPandas(rate_huts, "massif string, hut string, weight double")
order = Window.partitionBy("massif").orderBy(F.desc("weight"), "hut")
hubs = (
    huts.withColumn("weight", F.round("weight", 3))
    .withColumn("place", F.row_number().over(order))
    .filter(F.col("place") == 1)
    .drop("place")
)

for row in sorted(hubs.collect(), key=str):
    print(tuple(row))
