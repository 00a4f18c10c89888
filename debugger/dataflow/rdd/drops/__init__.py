"""Finds the records that an RDD job dropped, by lineage and by replays that drop less."""
