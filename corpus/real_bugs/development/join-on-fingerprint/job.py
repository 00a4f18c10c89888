"""How many of each district's street signs the new house style rewords."""
from pyspark.sql import SparkSession, functions as F

SHORT_FORMS = {r"\bRd$": "Road", r"\bSt$": "Street"}

spark = SparkSession.builder.appName("sign-wording").getOrCreate()
signs = spark.read.csv("signs.csv", header=True, schema="sign int, district string, wording string, standing boolean")


def fingerprinted(frame):
    return frame.withColumn("fingerprint", F.crc32("wording"))


old = fingerprinted(signs.where("standing"))
new = old
for short, full in SHORT_FORMS.items():
    new = new.withColumn("wording", F.regexp_replace("wording", short, full))
new = fingerprinted(new)

compared = (
    new.alias("new")
    .join(old.alias("old"), F.col("old.fingerprint") == F.col("new.fingerprint"), "left")
    .select("new.sign", "new.district", F.col("old.fingerprint").isNull().alias("reworded"))
)
tally = compared.groupBy("district").agg(
    F.countDistinct("sign").alias("signs"),
    F.count_if("reworded").alias("changed"),
    F.count_if(~F.col("reworded")).alias("unchanged"),
)

for row in sorted(tally.collect(), key=str):
    print(tuple(row))
