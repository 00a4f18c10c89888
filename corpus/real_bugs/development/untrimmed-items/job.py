"""Closed boiler repairs in the form that the warranty portal takes."""
from pyspark.sql import SparkSession, functions as F

OUTCOMES = {"R": "repaired", "X": "replaced", "N": "no fault found"}

spark = SparkSession.builder.appName("warranty-claims").getOrCreate()
repairs = spark.read.csv("repairs.csv", header=True)
engineers = spark.read.csv("engineers.csv", header=True)


def as_claims(frame):
    return frame.select(
        F.col("ticket").alias("claim"),
        "engineer",
        F.upper("serial").alias("boiler"),
        F.when(F.col("parts_fitted").isNotNull(), F.split("parts_fitted", ";")).alias("parts"),
        F.col("result").alias("outcome"),
    ).replace(OUTCOMES, subset=["outcome"])


claims = (
    as_claims(repairs.filter(F.col("state") == "closed"))
    .join(engineers, "engineer")
    .select("claim", "branch", "boiler", "outcome", "parts")
)

for row in sorted(claims.collect(), key=str):
    print(tuple(row))
