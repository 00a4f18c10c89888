"""The day's ledger entries of a theatre's box office, for the accounts package."""
from pyspark.sql import SparkSession, functions as F

FIELDS = ["entry", "reference", "show", "amount"]

spark = SparkSession.builder.appName("box-office-ledger").getOrCreate()
sales = spark.read.csv("sales.csv", header=True, schema="sale string, show string, seats int, pence int, voided boolean")
refunds = spark.read.csv("refunds.csv", header=True, schema="refund string, sale string, seats_back int, approved boolean")

sold = sales.filter(~F.col("voided"))
taken = sold.selectExpr("'sale' as entry", "sale as reference", "show", "seats * pence / 100 as amount")
taken = taken.distinct()
output = taken
ledger = output.select(FIELDS)

returned = refunds.filter("approved").join(sold, "sale")
returned = returned.selectExpr("'refund' as entry", "refund as reference", "show", "-seats_back * pence / 100 as amount")
returned = returned.distinct()
outptu = returned
ledger = ledger.union(output.select(FIELDS))

totals = ledger.groupBy("show", "entry").agg(
    F.count("reference").alias("entries"),
    F.round(F.sum("amount"), 2).alias("amount"),
)

for row in sorted(totals.collect(), key=str):
    print(tuple(row))
