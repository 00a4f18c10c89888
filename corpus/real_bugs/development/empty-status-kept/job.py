"""How often each listed defect was noted at a shirt factory, against its allowance."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("shirt-defects").getOrCreate()
inspections = spark.read.json("inspections.jsonl")
allowances = spark.read.csv("allowances.csv", header=True, schema="stage string, defect string, allowed double")

finished = inspections.filter(F.col("batch") != "sample").dropDuplicates(["garment"])
inspected = finished.agg(F.count("*").alias("inspected"))

noted = (
    finished.filter(F.trim("remark") == "")
    .withColumn("parts", F.split(F.trim("remark"), "/"))
    .select(F.get("parts", 0).alias("stage"), F.get("parts", 1).alias("defect"))
    .groupBy("stage", "defect")
    .agg(F.count("*").alias("garments"))
)
summary = (
    allowances.join(noted, ["stage", "defect"], "left")
    .withColumn("garments", F.coalesce("garments", F.lit(0)))
    .crossJoin(inspected)
    .withColumn("share", F.round(F.col("garments") / F.col("inspected"), 4))
    .withColumn("verdict", F.when(F.col("share") <= F.col("allowed"), "accept").otherwise("review"))
    .select("stage", "defect", "garments", "share", "verdict")
)

for row in sorted(summary.collect(), key=str):
    print(tuple(row))
