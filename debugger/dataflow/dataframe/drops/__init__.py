"""Finds the rows that a DataFrame job dropped, by opening its filters and joins."""
