"""Sets aside a share of each supplier's invoices for audit, and totals both piles."""
from pyspark.sql import SparkSession, Window, functions as F

AUDIT_SHARE = 0.25

spark = SparkSession.builder.appName("invoice-audit").getOrCreate()
invoices = spark.read.csv("invoices.csv", header=True, inferSchema=True).filter(F.col("pence") > 0)

sizes = invoices.groupBy("supplier").agg(F.count("*").alias("size")).filter(F.col("size") >= 4)
shuffled = Window.partitionBy("supplier").orderBy(F.md5("invoice"))
drawn = (
    invoices.withColumn("draw", F.row_number().over(shuffled))
    .join(sizes, "supplier")
    .withColumn("depth", F.col("draw") / F.col("size"))
)

audit = drawn.filter(F.col("draw") <= AUDIT_SHARE).withColumn("pile", F.lit("audit"))
routine = drawn.filter(F.col("draw") > AUDIT_SHARE).withColumn("pile", F.lit("routine"))

summary = (
    audit.unionByName(routine)
    .groupBy("supplier")
    .agg(
        F.count(F.when(F.col("pile") == "audit", 1)).alias("audited"),
        F.count(F.when(F.col("pile") == "routine", 1)).alias("passed"),
        F.sum("pence").alias("pence"),
    )
)

for row in sorted(summary.collect(), key=str):
    print(tuple(row))
