"""The seed catalogue as the web shop lists it, with the packets in stock."""
from pyspark.sql import SparkSession, functions as F, types as T

CATALOGUE = (
    T.StructType()
    .add("code", T.StringType())
    .add("variety", T.StringType())
    .add("status", T.StringType())
    .add("sowing", T.StringType())
    .add("position", T.StringType())
    .add("section", T.StringType())
)

spark = SparkSession.builder.appName("seed-listings").getOrCreate()
catalogue = spark.read.csv("catalogue.csv", header=True, schema=CATALOGUE)
stock = spark.read.csv("stock.csv", header=True, schema="code string, packets int")

on_sale = catalogue.filter(F.col("status") != "withdrawn").select(
    "code",
    F.initcap("variety").alias("title"),
    F.split("sowing", "/").alias("sow_in"),
    F.when(F.col("position").isNotNull(), F.array("position")).alias("tags"),
    F.lower("section").alias("aisle"),
)
held = stock.groupBy("code").agg(F.sum("packets").alias("packets"))
listings = on_sale.join(held, "code", "left").fillna(0, ["packets"])

for row in sorted(listings.collect(), key=str):
    print(tuple(row))
