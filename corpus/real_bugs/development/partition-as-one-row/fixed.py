"""Postage for the day's paid orders, by carrier."""
from pyspark.sql import SparkSession, functions as F, types as T

BANDS = [(100, "post", 155), (2000, "post", 349), (30000, "courier", 895)]
QUOTE = T.StructType().add("ref", "string").add("carrier", "string").add("pence", "integer")

spark = SparkSession.builder.appName("postage-quotes").getOrCreate()
orders = spark.read.csv("orders.csv", header=True, schema="ref string, grams int, islands boolean, paid boolean")


def quote(order):
    carrier, pence = next((carrier, pence) for limit, carrier, pence in BANDS if order.grams <= limit)
    return order.ref, carrier, pence + (400 if order.islands and carrier == "courier" else 0)


def quote_all(batch):
    for order in batch:
        yield quote(order)


replies = orders.filter("paid").repartition(1).rdd.mapPartitions(quote_all)
quotes = replies.toDF(QUOTE)
postage = quotes.groupBy("carrier").agg(F.count("ref").alias("parcels"), F.sum("pence").alias("pence"))

for row in sorted(postage.collect(), key=str):
    print(tuple(row))
