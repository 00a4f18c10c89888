"""Spark Connect, which is reached through its client alone."""
