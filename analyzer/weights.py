"""The numbers of the ranking, as `python -m benchmarks.fitting` wrote them."""

WEIGHTS = {
    "spectrum": 1.64,
    "spectrum_rank": 0.69,
    "odd_input": 2.8,
    "feeds": 0.73,
    "alters": 0.49,
    "birth": 0.49,
    "admits": 2.0,
    "groups": 0.7,
    "contrast": 2.1,
    "value_anomaly": 2.3,
    "row_anomaly": 0.8,
    "rare_anomaly": 1.09,
    "hazard": 3.39,
    "dropped": 2.46,
    "unread": 5.0,
    "edit_fixes": 2.14,
    "edit_passes": 3.35,
}
NONE = 0.6
THRESHOLD = 0.796
