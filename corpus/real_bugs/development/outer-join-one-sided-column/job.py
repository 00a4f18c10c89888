"""Litres of milk credited to each farm, with each route's spillage put on its appointed farm."""
from pyspark.sql import SparkSession, functions as F

MAX_CELSIUS = 6.0

spark = SparkSession.builder.appName("milk-credits").getOrCreate()
pickups = spark.read.csv("pickups.csv", header=True, schema="day int, route string, farm string, haulier string, litres int, celsius double")
spills = spark.read.csv("spills.csv", header=True, schema="day int, route string, spilt int")
appointed = spark.read.csv("appointed.csv", header=True)

collected = (
    pickups.where(F.col("celsius") <= MAX_CELSIUS)
    .groupBy("day", "route", "farm", "haulier")
    .agg(F.sum("litres").alias("litres"))
)
losses = spills.join(appointed, "route", "left").select("day", "route", "farm", "spilt")

credits = collected.join(losses, ["day", "route", "farm"], "outer").select(
    "day",
    "route",
    "farm",
    collected["haulier"],
    (F.coalesce("litres", F.lit(0)) - F.coalesce("spilt", F.lit(0))).alias("credited"),
)

for row in sorted(credits.collect(), key=str):
    print(tuple(row))
