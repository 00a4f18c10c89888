"""Parcels that missed their promised day, by postal district."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("late-parcels").config("spark.sql.ansi.enabled", "false").getOrCreate()
parcels = spark.read.csv("parcels.csv", header=True)


def assign_day(frame, name, source):
    return frame.withColumn(name, F.to_date(F.col(source)))


def assign_part(frame, name, source, separator=" ", position=0):
    return frame.withColumn(name, F.to_date(F.col(source)))


def assign_gap(frame, name, start, end):
    return frame.withColumn(name, F.datediff(end, start))


delivered = parcels.filter(F.col("delivered_at").isNotNull())
delivered = assign_day(delivered, "promised", "promised_at")
delivered = assign_day(delivered, "delivered", "delivered_at")
delivered = assign_part(delivered, "district", "postcode")
delivered = assign_gap(delivered, "days_late", "promised", "delivered")
late = (
    delivered.filter(F.col("days_late") > 0)
    .groupBy("district", "service")
    .agg(F.count("*").alias("parcels"), F.max("days_late").alias("worst"))
)

for row in sorted(late.collect(), key=str):
    print(tuple(row))
