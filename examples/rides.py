"""Adds up the hours ridden in each zone. A ride that ends after midnight is counted wrongly."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.getOrCreate()
rides = spark.read.csv("rides.csv", header=True, inferSchema=True)

hours = F.col("stop") - F.col("start")
timed = rides.withColumn("hours", F.when(hours < 0, hours - 24).otherwise(hours))
totals = timed.groupBy("zone").agg(F.sum("hours").alias("total"))
totals.orderBy("zone").show()
