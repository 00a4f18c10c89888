"""Street trees by species and condition, once the contractor's survey is added to our own."""
from pyspark.sql import SparkSession, functions as F

MIN_GIRTH_CM = 20

spark = SparkSession.builder.appName("street-trees").getOrCreate()
wards = spark.read.csv("wards.csv", header=True, schema="ward string, district string")


def load(path):
    survey = spark.read.csv(path, header=True)
    return survey.withColumn("girth_cm", F.col("girth_cm").cast("int")).withColumn("ward", F.upper("ward"))


staged = load("council.csv")
staged = staged.unionByName(load("contractor.csv"))

stock = (
    staged.filter(F.col("girth_cm") >= MIN_GIRTH_CM)
    .join(wards, "ward")
    .groupBy("district", "species", "condition")
    .agg(F.countDistinct("tag").alias("trees"), F.max("girth_cm").alias("largest"))
)

for row in sorted(stock.collect(), key=str):
    print(tuple(row))
