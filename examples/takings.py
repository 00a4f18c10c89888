"""Adds up the fares of each zone. Three of its rows are wrong, each for a fault in the data."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
payments = spark.read.csv("payments.csv", header=True, inferSchema=True)
zones = spark.read.csv("zones.csv", header=True)

named = payments.join(zones, "zone")
takings = named.groupBy("name").agg(F.sum("fare").alias("takings"))
takings.orderBy("name").show()
