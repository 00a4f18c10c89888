"""What the workflows ask of a job, and how RDDs, DataFrames and mixed jobs answer."""
