"""How a recorder's guesses at bird calls compare with the warden's, as the cells of a matrix."""
from pyspark.ml.feature import StringIndexer
from pyspark.sql import SparkSession, functions as F

MIN_SECONDS = 2.0

spark = SparkSession.builder.appName("bird-calls").getOrCreate()
clips = spark.read.csv("clips.csv", header=True, schema="clip string, site string, seconds double, guess string")
reviews = spark.read.csv("reviews.csv", header=True, schema="clip string, heard string")

calls = (
    clips.filter(F.col("seconds") >= MIN_SECONDS)
    .join(reviews, "clip")
    .withColumn("heard", F.lower(F.trim("heard")))
)
species = calls.select(F.col("guess").alias("species")).union(calls.select("heard"))

indexer = StringIndexer(inputCol="species", outputCol="index", stringOrderType="alphabetAsc")
model = indexer.fit(species)
by_guess = model.setInputCol("guess").setOutputCol("x").transform(calls)
indexed = model.setInputCol("heard").setOutputCol("y").transform(by_guess)

cells = (
    indexed.groupBy(F.col("y").cast("int").alias("y"), F.col("x").cast("int").alias("x"))
    .agg(F.count("*").alias("clips"), F.countDistinct("site").alias("sites"))
    .withColumn("agreed", F.col("x") == F.col("y"))
)

for row in sorted(cells.collect(), key=str):
    print(tuple(row))
