"""How many of each ward's admission forms have all the contact details filled in."""
from functools import reduce
from operator import add

from pyspark.sql import SparkSession, functions as F

CONTACT = ["phone", "postcode", "next_of_kin"]
TARGET = 0.9

spark = SparkSession.builder.appName("form-quality").getOrCreate()
forms = spark.read.csv("forms.csv", header=True)
wards = spark.read.csv("wards.csv", header=True, schema="ward string, site string, open boolean")


def filled(columns):
    present = [F.col(name).isNotNull().cast("int") for name in columns]
    return F.sum((reduce(add, present) == len(columns)).cast("int"))


submitted = forms.filter(F.col("status") != "draft").join(wards.filter("open"), "ward")
quality = (
    submitted.groupBy("site", "ward")
    .agg(F.count("*").alias("forms"), F.round(filled(CONTACT)).cast("int").alias("complete"))
    .withColumn("rate", F.round(F.col("complete") / F.col("forms"), 3))
    .withColumn("status", F.when(F.col("rate") >= TARGET, "pass").otherwise("fail"))
)

for row in sorted(quality.collect(), key=str):
    print(tuple(row))
