"""Pallets of frozen food that can be released: sealed, fresh from the lorry and at the right cold."""
import numpy as np
import pandas as pd
from pyspark.sql import SparkSession, functions as F

MAX_WAIT_MINUTES = 45

spark = SparkSession.builder.appName("frozen-intake").getOrCreate()
pallets = spark.read.json("pallets.jsonl", schema="pallet string, supplier string, sealed boolean, waited int, probes_f array<double>, cases int")
suppliers = spark.read.csv("suppliers.csv", header=True, schema="supplier string, bay string")


@F.pandas_udf("boolean")
def releasable(sealed: pd.Series, waited: pd.Series, probes_f: pd.Series) -> pd.Series:
    handled_well = sealed & (waited <= MAX_WAIT_MINUTES)
    cold = []
    for probes in probes_f:
        celsius = (np.asarray(probes) - 32) / 1.8
        in_band = (celsius > -24) & (celsius < -18)
        cold.append(bool(in_band.all()))
    return handled_well & pd.Series(cold, index=sealed.index)


released = (
    pallets.where(F.size("probes_f") > 0)
    .where(releasable("sealed", "waited", "probes_f"))
    .join(suppliers, "supplier")
    .select("pallet", "bay", "cases", F.size("probes_f").alias("probes"))
)

for row in sorted(released.collect(), key=str):
    print(tuple(row))
