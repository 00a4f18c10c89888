"""Guesses what each field of a warranty form holds, from the share of its answers that fit a shape."""
from pyspark.sql import SparkSession

SHAPES = {
    "postcode": "[A-Z]{2}[0-9] ?[0-9][A-Z]{2}",
    "phone": "^0[0-9]{4} ?[0-9]{6}$",
    "date": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$",
}
MIN_SHARE = 0.8

spark = SparkSession.builder.appName("form-fields").getOrCreate()
forms = spark.read.csv("forms.csv", header=True)
forms.createOrReplaceTempView("forms")

fields = ", ".join(f"'{name}', {name}" for name in forms.columns)
checks = ", ".join(f"int(regexp_like(answer, '{shape}')) AS is_{kind}" for kind, shape in SHAPES.items())
kinds = ", ".join(f"'{kind}', is_{kind}" for kind in SHAPES)

answers = spark.sql(f"SELECT stack({len(forms.columns)}, {fields}) AS (field, answer) FROM forms")
answers.createOrReplaceTempView("answers")
checked = spark.sql(f"SELECT field, {checks} FROM answers WHERE answer IS NOT NULL")
checked.createOrReplaceTempView("checked")
guesses = spark.sql(f"""
    SELECT field, kind, round(avg(fits), 3) AS share
    FROM (SELECT field, stack({len(SHAPES)}, {kinds}) AS (kind, fits) FROM checked)
    GROUP BY field, kind
    HAVING avg(fits) >= {MIN_SHARE}
""")

for row in sorted(guesses.collect(), key=str):
    print(tuple(row))
