"""Birds caught at each netting session, with the species that the ring register gives."""
import csv

from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("ringed-birds").getOrCreate()
catches = spark.read.csv("catches.csv", header=True, schema="session string, ring string, grams double, legible boolean")
with open("register.csv", newline="") as file:
    register = {row["ring"]: row["species"] for row in csv.DictReader(file)}


@F.udf("array<struct<ring: string, grams: double, species: string>>")
def identify(birds):
    named = []
    for ring, grams in birds:
        if ring in register:
            named.append((ring, grams, register[ring]))
        else:
            named.append((ring, grams, "unregistered"))

    return named


sessions = (
    catches.filter(F.col("legible") & (F.col("grams") > 0))
    .groupBy("session")
    .agg(F.sort_array(F.collect_list(F.struct("ring", "grams"))).alias("birds"))
)
identified = sessions.withColumn("birds", identify("birds"))
report = identified.select("session", F.explode("birds").alias("bird")).select("session", "bird.*")

for row in sorted(report.collect()):
    print(tuple(row))
