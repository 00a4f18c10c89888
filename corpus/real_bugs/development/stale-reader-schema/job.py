"""Weight that each laundry washed, by kind of linen, from the daily summaries."""
from pyspark.sql import SparkSession, functions as F
from pyspark.sql.types import DoubleType, IntegerType, StringType, StructField, StructType


def summary_schema():
    return StructType([
        StructField("laundry", StringType()),
        StructField("linen", StringType()),
        StructField("loads", IntegerType()),
        StructField("kilos", DoubleType()),
        StructField("shift", StringType()),
    ])


spark = SparkSession.builder.appName("laundry-weights").getOrCreate()
summaries = spark.read.csv("summaries.csv", header=True, nullValue="null", schema=summary_schema())

washed = (
    summaries.where(F.col("linen") != "rags")
    .withColumn("linen", F.initcap("linen"))
    .withColumn("at_night", F.col("shift") == "night")
)
totals = washed.groupBy("laundry", "linen").agg(
    F.sum("loads").alias("loads"),
    F.round(F.sum("kilos"), 1).alias("kilos"),
    F.count_if("at_night").alias("night_shifts"),
)

for row in sorted(totals.collect(), key=str):
    print(tuple(row))
