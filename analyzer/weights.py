"""The numbers of the ranking, as `python -m benchmarks.fitting` wrote them."""

WEIGHTS = {
    "spectrum": 1.75,
    "spectrum_rank": 0.59,
    "odd_input": 4.07,
    "feeds": 0.72,
    "alters": 0.32,
    "birth": 0.66,
    "admits": 0.81,
    "contrast": 2.08,
    "value_anomaly": 2.19,
    "row_anomaly": 0.48,
    "rare_anomaly": 0.99,
    "hazard": 3.53,
    "dropped": 3.43,
    "unread": 5.13,
    "edit_fixes": 1.7,
    "edit_passes": 3.91,
}
NONE = 0.33
THRESHOLD = 0.642
