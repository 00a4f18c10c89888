"""Bin-lorry loads with their round's mean. Loads that missed the weighbridge are estimated."""
from pyspark.sql import SparkSession, Window, functions as F

LIMIT_KG = 9_000
ADDED = ["round_mean", "round_loads", "overloaded"]
PER_LOAD = []

spark = SparkSession.builder.appName("lorry-loads").getOrCreate()
loads = spark.read.csv("loads.csv", header=True, schema="ticket int, round string, week int, kg int, estimate int")

same_round = Window.partitionBy("round", "week")
weighed = (
    loads.filter(F.col("kg").isNotNull())
    .withColumn("source", F.lit("weighed"))
    .withColumn("round_mean", F.round(F.avg("kg").over(same_round)))
    .withColumn("round_loads", F.count("*").over(same_round))
    .withColumn("overloaded", F.col("kg") > LIMIT_KG)
)
by_hand = (
    loads.filter(F.col("kg").isNull() & F.col("estimate").isNotNull())
    .withColumn("kg", F.col("estimate"))
    .withColumn("source", F.lit("estimated"))
)
copied = [name for name in ADDED if name not in PER_LOAD]
estimated = (
    by_hand.alias("hand")
    .join(weighed.dropDuplicates(["round", "week"]), ["round", "week"], "leftouter")
    .select(*(f"hand.{name}" for name in by_hand.columns), *copied)
)
ledger = weighed.unionByName(estimated, allowMissingColumns=True).drop("estimate")

for row in sorted(ledger.collect(), key=str):
    print(tuple(row))
