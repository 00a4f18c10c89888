"""Seed orders for export, with what the customs form needs on each line."""
from pyspark.sql import SparkSession, functions as F

HOME = "NL"
LINES = "line int, buyer string, variety_id int, register_code string, packets int, cancelled boolean"

spark = SparkSession.builder.appName("seed-exports").getOrCreate()
lines = spark.read.csv("lines.csv", header=True, schema=LINES)
buyers = spark.read.csv("buyers.csv", header=True)
varieties = spark.read.csv("varieties.csv", header=True, schema="id int, crop string, variety string, grams int")
register = spark.read.csv("register.csv", header=True)

exports = (
    lines.filter(~lines.cancelled)
    .join(buyers, on="buyer", how="inner")
    .join(varieties, on=lines.variety_id == varieties.id, how="left")
    .join(register, on=varieties.variety == register.denomination, how="left")
    .filter(F.col("country") != HOME)
    .withColumn("net_kg", F.round(F.col("packets") * F.col("grams") / 1000, 2))
)
form = exports.select(
    lines.line,
    buyers.country,
    F.concat_ws(" ", varieties.crop, varieties.variety).alias("goods"),
    register.code.alias("register_code"),
    "net_kg",
)

for row in sorted(form.collect(), key=str):
    print(tuple(row))
