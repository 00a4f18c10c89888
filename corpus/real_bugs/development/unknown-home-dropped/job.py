"""Readers who borrowed at each library in June, by the district where they usually borrow."""
from pyspark.sql import SparkSession, Window, functions as F

MONTH = 6

spark = SparkSession.builder.appName("library-catchment").getOrCreate()
loans = spark.read.csv("loans.csv", header=True, schema="card string, month int, desk string, books int")
desks = spark.read.csv("desks.csv", header=True)

located = loans.join(desks, "desk", "left")
most_used = Window.partitionBy("card").orderBy(F.desc("visits"), "district")
usual = (
    located.groupBy("card", "district")
    .agg(F.count("*").alias("visits"))
    .withColumn("place", F.row_number().over(most_used))
    .where(F.col("place") == 1)
    .select("card", F.col("district").alias("home"))
    .where(F.col("home").isNotNull())
)
june = (
    located.where((F.col("month") == MONTH) & F.col("library").isNotNull())
    .groupBy(F.col("card").alias("reader"), "library")
    .agg(F.sum("books").alias("books"))
)
catchment = (
    june.join(usual, june.reader == usual.card, "left")
    .groupBy("library", "home")
    .agg(F.count("card").alias("readers"), F.sum("books").alias("books"))
)

for row in sorted(catchment.collect(), key=str):
    print(tuple(row))
