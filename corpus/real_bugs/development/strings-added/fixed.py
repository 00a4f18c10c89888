"""A picking list for today's orders in a wine cellar."""
from pyspark.sql import SparkSession, functions as F

BOTTLES_PER_CASE = 6

spark = SparkSession.builder.appName("cellar-picks").config("spark.sql.ansi.enabled", "false").getOrCreate()
orders = spark.read.csv("orders.csv", header=True, schema="order string, wine string, cases int, loose int, held boolean")
bins = spark.read.csv("bins.csv", header=True, schema="wine string, vault string, rack string, bottles int")

wanted = (
    orders.filter(~F.col("held"))
    .withColumn("wanted", F.col("cases") * BOTTLES_PER_CASE + F.col("loose"))
    .groupBy("wine")
    .agg(F.sum("wanted").alias("wanted"), F.countDistinct("order").alias("orders"))
)
stock = bins.withColumn("vault", F.upper("vault")).withColumn("location", F.concat("vault", "rack"))

picks = wanted.join(stock, "wine").select(
    "location",
    "wine",
    "orders",
    F.least("wanted", "bottles").alias("pick"),
    F.greatest(F.col("wanted") - F.col("bottles"), F.lit(0)).alias("short"),
)

for row in sorted(picks.collect(), key=str):
    print(tuple(row))
