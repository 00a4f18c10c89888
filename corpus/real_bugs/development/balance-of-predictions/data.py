from datetime import date, timedelta
from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    orchards = {"Tarn": 0.0, "Holt": 0.3, "Combe": 0.5, "Leys": 0.2, "Garth": 0.4, "Wick": 0.15}
    stations, nights = [], []
    for n, (orchard, risk) in enumerate(orchards.items()):
        stations.append((f"W{n}", orchard))
        for offset in range(55):
            recorded = rng.random() < risk
            forecast = recorded != (rng.random() < 0.2)
            night = date(2023, 3, 1) + timedelta(offset)
            battery = round(rng.uniform(2.9, 4.2), 2)
            nights.append((f"W{n}", night, int(forecast), int(recorded), battery))
    write_csv(folder / "stations.csv", "station orchard", stations)
    write_csv(
        folder / "nights.csv",
        "station night frost_forecast frost_recorded battery",
        nights + rng.sample(nights, 6),
    )
