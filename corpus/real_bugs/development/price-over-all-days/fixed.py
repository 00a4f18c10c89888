"""Monthly rent of self-storage units, charged by the day at that month's price."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("storage-rent").getOrCreate()
plans = spark.read.csv("plans.csv", header=True, schema="plan string, kind string, opens date, closes date")
prices = spark.read.csv("prices.csv", header=True, schema="plan string, priced_on date, monthly_pence int")
leases = spark.read.csv("leases.csv", header=True, schema="lease string, plan string, moved_in date, moved_out date")

priced = (
    plans.filter(F.col("kind") == "rent")
    .join(prices, "plan")
    .withColumn("daily_pence", F.col("monthly_pence") / F.dayofmonth(F.last_day("priced_on")))
)
plan_days = (
    priced.withColumn("day", F.explode(F.sequence("opens", "closes")))
    .select("plan", "priced_on", "day", "daily_pence")
    .filter(F.month("day") == F.month("priced_on"))
)
lease_days = leases.select("lease", "plan", F.explode(F.sequence("moved_in", "moved_out")).alias("day"))
bills = (
    lease_days.join(plan_days, ["plan", "day"])
    .groupBy("lease", F.date_format("day", "yyyy-MM").alias("month"))
    .agg(F.count("*").alias("days_billed"), F.round(F.sum("daily_pence"), 2).alias("pence"))
)

for row in sorted(bills.collect(), key=str):
    print(tuple(row))
