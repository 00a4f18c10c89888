"""Which species were seen hunting which, from annotated camera-trap clips."""
from pyspark.sql import SparkSession, functions as F

MIN_CONFIDENCE = 0.4

spark = SparkSession.builder.appName("food-web").getOrCreate()
clips = spark.read.json("clips.jsonl")
cameras = spark.read.csv("cameras.csv", header=True, schema="camera string, reserve string, working boolean")

hunts = (
    clips.join(cameras.filter("working"), "camera")
    .withColumn("pair", F.explode("pairs"))
    .select("clip", "reserve", "hour", "pair.*")
    .filter((F.col("kind") == "hunt") & F.col("resolved"))
    .withColumnRenamed("taxon1", "predator")
    .withColumnRenamed("taxon2", "prey")
)
web = (
    hunts.filter(F.col("confidence") >= MIN_CONFIDENCE)
    .groupBy("reserve", "predator", "prey")
    .agg(
        F.countDistinct("clip").alias("clips"),
        F.sum((~F.col("hour").between(6, 19)).cast("int")).alias("at_night"),
        F.round(F.max("confidence"), 2).alias("best"),
    )
)

for row in sorted(web.collect(), key=str):
    print(tuple(row))
