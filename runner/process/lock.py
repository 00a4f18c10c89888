"""The lock on what all the threads of this process share."""

import threading

# Held by whoever uses the process's directory, import path or `pyspark`, which a script changes.
PROCESS = threading.RLock()
