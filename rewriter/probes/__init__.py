"""Probed copies of the user's functions, which tell what ran and what each value depends on."""
