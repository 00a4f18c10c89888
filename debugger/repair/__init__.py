"""Finds edits that fix a finding, and verifies the best on the whole input."""
