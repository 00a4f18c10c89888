"""Passwords, tokens and keys: finding those of a job, and masking them in text."""
