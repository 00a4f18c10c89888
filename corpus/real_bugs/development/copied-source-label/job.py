"""Tonnes of recycling collected from each source in each month."""
from pyspark.sql import SparkSession, functions as F

COLUMNS = ["source", "collected", "kg", "rejected"]

spark = SparkSession.builder.appName("recycling-sources").getOrCreate()
banks = spark.read.csv("bottle_banks.csv", header=True)
kerbside = spark.read.csv("kerbside_glass.csv", header=True)
paper = spark.read.csv("paper.csv", header=True)

banks = banks.withColumn("collected", F.to_date("date", "dd.MM.yyyy"))
banks = banks.withColumn("source", F.lit("Bottle banks"))
banks = banks.withColumn("kg", F.col("weight").cast("int")).withColumn("rejected", F.col("grade") == "C")

kerbside = kerbside.withColumn("collected", F.to_date("date", "dd.MM.yy"))
kerbside = kerbside.withColumn("source", F.lit("Bottle banks"))
kerbside = kerbside.withColumn("kg", F.col("weight").cast("int")).withColumn("rejected", F.col("grade") == "C")

paper = paper.withColumn("collected", F.to_date("date", "yyyy-MM-dd"))
paper = paper.withColumn("source", F.lit("Paper"))
paper = paper.withColumn("kg", F.col("weight").cast("int")).withColumn("rejected", F.col("grade") != "A")

loads = banks.select(COLUMNS).union(kerbside.select(COLUMNS)).union(paper.select(COLUMNS))
monthly = (
    loads.filter(~F.col("rejected"))
    .groupBy("source", F.month("collected").alias("month"))
    .agg(F.count("*").alias("loads"), F.round(F.sum("kg") / 1000, 2).alias("tonnes"))
)

for row in sorted(monthly.collect(), key=str):
    print(tuple(row))
