"""Makes a notebook a job: an .ipynb file, or a Databricks source file."""
