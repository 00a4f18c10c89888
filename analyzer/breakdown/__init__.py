"""Finds the simplest condition on input rows that explains why an aggregate is too high or low."""
