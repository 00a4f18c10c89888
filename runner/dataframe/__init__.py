"""DataFrame jobs: their calls are recorded as they run, and replayed with numbered rows."""
