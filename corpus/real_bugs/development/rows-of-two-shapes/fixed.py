"""One export of the finds of every dig, counted by material and trench."""
from pyspark.sql import SparkSession, functions as F

DIGS = ["barrow", "villa", "wharf"]
MIN_GRAMS = 2

spark = SparkSession.builder.appName("dig-finds").getOrCreate()


def catalogued(dig):
    finds = spark.read.json(f"{dig}.jsonl")
    return finds.where(F.col("grams") >= MIN_GRAMS).withColumn("dig", F.lit(dig))


frames = [catalogued(dig) for dig in DIGS]
names = sorted({name for frame in frames for name in frame.columns})
rows = spark.sparkContext.union([frame.select([name if name in frame.columns else F.lit("").alias(name) for name in names]).rdd for frame in frames])
export = rows.toDF()

summary = (
    export.withColumn("material", F.lower("material"))
    .groupBy("dig", "trench", "material")
    .agg(F.count("*").alias("finds"), F.sum("grams").alias("grams"))
)

for row in sorted(summary.collect(), key=str):
    print(tuple(row))
