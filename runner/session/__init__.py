"""Records the calls of an open session, such as a notebook or a test suite."""
