"""Keeps what a job does to the world from happening while it is debugged."""
