"""What each building site owes for the plant that it hires by the hour."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("plant-hire").getOrCreate()
rate_card = spark.read.csv("rates.csv", header=True, schema="rate string, basis string, pounds int")
contracts = spark.read.csv("contracts.csv", header=True)
timesheets = spark.read.csv("timesheets.csv", header=True, schema="machine string, day date, hours int, signed boolean")


def on_basis(rates, basis):
    return rates.filter(F.col("basis") == basis)


def charges(rates, basis):
    lines = on_basis(rates, basis)
    lines = rates.join(contracts, "rate")
    worked = timesheets.filter("signed").groupBy("machine").agg(F.sum("hours").alias("hours"))
    lines = lines.join(worked, "machine")
    return lines.withColumn("amount", F.col("hours") * F.col("pounds"))


invoice = (
    charges(rate_card, "hour")
    .groupBy("site", "rate")
    .agg(F.countDistinct("machine").alias("machines"), F.sum("amount").alias("owed"))
)

for row in sorted(invoice.collect(), key=str):
    print(tuple(row))
