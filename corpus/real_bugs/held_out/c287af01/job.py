"""Numbers, tags and lockers for the confirmed entrants of a swimming race."""
from pyspark.sql import SparkSession, functions as F

ISSUED = {
    "cap": {"start": 100},
    "chip": {"template": "T%05d"},
    "wave": {"start": 1, "end": 6, "prefix": "wave"},
    "locker": {"prefix": "bay"},
}

spark = SparkSession.builder.appName("race-kit").getOrCreate()
entrants = spark.read.csv("entrants.csv", header=True, inferSchema=True)


def derive(base, start=None, end=None, template=None, prefix=None):
    if start is not None and end is not None:
        value = base % (end - start + 1) + start
    elif template is not None:
        value = base
    else:
        value = base + F.lit(start)
    if template is not None:
        value = F.format_string(template, value)
    if prefix is not None:
        value = F.concat(F.lit(prefix), F.lit("-"), value.cast("int"))
    return value


kit = entrants.filter(F.col("status") == "confirmed")
for name, options in ISSUED.items():
    kit = kit.withColumn(name, derive(F.col("entry"), **options))
kit = kit.select("entry", "club", *ISSUED)

for row in sorted(kit.collect(), key=str):
    print(tuple(row))
