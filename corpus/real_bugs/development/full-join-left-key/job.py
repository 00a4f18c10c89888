"""What each research grant was budgeted and what it spent, in thousands."""
from pyspark.sql import SparkSession, functions as F

YEAR = 2024

spark = SparkSession.builder.appName("grant-spending").getOrCreate()
budgets = spark.read.csv("budgets.csv", header=True, schema="grant string, year int, heading string, pounds int")
invoices = spark.read.csv("invoices.csv", header=True, schema="grant string, year int, pounds int, disputed boolean")

planned = budgets.filter(F.col("year") == YEAR).groupBy("grant").agg(F.sum("pounds").alias("budget")).alias("planned")
paid = (
    invoices.filter((F.col("year") == YEAR) & ~F.col("disputed"))
    .groupBy("grant")
    .agg(F.sum("pounds").alias("spent"), F.count("*").alias("invoices"))
    .alias("paid")
)

merged = planned.join(paid, F.col("planned.grant") == F.col("paid.grant"), "full").select(
    F.col("planned.grant"),
    "budget",
    "spent",
    "invoices",
)
position = (
    merged.fillna(0, subset=["budget", "spent", "invoices"])
    .withColumn("left_k", F.round((F.col("budget") - F.col("spent")) / 1000, 1))
    .select("grant", "invoices", "left_k")
)

for row in sorted(position.collect(), key=str):
    print(tuple(row))
