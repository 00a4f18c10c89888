"""Size of each party booked on a river cruise, and the tables that it needs."""
from pyspark.sql import SparkSession, functions as F

SEATS_PER_TABLE = 4

spark = SparkSession.builder.appName("cruise-parties").getOrCreate()
forms = spark.read.csv("bookings.csv", header=True, inferSchema=True)
sailings = spark.read.csv("sailings.csv", header=True, schema="sailing string, boat string, dinner boolean")

guest_columns = [name for name in forms.columns if name.startswith("adult_age_")]
guests = F.array([F.when(F.col(name).isNull() | (F.col(name) == 0), 0).otherwise(1) for name in guest_columns])

parties = (
    forms.filter(F.col("status") != "cancelled")
    .withColumn("guests", F.size(F.array_remove(guests, 0)))
    .withColumn("party", 1 + F.col("guests") + F.coalesce("children", F.lit(0)))
)
seating = parties.join(sailings.filter("dinner"), "sailing").select(
    "booking",
    "boat",
    "party",
    F.ceil(F.col("party") / SEATS_PER_TABLE).alias("tables"),
)

for row in sorted(seating.collect(), key=str):
    print(tuple(row))
