"""Fire extinguishers with their fields typed as the register declares, and their next service."""
from pyspark.sql import SparkSession, functions as F

FIELDS = {
    "extinguisher": {"type": "string"},
    "building": {"type": "string"},
    "litres": {"type": "int"},
    "installed": {"type": "date"},
    "serviced": {"type": "date", "format": "dd/MM/yyyy"},
}

spark = SparkSession.builder.appName("extinguishers").getOrCreate()
register = spark.read.csv("register.csv", header=True)


def typed(name, field):
    text = f"trim(`{name}`)"
    if field["type"] == "date":
        text = f"CASE WHEN {text} RLIKE '^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}$' THEN {text} END"
    return F.expr(text).cast(field["type"]).alias(name)


records = register.select(*[typed(name, field) for name, field in FIELDS.items()])
schedule = (
    records.filter(F.col("litres") >= 2)
    .withColumn("due", F.add_months(F.coalesce("serviced", "installed"), 12))
    .select("extinguisher", "building", "serviced", "due")
)

for row in sorted(schedule.collect(), key=str):
    print(tuple(row))
