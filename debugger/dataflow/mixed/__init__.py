"""How a job that crosses between RDDs and DataFrames, by `toDF` or `.rdd`, is put together."""
