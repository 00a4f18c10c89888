"""What happened to the rows behind a wrong output: its derivation, and the events on the way."""
