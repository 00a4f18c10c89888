"""How early each migrant bird was seen against its usual day, on a calendar of 365 days."""
import pandas as pd
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("spring-arrivals").getOrCreate()
sightings = spark.read.csv("sightings.csv", header=True, schema="sighting string, species string, seen_at timestamp, confirmed boolean")
species = spark.read.csv("species.csv", header=True, schema="species string, usual_day int")


def calendar_day(moment):
    if (moment.month, moment.day) == (2, 29):
        return None
    if moment.month > 2:
        return moment.dayofyear - 1
    return moment.dayofyear


@F.pandas_udf("int")
def calendar_days(moments: pd.Series) -> pd.Series:
    return moments.apply(calendar_day)


arrivals = (
    sightings.filter("confirmed")
    .withColumn("season_day", calendar_days("seen_at"))
    .dropna(subset=["season_day"])
    .join(species, "species")
    .withColumn("days_early", F.col("usual_day") - F.col("season_day"))
    .select("sighting", "species", F.year("seen_at").alias("year"), "season_day", "days_early")
)

for row in sorted(arrivals.collect(), key=str):
    print(tuple(row))
