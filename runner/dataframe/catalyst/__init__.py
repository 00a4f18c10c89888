"""The one adapter to Catalyst. No other code calls the Java objects behind a DataFrame."""
