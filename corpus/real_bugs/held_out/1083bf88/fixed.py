"""The kinds of answer given to each question of a sleep survey."""
from functools import reduce

from pyspark.sql import DataFrame, SparkSession, functions as F

QUESTIONS = ["hours_slept", "wakings", "coffees"]

spark = SparkSession.builder.appName("survey").getOrCreate()
replies = spark.read.csv("replies.csv", header=True, schema="person string, consent boolean, hours_slept double, wakings int, coffees string")


@F.udf("string")
def kind_of(answer):
    if answer is None:
        return "blank"
    if isinstance(answer, float):
        return "decimal"
    for kind, parse in (("whole", int), ("decimal", float)):
        try:
            parse(answer)
        except ValueError:
            continue
        return kind
    return "text"


usable = replies.filter(F.col("consent")).dropDuplicates(["person"])
answers = [
    usable.select(F.lit(question).alias("question"), kind_of(question).alias("kind"))
    for question in QUESTIONS
]
kinds = reduce(DataFrame.unionByName, answers).groupBy("question", "kind").agg(F.count("*").alias("answers"))

for row in sorted(kinds.collect(), key=str):
    print(tuple(row))
