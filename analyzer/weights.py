"""The numbers of the ranking. They are a starting point for `python -m benchmarks.fitting`."""

WEIGHTS = {
    "spectrum": 3.0,
    "spectrum_rank": 1.5,
    "odd_result": 1.0,
    "feeds": 1.0,
    "alters": 0.5,
    "birth": 0.5,
    "contrast": 1.5,
    "value_anomaly": 3.0,
    "row_anomaly": 2.5,
    "rare_anomaly": 3.0,
    "hazard": 7.0,
    "dropped": 4.0,
    "unread": 1.5,
    "edit_fixes": 6.0,
    "edit_passes": 3.0,
    "near_edit": 2.0,
}
NONE = 3.0
THRESHOLD = 0.5
