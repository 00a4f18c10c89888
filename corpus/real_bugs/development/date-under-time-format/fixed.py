"""The span of each vehicle's service history, from inspections and repairs."""
from pyspark.sql import SparkSession, functions as F

SOURCES = {"inspections": "tested", "repairs": "fixed"}

spark = SparkSession.builder.appName("service-history").config("spark.sql.session.timeZone", "UTC").getOrCreate()


def events(table, prefix):
    records = spark.read.csv(f"{table}.csv", header=True)
    moment = F.to_timestamp(F.coalesce(f"{prefix}_at", f"{prefix}_on"))
    return (
        records.where(F.col(f"{prefix}_on").isNotNull())
        .where(F.col("code") != "0")
        .select("vehicle", moment.alias("moment"), F.lit(table).alias("kind"))
        .distinct()
    )


first, second = (events(table, prefix) for table, prefix in SOURCES.items())
history = (
    first.unionByName(second)
    .groupBy("vehicle")
    .agg(
        F.count_if(F.col("kind") == "repairs").alias("repairs"),
        F.date_format(F.max("moment"), "yyyy-MM-dd HH:mm").alias("latest"),
        F.datediff(F.max("moment"), F.min("moment")).alias("days"),
    )
)

for row in sorted(history.collect(), key=str):
    print(tuple(row))
