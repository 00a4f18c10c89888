"""Roadside call-outs that advice by telephone could have settled, and what each one cost."""
from pyspark.sql import SparkSession, functions as F

RATE_PER_MINUTE = 1.4

spark = SparkSession.builder.appName("avoidable-callouts").getOrCreate()
callouts = spark.read.csv("callouts.csv", header=True, schema="callout string, patrol string, channel string, outcome string, minutes int")
findings = spark.read.csv("findings.csv", header=True, schema="callout string, position int, code string")
parts = spark.read.csv("parts.csv", header=True)
patrols = spark.read.csv("patrols.csv", header=True)


def with_main_finding(frame, prefix):
    main = findings.filter((F.col("position") == 1) & F.col("code").startswith(prefix))
    return frame.join(main, "callout", "semi")


avoidable = (
    with_main_finding(callouts, "EL")
    .filter(F.col("channel") == "app")
    .join(parts, "callout", "anti")
)
costs = (
    avoidable.join(patrols, "patrol")
    .withColumn("cost", F.round(F.col("minutes") * RATE_PER_MINUTE, 2))
    .select("callout", "region", "cost")
)

for row in sorted(costs.collect(), key=str):
    print(tuple(row))
