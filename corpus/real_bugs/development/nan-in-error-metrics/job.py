"""How well a bakery's ovens predicted each bake's core temperature, by oven."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("oven-accuracy").getOrCreate()
bakes = spark.read.csv("bakes.csv", header=True, schema="bake string, oven string, programme string, expected double")
probes = spark.read.csv("probes.csv", header=True, schema="bake string, measured double")
ovens = spark.read.csv("ovens.csv", header=True, schema="oven string, maker string")

paired = bakes.filter(F.col("programme") != "clean").join(probes, "bake")
errors = (
    paired.withColumn("error", F.col("expected") - F.col("measured"))
    .withColumn("relative", F.abs(F.col("error") / F.col("measured")))
)
accuracy = errors.groupBy("oven").agg(
    F.count("*").alias("bakes"),
    F.avg(F.abs("error")).alias("mean_error"),
    F.sqrt(F.avg(F.pow("error", 2))).alias("rms_error"),
    (F.avg("relative") * 100).alias("percent_error"),
)
report = accuracy.join(ovens, "oven").select(
    "oven",
    "maker",
    "bakes",
    *[F.round(name, 2).alias(name) for name in ("mean_error", "rms_error", "percent_error")],
)

for row in sorted(report.collect(), key=str):
    print(tuple(row))
