"""Gives each ferry trip in the log an id of its own, and lists the fare charged under each id."""
from pyspark.sql import SparkSession, Window, functions as F

FIELDS = ["card", "day", "boarded", "landed"]

spark = SparkSession.builder.appName("ferry-trips").getOrCreate()
taps = spark.read.csv("taps.csv", header=True)
cards = spark.read.csv("cards.csv", header=True, schema="card string, fare_cents int")


def with_id(frame):
    copies = Window.partitionBy(*frame.columns).orderBy(*frame.columns)
    numbered = frame.withColumn("copy", F.row_number().over(copies).cast("string"))
    return numbered.withColumn("trip_id", F.hex(F.to_json(F.array(*numbered.columns)))).drop("copy")


trips = with_id(taps.filter(F.col("status") == "accepted").select(*FIELDS))
charges = (
    trips.join(cards, "card")
    .groupBy("trip_id")
    .agg(F.min("card").alias("card"), F.count("*").alias("trips"), F.sum("fare_cents").alias("cents"))
)

for row in sorted(charges.collect()):
    print(tuple(row))
