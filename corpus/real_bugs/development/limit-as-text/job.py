"""How often each concert venue was louder than its licence allows."""
import pandas as pd
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("venue-noise").getOrCreate()
readings = spark.read.csv("readings.csv", header=True, schema="venue string, night date, decibels double, calibrated boolean")
terms = spark.read.csv("licences.csv", header=True)


@F.pandas_udf("boolean")
def above(level: pd.Series, limit: pd.Series) -> pd.Series:
    return level > limit


licences = terms.groupBy("venue").pivot("term", ["ward", "max_decibels"]).agg(F.max("wording"))
checked = (
    readings.filter("calibrated")
    .join(licences, "venue")
    .withColumn("breach", above("decibels", "max_decibels"))
)
breaches = checked.groupBy("ward", "venue").agg(
    F.count("*").alias("readings"),
    F.sum(F.col("breach").cast("int")).alias("breaches"),
    F.max("decibels").alias("loudest"),
)

for row in sorted(breaches.collect(), key=str):
    print(tuple(row))
