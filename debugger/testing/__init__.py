"""The pytest plugin: an embedded `sc`, and a diagnosis when a test of a Spark job fails."""
