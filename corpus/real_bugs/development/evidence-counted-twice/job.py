"""Scores of lost-property claims against found items, adjusted for how common the colour is."""
from pyspark.sql import SparkSession

MODEL = {"prior": 0.2, "agree_if_same": 0.9, "agree_if_different": 0.32}

spark = SparkSession.builder.appName("lost-property").getOrCreate()
scored = spark.read.csv("scored.csv", header=True, schema="claim string, item string, lost string, found string, score double")
scored.where("score IS NOT NULL").createOrReplaceTempView("pairs")


def pooled(p, q):
    return f"({p}) * ({q}) / (({p}) * ({q}) + (1 - ({p})) * (1 - ({q})))"


baseline = MODEL["prior"]
spark.sql(f"""
    WITH agreeing AS (
        SELECT lost AS colour, sum(score) / count(score) AS strength
        FROM pairs
        WHERE lost = found
        GROUP BY lost
    )
    SELECT colour, {pooled("strength", 1 - baseline)} AS weight
    FROM agreeing
""").createOrReplaceTempView("colours")

ranked = spark.sql(f"""
    SELECT p.claim, p.item, c.colour, p.score,
           round({pooled("p.score", "coalesce(c.weight, 0.5)")}, 3) AS adjusted
    FROM pairs p
    LEFT JOIN colours c ON c.colour = p.lost AND c.colour = p.found
""").where("adjusted >= 0.1")

for row in sorted(ranked.collect(), key=str):
    print(tuple(row))
