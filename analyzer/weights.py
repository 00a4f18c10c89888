"""The numbers of the ranking, as `python -m benchmarks.fitting` wrote them."""

WEIGHTS = {
    "spectrum": 1.08,
    "spectrum_rank": 0.49,
    "odd_input": 5.0,
    "feeds": 1.39,
    "alters": 0.7,
    "birth": 0.41,
    "contrast": 2.6,
    "value_anomaly": 2.78,
    "row_anomaly": 1.17,
    "rare_anomaly": 1.59,
    "hazard": 3.37,
    "dropped": 2.6,
    "unread": 4.57,
    "edit_fixes": 1.96,
    "edit_passes": 3.14,
    "near_edit": 0.0,
}
NONE = -1.42
THRESHOLD = 0.635
