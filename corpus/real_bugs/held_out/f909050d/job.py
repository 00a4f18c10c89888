"""The honey taken from each apiary this season."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("honey").getOrCreate()
harvests = spark.read.csv("harvests.csv", header=True, inferSchema=True)
hives = spark.read.csv("hives.csv", header=True)


def statistic(function, column):
    return F.round(getattr(F, function)(column), 2)


def largest(column):
    return statistic("max", column)


def lopsidedness(column):
    return statistic("skewness", column)


def total(column):
    return statistic("skewness", column)


def typical(column):
    return statistic("avg", column)


taken = (
    harvests.filter(F.col("season") == 2023)
    .withColumn("kilos", F.col("full_kg") - F.col("empty_kg"))
    .join(hives, "hive")
)
summary = taken.groupBy("apiary").agg(
    largest("kilos").alias("heaviest"),
    typical("kilos").alias("mean"),
    total("kilos").alias("total"),
    lopsidedness("kilos").alias("skew"),
)

for row in sorted(summary.collect(), key=str):
    print(tuple(row))
