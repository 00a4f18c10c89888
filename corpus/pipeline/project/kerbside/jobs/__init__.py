"""The jobs, in the order they run: bronze, silver, gold."""
