"""Keeps what a job does to the world from happening while it is debugged.

What is known to be harmless is allowed, what is known to write is redirected to scratch, and
anything else is blocked. docs/details/effects.md has the rules.
"""
