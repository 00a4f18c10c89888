"""Water mains that burst for the first time since the survey began, and their age when they did."""
from pyspark.sql import SparkSession, Window, functions as F

SURVEY_START = "2020-01-01"
BURST_CODES = ["split", "fracture", "blowout"]

spark = SparkSession.builder.appName("first-bursts").getOrCreate()
callouts = spark.read.csv("callouts.csv", header=True, schema="callout string, main string, day string, crew string")
findings = spark.read.csv("findings.csv", header=True, schema="callout string, code string")
mains = spark.read.csv("mains.csv", header=True, schema="main string, material string, laid int")

bursts = (
    callouts.join(findings.filter(F.col("code").isin(BURST_CODES)), "callout")
    .select("main", "callout", F.to_date("day").alias("day"))
    .distinct()
)
in_order = Window.partitionBy("main").orderBy("day", "callout")
onsets = (
    bursts.where(F.col("day") >= SURVEY_START)
    .withColumn("position", F.dense_rank().over(in_order))
    .where(F.col("position") == 1)
    .drop("position")
)
report = (
    onsets.join(mains, "main")
    .withColumn("age", F.year("day") - F.col("laid"))
    .where(F.col("age").between(5, 120))
    .select("main", "material", "day", "age")
)

for row in sorted(report.collect(), key=str):
    print(tuple(row))
