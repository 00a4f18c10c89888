"""The diagnosis of DataFrame jobs."""
