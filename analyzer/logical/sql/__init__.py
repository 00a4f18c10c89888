"""Lifts SQL text, which sqlglot parses."""
