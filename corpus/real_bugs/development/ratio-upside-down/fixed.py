"""How hard each weaving shed worked its looms on each shift."""
from pyspark.sql import SparkSession

EPSILON = 1 / 3600

spark = SparkSession.builder.appName("loom-shifts").getOrCreate()
spark.read.csv("runs.csv", header=True, schema="loom string, day int, shift string, powered_min int, weaving_min int, metres int").createOrReplaceTempView("runs")
spark.read.csv("looms.csv", header=True, schema="loom string, shed string, on_trial boolean").createOrReplaceTempView("looms")

metrics = spark.sql(f"""
    WITH daily AS (
        SELECT l.shed, r.shift, r.day,
               SUM(r.powered_min) / 60 AS powered_hours,
               SUM(r.weaving_min) / 60 AS weaving_hours,
               SUM(r.metres) AS metres
        FROM runs r
        JOIN looms l ON l.loom = r.loom
        WHERE NOT l.on_trial
        GROUP BY l.shed, r.shift, r.day
    )
    SELECT shed,
           shift,
           ROUND(AVG(powered_hours), 2) AS daily_hours,
           ROUND(SUM(metres) / ({EPSILON} + SUM(weaving_hours)), 1) AS metres_per_hour,
           ROUND(SUM(weaving_hours) / ({EPSILON} + SUM(powered_hours)), 3) AS utilisation
    FROM daily
    GROUP BY shed, shift
""")

for row in sorted(metrics.collect(), key=str):
    print(tuple(row))
