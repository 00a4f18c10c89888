"""Days that each pump ran until it first failed, or for as long as it has been monitored."""
from pyspark.sql import SparkSession, functions as F

WINDOW_DAYS = 365
MIN_KW = 2

spark = SparkSession.builder.appName("pump-survival").getOrCreate()
pumps = spark.read.csv("pumps.csv", header=True, schema="pump string, model string, kw int, installed date")
faults = spark.read.csv("faults.csv", header=True, schema="pump string, day date, severity string")
monitoring = spark.read.csv("monitoring.csv", header=True, schema="pump string, monitored_until date")

failures = faults.where(F.col("severity") == "stopped").groupBy("pump").agg(F.min("day").alias("failed"))
cohort = (
    pumps.where(F.col("kw") >= MIN_KW)
    .join(monitoring, "pump")
    .join(failures, "pump", "left")
)
survival = (
    cohort.withColumn("ended", F.coalesce(F.col("failed"), F.col("monitored_until")))
    .withColumn("days", F.datediff("ended", "installed"))
    .select("pump", "model", F.col("failed").isNotNull().alias("failed"), "days")
)

for row in sorted(survival.collect(), key=str):
    print(tuple(row))
