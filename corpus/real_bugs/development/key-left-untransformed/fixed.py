"""Features of each vehicle's use of a toll bridge, built from declared columns."""
from functools import reduce

from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("toll-features").getOrCreate()
KEYS = [("plate", F.upper(F.regexp_replace("plate", " ", "")))]
FEATURES = [
    ("toll", F.col("pence") / 100),
    ("peak", F.col("hour").isin(7, 8, 17, 18).cast("int")),
    ("heavy", F.col("axles") > 2),
]

crossings = spark.read.csv("crossings.csv", header=True, schema="plate string, hour int, axles int, pence int, exempt boolean")


def construct(frame):
    built = reduce(lambda done, column: done.withColumn(*column), KEYS + FEATURES, frame)
    return built.select(*[name for name, _ in KEYS + FEATURES])


usage = (
    construct(crossings.filter(~F.col("exempt")))
    .groupBy("plate")
    .agg(
        F.count("*").alias("crossings"),
        F.sum("peak").alias("at_peak"),
        F.max("heavy").alias("heavy"),
        F.round(F.sum("toll"), 2).alias("tolls"),
    )
)

for row in sorted(usage.collect(), key=str):
    print(tuple(row))
