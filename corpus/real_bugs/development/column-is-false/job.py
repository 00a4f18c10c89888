"""Street trees of each genus in each ward, from a survey whose genus field may hold the full name."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("street-trees").getOrCreate()
survey = spark.read.csv("trees.csv", header=True, inferSchema=True)


def separate(trees, first, second):
    compound = F.col(first).contains(" ")
    plain = trees.filter((compound is False) | F.col(first).isNull())
    parted = (
        trees.filter(compound)
        .withColumn(second, F.concat_ws(" ", F.substring_index(first, " ", -1), second))
        .withColumn(first, F.substring_index(first, " ", 1))
    )
    return plain.unionByName(parted)


standing = survey.filter(F.col("state") != "felled").withColumn("genus", F.initcap(F.trim("genus")))
counts = (
    separate(standing, "genus", "species")
    .fillna({"genus": "Unidentified"})
    .groupBy("ward", "genus")
    .agg(
        F.count("*").alias("trees"),
        F.countDistinct(F.lower("species")).alias("species"),
        F.max("height_m").alias("tallest"),
    )
)

for row in sorted(counts.collect(), key=str):
    print(tuple(row))
