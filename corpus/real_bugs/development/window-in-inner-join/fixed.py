"""Vans with no breakdown in their running-in period, and whether they broke down in the year after."""
from pyspark.sql import SparkSession

RUNNING_IN = 90
HORIZON = RUNNING_IN + 365

spark = SparkSession.builder.appName("van-breakdowns").getOrCreate()
spark.read.csv("workshop.csv", header=True, schema="job int, van string, day date, reason string").createOrReplaceTempView("workshop")

spark.sql("""
    SELECT van, job, day
    FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY van ORDER BY day, job) AS n FROM workshop)
    WHERE n = 1 AND reason <> 'breakdown'
""").createOrReplaceTempView("intake")

spark.sql(f"""
    SELECT i.van, i.day, SUM(CASE WHEN w.reason = 'breakdown' THEN 1 ELSE 0 END) AS early
    FROM intake i
    LEFT JOIN workshop w ON w.van = i.van
        AND w.day > i.day
        AND DATEDIFF(w.day, i.day) <= {RUNNING_IN}
    GROUP BY i.van, i.day
""").createOrReplaceTempView("run_in")

outcomes = spark.sql(f"""
    SELECT r.van, r.day AS in_service, COUNT(w.job) AS jobs,
        MAX(CASE WHEN w.reason = 'breakdown' THEN 1 ELSE 0 END) AS broke_down
    FROM run_in r
    LEFT JOIN workshop w
        ON w.van = r.van AND DATEDIFF(w.day, r.day) BETWEEN {RUNNING_IN + 1} AND {HORIZON}
    WHERE r.early = 0
    GROUP BY r.van, r.day
""")

for row in sorted(outcomes.collect(), key=str):
    print(tuple(row))
