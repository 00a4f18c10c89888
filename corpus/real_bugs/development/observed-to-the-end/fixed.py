"""Street trees planted in the scheme, labelled by whether blight was found in their first two years."""
from pyspark.sql import SparkSession

SETTLING_DAYS = 30
TRIAL_DAYS = 730

spark = SparkSession.builder.appName("tree-blight").getOrCreate()
for table, schema in [
    ("plantings", "tree string, species string, planted date, scheme boolean"),
    ("monitoring", "tree string, last_visit date"),
    ("diagnoses", "tree string, found date, disease string"),
]:
    spark.read.csv(f"{table}.csv", header=True, schema=schema).createOrReplaceTempView(table)

spark.sql("SELECT tree, species, planted FROM plantings WHERE scheme").createOrReplaceTempView("trial")
spark.sql("""
    SELECT tree, MIN(found) AS found FROM diagnoses WHERE disease = 'blight' GROUP BY tree
""").createOrReplaceTempView("blight")

labelled = spark.sql(f"""
    SELECT DISTINCT t.tree, t.species, YEAR(t.planted) AS season,
        CAST(b.tree IS NOT NULL AS INT) AS blighted
    FROM trial t
    LEFT JOIN monitoring m
        ON m.tree = t.tree
        AND m.last_visit >= DATE_ADD(t.planted, {TRIAL_DAYS})
    LEFT JOIN blight b
        ON b.tree = t.tree
        AND b.found BETWEEN DATE_ADD(t.planted, {SETTLING_DAYS}) AND DATE_ADD(t.planted, {TRIAL_DAYS})
    WHERE m.tree IS NOT NULL OR b.tree IS NOT NULL
""")

for row in sorted(labelled.collect(), key=str):
    print(tuple(row))
