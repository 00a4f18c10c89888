"""Instalment plans for school fees, in the layout that the collections system loads."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("fee-plans").getOrCreate()
plans = spark.read.csv("plans.csv", header=True, schema="account string, agreed string, frequency string, pence int, bursary_id int, state string")
accounts = spark.read.csv("accounts.csv", header=True, schema="account string, payer string, closed boolean")

live = (
    plans.filter(F.col("state").isin("live", "behind"))
    .join(accounts.filter(~F.col("closed")), "account")
    .withColumn("start_date", F.to_date("agreed", "yyyy-MM-dd"))
    .withColumn("code", F.when(F.col("bursary_id") > 0, "B").otherwise("S"))
)
export = live.selectExpr(
    "account",
    "payer",
    "start_date",
    "upper(left(frequency, 1)) as frequency",
    "code as plan_code",
    "pence / 100 as instalment",
)

export = export.withColumn("review_date", F.add_months("start_date", 6))
export = export.distinct()

for row in sorted(export.collect(), key=str):
    print(tuple(row))
