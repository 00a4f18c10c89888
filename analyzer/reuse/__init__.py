"""Which results of an earlier run hold after an edit, and how to update the others."""
