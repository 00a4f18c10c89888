"""The numbers of the ranking, as `python -m benchmarks.fitting` wrote them."""

WEIGHTS = {
    "spectrum": 2.16,
    "spectrum_rank": 0.2,
    "odd_result": 0.0,
    "feeds": 1.1,
    "alters": 0.16,
    "birth": 0.47,
    "contrast": 2.96,
    "value_anomaly": 2.42,
    "row_anomaly": 1.23,
    "rare_anomaly": 1.12,
    "hazard": 1.79,
    "dropped": 0.26,
    "unread": 0.0,
    "edit_fixes": 1.84,
    "edit_passes": 3.39,
    "near_edit": 1.79,
}
NONE = -1.92
THRESHOLD = 0.763
