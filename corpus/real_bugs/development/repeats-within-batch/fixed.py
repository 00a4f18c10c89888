"""A seed bank's catalogue after this week's deposits, with the entries and grams for each lot."""
from pyspark.sql import SparkSession, functions as F

KEY = ["donor", "lot"]
SCHEMA = "donor string, lot int, crop string, grams int, viable boolean"

spark = SparkSession.builder.appName("seed-catalogue").getOrCreate()
catalogue = spark.read.csv("catalogue.csv", header=True, schema=SCHEMA)
deposits = spark.read.csv("deposits.csv", header=True, schema=SCHEMA)
crops = spark.read.csv("crops.csv", header=True, schema="crop string, vault string")


def add_new(table, batch, key):
    unseen = batch.dropDuplicates(key).join(table, key, "left_anti")
    return table.unionByName(unseen)


accepted = (
    deposits.filter(F.col("viable") & (F.col("grams") >= 10))
    .withColumn("donor", F.upper("donor"))
    .withColumn("crop", F.lower(F.trim("crop")))
)
updated = add_new(catalogue, accepted, KEY)
holdings = (
    updated.join(crops, "crop")
    .groupBy("vault", *KEY)
    .agg(F.count("*").alias("entries"), F.sum("grams").alias("grams"))
)

for row in sorted(holdings.collect(), key=str):
    print(tuple(row))
