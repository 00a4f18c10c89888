"""How cleanly each canal network would part in two at its longest reach."""
import pandas as pd
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("canal-networks").getOrCreate()
reaches = spark.read.csv("reaches.csv", header=True, schema="network int, upper string, lower string, metres int, navigable boolean")


def side_of(start, edges):
    side = {start}
    for _ in edges:
        side |= {end for a, b, _km in edges if a in side or b in side for end in (a, b)}
    return side


def modularity(edges, parts):
    total = sum(km for _a, _b, km in edges)
    score = 0.0
    for part in parts:
        inside = sum(km for a, b, km in edges if a in part and b in part)
        touching = sum(km * ((a in part) + (b in part)) for a, b, km in edges)
        score += inside / total - (touching / (2 * total)) ** 2
    return score


def parting(frame):
    edges = sorted(zip(frame["upper"], frame["lower"], frame["km"].tolist()), key=lambda edge: (edge[2], edge))
    locks = set(frame["upper"]) | set(frame["lower"])
    side = side_of(edges[-1][0], edges[:-1])
    score = modularity(edges, [side, locks - side]) if len(locks) > 2 else -1.0
    return pd.DataFrame({"network": [frame["network"].iloc[0]], "locks": [len(locks)], "score": [score]})


open_reaches = reaches.filter("navigable").withColumn("km", F.round(F.col("metres") / 1000, 1))
scores = open_reaches.groupBy("network").applyInPandas(parting, "network int, locks int, score double")
report = scores.withColumn("score", F.round("score", 3))

for row in sorted(report.collect(), key=str):
    print(tuple(row))
