"""A DataFrame job on classic Spark, whose plans are rewritten to tag each row with its origins."""
