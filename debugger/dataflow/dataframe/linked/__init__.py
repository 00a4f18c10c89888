"""A DataFrame job whose plans cannot be read, as over Spark Connect. Values link its rows."""
