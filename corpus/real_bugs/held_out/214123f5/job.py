"""Hires of each tool, after bringing an older system's tables into the present layout."""
from pyspark.sql import SparkSession, functions as F

RENAMES = {
    "tools": {"REF": "tool_source", "DESCR": "title"},
    "hires": {"TOOL_REF": "tool_id", "NDAYS": "days", "STATE": "state"},
}

spark = SparkSession.builder.appName("tool-hire").getOrCreate()


def load(table):
    frame = spark.read.csv(f"{table}.csv", header=True).withColumnsRenamed(RENAMES[table])
    if table == "tools":
        frame = (
            frame.withColumn("tool_id", F.substring("tool_source", 5, 20))
            .withColumn("title", F.initcap("title"))
            .withColumn("catalogue", F.lit("legacy"))
        )
    elif table == "hires":
        frame = frame.withColumn("days", F.col("days").cast("int")).filter(F.col("state") != "VOID")
    return frame


usage = load("hires").groupBy("tool_id").agg(F.count("*").alias("hires"), F.sum("days").alias("days"))
report = usage.join(load("tools"), "tool_id", "left").select("tool_id", "title", "catalogue", "hires", "days")

for row in sorted(report.collect(), key=str):
    print(tuple(row))
