"""Kegs that went out to a pub and have not come back to their brewery in time."""
from pyspark.sql import SparkSession, functions as F

TODAY = "2024-11-15"

spark = SparkSession.builder.appName("missing-kegs").getOrCreate()
kegs = spark.read.csv("kegs.csv", header=True, schema="keg string, brewery string, litres int")
moves = spark.read.csv("moves.csv", header=True, schema="move int, item string, destination string, signed_on date")
pubs = spark.read.csv("sites.csv", header=True).filter("kind = 'pub'")

delivered = (
    kegs.join(moves, F.col("keg") == F.col("item"))
    .join(pubs, F.col("destination") == F.col("site"))
    .groupBy("keg", "brewery", "litres")
    .agg(F.max("signed_on").alias("last_signed"))
)
trips = delivered.join(
    moves,
    (F.col("keg") == F.col("item")) & (F.col("brewery") == F.col("destination")) & (F.col("last_signed") < F.col("signed_on")),
    "left",
)
outstanding = (
    trips.filter("move IS NULL")
    .withColumn("due", F.expr("date_add(signed_on, 90)"))
    .withColumn("days_over", F.datediff(F.lit(TODAY), "due"))
)
chase = outstanding.filter("days_over > 0").select("keg", "brewery", "litres", "days_over")

for row in sorted(chase.collect(), key=str):
    print(tuple(row))
