"""The one adapter to Spark's internals. No Java object leaves this package."""
