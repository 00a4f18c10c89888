"""Answers questions about the frames and RDDs of an open session."""
