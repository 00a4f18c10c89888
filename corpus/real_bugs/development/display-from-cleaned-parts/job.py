"""Each wine on the restaurants' lists, with the label to print and its lowest price."""
import unicodedata

import pandas as pd
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("wine-lists").getOrCreate()
menus = spark.read.json("menus.jsonl")


def fold(text):
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return " ".join(plain.lower().replace("-", " ").split())


def describe(wine):
    estate, grape = fold(wine["estate"]), fold(wine["grape"])
    label = wine["label"] or f"{estate} {grape}"
    return {"wine": f"{estate}/{grape}", "label": label, "price": wine["price"]}


@F.pandas_udf("array<struct<wine: string, label: string, price: long>>")
def describe_all(lists: pd.Series) -> pd.Series:
    return lists.apply(lambda wines: [describe(wine) for wine in wines])


offers = (
    menus.filter("trading")
    .withColumn("wines", describe_all("wines"))
    .select("restaurant", F.inline("wines"))
)
guide = offers.groupBy("wine", "label").agg(
    F.countDistinct("restaurant").alias("restaurants"),
    F.min("price").alias("lowest_price"),
)

for row in sorted(guide.collect(), key=str):
    print(tuple(row))
