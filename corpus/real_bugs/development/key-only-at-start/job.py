"""Fees received for each term, by the way that parents paid."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("music-school-fees").getOrCreate()
payments = spark.read.json("payments.jsonl")
mandates = spark.read.csv("mandates.csv", header=True)
invoices = spark.read.csv("invoices.csv", header=True)

cleared = payments.filter(F.col("state") == "cleared").filter(F.col("pence") > 0)
allocated = (
    cleared.join(F.broadcast(mandates), "reference", "left")
    .withColumn("invoice", F.when(F.col("reference").startswith("INV"), F.col("reference")).otherwise(F.col("invoice")))
    .filter(F.col("invoice").isNotNull())
)
received = (
    allocated.join(invoices, "invoice")
    .groupBy("term", "channel")
    .agg(F.countDistinct("invoice").alias("invoices"), (F.sum("pence") / 100).alias("pounds"))
)

for row in sorted(received.collect(), key=str):
    print(tuple(row))
