"""Radio shows that suit each campaign, given how its audience is spread over the age bands."""
from pyspark.sql import SparkSession, functions as F

BANDS = ["teen", "young", "middle", "senior"]
MIN_REACH = 0.2

spark = SparkSession.builder.appName("campaign-reach").getOrCreate()
campaigns = spark.read.csv("campaigns.csv", header=True, inferSchema=True)
ratings = spark.read.csv("ratings.csv", header=True, inferSchema=True)

options = campaigns.join(ratings, "station")
for band in BANDS:
    options = options.withColumn(band, F.when(F.col(band) == 1, 0.999).otherwise(F.col(band)))
    options = options.withColumn(band, F.coalesce(F.col(band), F.lit(0.0)))
for band in BANDS:
    options = options.withColumn(f"{band}_rate", -F.log1p(-F.col(band)))

options = options.withColumn(
    "rate",
    F.col("teen_share") * F.col("teen_rate")
    + F.col("young_share") * F.col("young_rate")
    + F.col("middle_share") * F.col("middle_rate")
    + F.col("senior_share") * F.col("senior_rate"),
)
shortlist = (
    options.withColumn("reach", F.round(1 - F.exp(-F.col("rate")), 4))
    .filter(F.col("reach").isNotNull())
    .filter(F.col("reach") >= MIN_REACH)
    .select("campaign", "station", "show", "reach")
)

for row in sorted(shortlist.collect(), key=str):
    print(tuple(row))
