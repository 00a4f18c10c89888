"""How a job that is written with RDDs answers the workflows."""
