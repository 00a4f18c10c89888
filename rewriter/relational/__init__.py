"""Ties the typed plan to the source: where its expressions stand, and how they can be edited."""
