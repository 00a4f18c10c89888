"""SQL conditions on outputs, as Spark 4 evaluates them by default, but with no JVM.

The driver parses a condition into Python's syntax tree, so that whatever reads a Python check reads
it too. Workers evaluate that tree by SQL's rules, and need no parser.
"""
