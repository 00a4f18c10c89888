"""Where each book of the store stands. A shelf mark is a bay, mostly followed by a slot."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("shelf-marks").getOrCreate()
books = spark.read.csv("books.csv", header=True, schema="book string, mark string, withdrawn boolean")


def with_bay_and_slot(frame, column):
    frame = frame.withColumn("packed", F.expr(f"upper(replace({column}, ' ', ''))"))
    bay = "CASE WHEN length(packed) >= 5 THEN left(packed, length(packed) - 3) ELSE left(packed, 4) END"
    slot = "CASE WHEN length(packed) >= 5 THEN right(packed, 3) END"
    frame = frame.withColumn("bay", F.expr(bay))
    frame = frame.withColumn("slot", F.expr(slot))
    return frame.drop("packed", column)


held = books.filter(~F.col("withdrawn") & F.col("mark").isNotNull())
placed = with_bay_and_slot(held, "mark")
crowding = placed.groupBy("bay").agg(F.count("*").alias("in_bay"))
finder = placed.join(crowding, "bay").select("book", "bay", "slot", "in_bay")

for row in sorted(finder.collect(), key=str):
    print(tuple(row))
