"""Follows values through Python: the steps of an RDD job, their functions, and udfs."""
