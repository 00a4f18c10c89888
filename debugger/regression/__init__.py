"""Takes what an earlier revision or run gives as the truth, and finds the edit that broke it."""
