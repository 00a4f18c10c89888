"""How many of each bakery's sampled loaves are of a typical weight: within the quartiles of all."""
from pyspark.sql import SparkSession, functions as F

TRAY_GRAMS = 35
STEADY_SHARE = 0.5

spark = SparkSession.builder.appName("loaf-weights").getOrCreate()
samples = spark.read.csv("samples.csv", header=True, schema="bakery string, loaf string, gross int, on_tray boolean")
bakeries = spark.read.csv("bakeries.csv", header=True)

loaves = samples.filter(F.col("loaf") == "tin").withColumn(
    "grams", F.when(F.col("on_tray"), F.col("gross") - TRAY_GRAMS).otherwise(F.col("gross"))
)
low, high = loaves.select(F.percentile_approx("grams", [0.25, 0.75]).alias("quartiles")).first().quartiles

report = (
    loaves.groupBy("bakery")
    .agg(
        F.count("*").alias("sampled"),
        F.sum(F.col("grams").between(low, high).cast("int")).alias("typical"),
        F.round(F.avg("grams"), 1).alias("mean_grams"),
    )
    .join(bakeries, "bakery")
    .withColumn("steady", F.col("typical") / F.col("sampled") >= STEADY_SHARE)
)

for row in sorted(report.collect(), key=str):
    print(tuple(row))
