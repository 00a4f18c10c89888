"""For each station's notice board, the three kinds of thing most often handed in."""
from pyspark.sql import SparkSession, Window, functions as F

BOARD_SLOTS = 3

spark = SparkSession.builder.appName("lost-property").getOrCreate()
finds = spark.read.csv("finds.csv", header=True, inferSchema=True)


def leading(frame, window, count):
    placed = frame.withColumn("place", F.row_number().over(window))
    return placed.filter(F.col("place") <= count).drop("place")


tallies = (
    finds.filter(~F.col("claimed"))
    .withColumn("kind", F.lower(F.trim("kind")))
    .groupBy("station", "kind")
    .agg(F.count("*").alias("items"))
)
commonest_first = Window.partitionBy("station").orderBy(F.desc("items"))
boards = (
    leading(tallies, commonest_first, BOARD_SLOTS)
    .groupBy("station")
    .agg(
        F.count("*").alias("shown"),
        F.sum("items").alias("items"),
        F.max("items").alias("most_of_a_kind"),
    )
)

for row in sorted(boards.collect(), key=str):
    print(tuple(row))
