"""The numbers of the ranking, as `python -m benchmarks.fitting` wrote them."""

WEIGHTS = {
    "spectrum": 2.63,
    "spectrum_rank": 0.43,
    "odd_input": 5.0,
    "feeds": 1.14,
    "alters": 0.0,
    "birth": 0.53,
    "contrast": 2.72,
    "value_anomaly": 2.44,
    "row_anomaly": 1.11,
    "rare_anomaly": 1.15,
    "hazard": 3.2,
    "dropped": 2.29,
    "unread": 5.0,
    "edit_fixes": 1.98,
    "edit_passes": 3.37,
    "near_edit": 1.8,
}
NONE = -1.72
THRESHOLD = 0.544
