"""Stretches of each pipeline to dig up, around the spots where the wall has worn thin."""
from pyspark.sql import SparkSession, functions as F

MARGIN_M = 250
MIN_LOSS = 0.6

spark = SparkSession.builder.appName("pipeline-digs").getOrCreate()
scans = spark.read.csv("scans.csv", header=True, schema="pipe string, metre int, wall_mm double")
pipes = spark.read.csv("pipes.csv", header=True, schema="pipe string, region string, nominal_mm double")


@F.udf("array<array<int>>")
def fuse(spans):
    fused = []
    for low, high in sorted(spans):
        if fused and low <= fused[-1][1]:
            fused[-1][1] = max(fused[-1][1], high)
        else:
            fused.append([low, high])
    return fused


thin = scans.join(pipes, "pipe").filter(1 - F.col("wall_mm") / F.col("nominal_mm") >= MIN_LOSS)
digs = (
    thin.withColumn("span", F.array(F.col("metre") - MARGIN_M, F.col("metre") + MARGIN_M))
    .groupBy("region", "pipe")
    .agg(F.collect_set("span").alias("spans"))
    .withColumn("span", F.explode(fuse("spans")))
    .withColumn("from_m", F.col("span")[0])
    .withColumn("to_m", F.col("span")[1])
    .withColumn("from_m", F.when(F.col("from_m") > 0, F.col("from_m")).otherwise(0))
    .select("region", "pipe", "from_m", "to_m")
)

for row in sorted(digs.collect()):
    print(tuple(row))
