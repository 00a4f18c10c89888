"""Finds the columns of a print shop's order sheet that hold file names, sizes or prices."""
from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("order-sheet").getOrCreate()
spark.read.csv("orders.csv", header=True).createOrReplaceTempView("orders")

cells = spark.sql("""
    SELECT shop, stack(4, 'artwork', artwork, 'format', format, 'quote', quote, 'comment', comment) AS (column, cell)
    FROM orders
    WHERE state != 'draft'
""")
cells.createOrReplaceTempView("cells")
shares = spark.sql("""
    SELECT
        shop,
        column,
        avg(int(regexp_like(cell, '^(.{1,60}[.]){1,3}(pdf|png|tiff)$'))) AS files,
        avg(int(regexp_like(cell, '^[0-9]{2,4}x[0-9]{2,4}$'))) AS sizes,
        avg(int(regexp_like(cell, '^[0-9]+[.][0-9]{2}$'))) AS prices
    FROM cells
    GROUP BY shop, column
""")
shares.createOrReplaceTempView("shares")
contents = spark.sql("""
    SELECT shop, column, content, round(share, 2) AS share
    FROM (SELECT shop, column, stack(3, 'file name', files, 'size', sizes, 'price', prices) AS (content, share) FROM shares)
    WHERE share > 0.5
""")

for row in sorted(contents.collect(), key=str):
    print(tuple(row))
