"""Pieces from a museum's collection that are overdue at outside borrowers."""
from pyspark.sql import SparkSession, functions as F

TODAY = "2024-06-01"
LOAN_DAYS = 180

spark = SparkSession.builder.appName("overdue-loans").getOrCreate()
pieces = spark.read.csv("pieces.csv", header=True)
kinds = spark.read.csv("kinds.csv", header=True).filter("lineage LIKE 'HANDLING SET%'")
borrowers = spark.read.csv("borrowers.csv", header=True).filter("sector IN ('gallery', 'university')")
loans = spark.read.csv("loans.csv", header=True, schema="piece string, borrower string, sent date, returned date")

catalogued = pieces.join(kinds, "kind")
away = (
    catalogued.join(loans.filter("returned IS NULL"), "piece")
    .join(borrowers, "borrower")
    .groupBy("piece", "curator", "label")
    .agg(F.max("sent").alias("sent"))
)
overdue = (
    away.withColumn("days_over", F.datediff(F.lit(TODAY), F.date_add("sent", LOAN_DAYS)))
    .filter("days_over > 0")
    .select("piece", "curator", "label", "days_over")
)

for row in sorted(overdue.collect(), key=str):
    print(tuple(row))
