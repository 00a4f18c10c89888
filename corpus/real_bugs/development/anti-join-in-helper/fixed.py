"""Engineers' home visits that each of two remote support schemes could take over."""
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.appName("remote-support").getOrCreate()
visits = spark.read.csv("visits.csv", header=True, schema="visit string, exchange string, priority string, result int, symptom string, miles double")
swaps = spark.read.csv("swaps.csv", header=True)
exchanges = spark.read.csv("exchanges.csv", header=True)


def candidates(*symptoms):
    return (
        visits.filter(F.col("priority").startswith("U"))
        .filter(F.col("result").isin(1, 2, 3))
        .filter(F.col("symptom").rlike(f"^({'|'.join(symptoms)})"))
        .select("visit", "exchange", "miles")
    )


def video_call():
    return candidates("WF[1-4]", "PW").join(swaps, "visit", "anti").withColumn("scheme", F.lit("video call"))


def by_post():
    return candidates("RT", "TV[12]").withColumn("scheme", F.lit("by post"))


plan = (
    video_call().unionByName(by_post())
    .join(exchanges, "exchange")
    .select("visit", "scheme", "county", (F.col("miles") * 2).alias("miles_saved"))
)

for row in sorted(plan.collect(), key=str):
    print(tuple(row))
