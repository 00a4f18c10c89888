"""Leases that a letting agent must correct, with the house rules that each one breaks."""
from functools import reduce

from pyspark.sql import DataFrame, SparkSession, functions as F

RULES = [
    {"name": "tenant named", "kind": "present", "field": "tenant", "value": None},
    {"name": "flat number", "kind": "shaped", "field": "flat", "value": "^[A-D][0-9]{2}$"},
    {"name": "deposit cap", "kind": "meets", "field": "deposit", "value": "deposit <= 2 * rent"},
    {"name": "term", "kind": "meets", "field": "months", "value": "months BETWEEN 6 AND 36"},
]

spark = SparkSession.builder.appName("lease-audit").getOrCreate()
leases = spark.read.csv("leases.csv", header=True, schema="lease string, flat string, tenant string, rent int, deposit int, months int, state string")


def present(frame, rule):
    return frame.filter(F.col(rule["field"]).isNull())


def shaped(frame, rule):
    return frame.filter(~F.col(rule["field"]).rlike(rule["value"]))


def meets(frame, rule):
    return frame.filter(F.col(rule["field"]).rlike(rule["value"]))


KINDS = {"present": present, "shaped": shaped, "meets": meets}

live = leases.filter(F.col("state") != "ended").withColumn("flat", F.upper(F.trim("flat")))
broken = [KINDS[rule["kind"]](live, rule).withColumn("rule", F.lit(rule["name"])) for rule in RULES]
audit = (
    reduce(DataFrame.unionByName, broken)
    .groupBy("lease", "flat")
    .agg(F.count("*").alias("broken"), F.concat_ws(", ", F.sort_array(F.collect_list("rule"))).alias("rules"))
)

for row in sorted(audit.collect(), key=str):
    print(tuple(row))
