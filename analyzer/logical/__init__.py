"""The typed plan: what a job's RDD calls, DataFrame calls and SQL mean. It needs no Spark."""
