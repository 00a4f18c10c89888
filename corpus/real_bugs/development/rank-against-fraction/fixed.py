"""Shares each variety's seed packets among three trial plots, in set proportions."""
from functools import reduce

from pyspark.sql import DataFrame, SparkSession, Window, functions as F

PLOTS = [("germination", 0.0, 0.5), ("field", 0.5, 0.75), ("archive", 0.75, 1.0)]

spark = SparkSession.builder.appName("seed-trials").getOrCreate()
packets = spark.read.csv("packets.csv", header=True, schema="packet string, variety string, grams int, damp boolean")
varieties = spark.read.csv("varieties.csv", header=True, schema="variety string, crop string")

usable = packets.filter(~F.col("damp") & (F.col("grams") >= 10))
variety = Window.partitionBy("variety")
ranked = usable.withColumn("rank", F.row_number().over(variety.orderBy(F.crc32("packet"), "packet")) / F.count("*").over(variety))

shares = [
    ranked.filter((F.col("rank") > low) & (F.col("rank") <= high)).withColumn("plot", F.lit(plot))
    for plot, low, high in PLOTS
]
allocation = (
    reduce(DataFrame.unionByName, shares)
    .join(varieties, "variety")
    .groupBy("crop", "variety", "plot")
    .agg(F.count("*").alias("packets"), F.sum("grams").alias("grams"))
)

for row in sorted(allocation.collect(), key=str):
    print(tuple(row))
