"""What each boat owes for shore power, by UTC day."""
from pyspark.sql import SparkSession, functions as F

ZONE = "Europe/Lisbon"

spark = SparkSession.builder.appName("shore-power").config("spark.sql.session.timeZone", "UTC").getOrCreate()
rates = spark.read.csv("rates.csv", header=True, schema="pontoon string, first_hour timestamp, last_hour timestamp, cents int")
boats = spark.read.csv("boats.csv", header=True)
usage = spark.read.csv("usage.csv", header=True, schema="boat string, hour timestamp, kwh double")


def hourly(periods):
    first, last = F.from_utc_timestamp("first_hour", ZONE), F.from_utc_timestamp("last_hour", ZONE)
    hours = periods.withColumn("hour", F.explode(F.sequence(first, last, F.expr("interval 1 hour"))))
    return hours.withColumn("hour", F.to_utc_timestamp("hour", ZONE))


priced = (
    usage.join(boats, "boat")
    .join(hourly(rates), ["pontoon", "hour"])
    .withColumn("cost", F.col("kwh") * F.col("cents") / 100)
)
owed = priced.groupBy("boat", F.to_date("hour").alias("day")).agg(
    F.count("*").alias("hours"),
    F.round(F.sum("kwh"), 1).alias("kwh"),
    F.round(F.sum("cost"), 3).alias("owed"),
)

for row in sorted(owed.collect(), key=str):
    print(tuple(row))
