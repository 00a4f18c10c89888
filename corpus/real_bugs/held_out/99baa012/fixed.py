"""Every pupil of the music school, with the instrument on loan and the latest grade."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("music-school").getOrCreate()
pupils = spark.read.csv("pupils.csv", header=True, schema="pupil string, teacher string, enrolled boolean")
loans = spark.read.csv("loans.csv", header=True, schema="pupil string, instrument string")
exams = spark.read.csv("exams.csv", header=True, schema="pupil string, grade int, mark int")


class Chain:
    def __init__(self, first, keys, how):
        self.first, self.keys, self.how, self.steps = first, keys, how, []

    def add(self, frame, how=None):
        self.steps.append((frame, how))
        return self

    def build(self):
        result = self.first
        for frame, how in self.steps:
            result = result.join(frame, self.keys, how or self.how)
        return result


grades = exams.filter(F.col("mark") >= 100).groupBy("pupil").agg(F.max("grade").alias("grade"))
roll = Chain(pupils.filter("enrolled"), ["pupil"], "left").add(loans).add(grades).build()
overview = roll.select("pupil", "teacher", "instrument", "grade", (F.col("grade") >= 5).alias("senior_band"))

for row in sorted(overview.collect(), key=str):
    print(tuple(row))
