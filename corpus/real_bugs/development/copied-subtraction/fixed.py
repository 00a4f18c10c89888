"""How each print run of labels fits on its roll."""
from pyspark.sql import SparkSession, functions as F

EDGE_MM = 12

spark = SparkSession.builder.appName("label-layout").getOrCreate()
runs = spark.read.csv("runs.csv", header=True, schema="run string, stock string, label_mm int, gap_mm int, labels int, proofed boolean")
rolls = spark.read.csv("rolls.csv", header=True, schema="stock string, roll_mm int")


def taken_from(column, whole):
    return whole - column


def times_into(column, whole):
    return F.floor(whole / column)


layout = (
    runs.filter("proofed")
    .join(rolls, "stock")
    .withColumn("usable_mm", taken_from(F.lit(2 * EDGE_MM), F.col("roll_mm")))
    .withColumn("pitch_mm", F.col("label_mm") + F.col("gap_mm"))
    .withColumn("labels_per_row", times_into(F.col("pitch_mm"), F.col("usable_mm")))
    .withColumn("rows", F.ceil(F.col("labels") / F.col("labels_per_row")))
    .select("run", "stock", "labels_per_row", "rows")
)

for row in sorted(layout.collect(), key=str):
    print(tuple(row))
