"""The steps behind one action, of RDDs, DataFrames or both, behind one interface."""
