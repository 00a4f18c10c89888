"""Which statutes each court judgment applies, with the passages that say so."""
from pyspark.sql import SparkSession, functions as F

WEIGHTS = {"holding": 5, "reasons": 2, "background": 1}
KEYS = ["docket", "statute"]

spark = SparkSession.builder.appName("statute-citations").getOrCreate()
passages = spark.read.json("passages.jsonl")
statutes = spark.read.csv("statutes.csv", header=True, schema="statute string, field string, repealed boolean")

weight = F.create_map(*[F.lit(item) for pair in WEIGHTS.items() for item in pair])
applied = (
    passages.filter((F.col("use") == "applied") & F.col("checked") & (F.col("docket") != ""))
    .join(statutes.filter(~F.col("repealed")), "statute")
    .withColumn("weight", weight[F.col("section")])
)
citations = (
    applied.groupBy(*KEYS, "field")
    .agg(F.sum("weight").alias("score"), F.sort_array(F.collect_set("paragraph")).alias("paragraphs"))
    .filter(F.col("score") > 1)
    .withColumn("sources", F.array("docket"))
    .select("statute", "field", "sources", "paragraphs", "score")
)

for row in sorted(citations.collect(), key=str):
    print(tuple(row))
