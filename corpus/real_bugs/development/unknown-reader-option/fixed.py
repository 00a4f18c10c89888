"""Cars and lorries over each toll bridge by day."""
from pyspark.sql import SparkSession, functions as F

FORMAT = {"separator": ";", "header": True, "mode": "PERMISSIVE", "time": "dd/MM/yyyy HH:mm"}
CROSSINGS = "tag string, passed string, gantry string, axles int"

spark = SparkSession.builder.appName("toll-days").config("spark.sql.session.timeZone", "UTC").getOrCreate()
gantries = spark.read.csv("gantries.csv", header=True)
crossings = (
    spark.read.option("delimiter", FORMAT["separator"])
    .option("header", FORMAT["header"])
    .option("mode", FORMAT["mode"])
    .csv("crossings.txt", schema=CROSSINGS)
)

dated = (
    crossings.withColumn("passed", F.to_timestamp("passed", FORMAT["time"]))
    .withColumn("day", F.col("passed").cast("date"))
    .withColumn("kind", F.when(F.col("axles") > 2, "lorry").otherwise("car"))
)
traffic = (
    dated.join(gantries, "gantry", "left")
    .groupBy("bridge", "day", "kind")
    .agg(F.count("*").alias("crossings"), F.countDistinct("tag").alias("vehicles"))
)

for row in sorted(traffic.collect(), key=str):
    print(tuple(row))
