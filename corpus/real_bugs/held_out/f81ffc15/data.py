from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_csv


def write(folder: Path, rng: Random) -> None:
    venues = [("V1", "ATTIC"), ("V2", "CORN HALL"), ("V3", "OLD CHAPEL"), ("V4", "PIER")]

    def bookings(ids: list[str], count: int) -> list[tuple[object, ...]]:
        return [
            (
                rng.choice(ids),
                "GN:" + rng.choice(["JAZZ", "FOLK", "OPERA"]),
                rng.choice([1, 1, 1, 2, -1]),
                rng.randint(1, 6),
            )
            for _ in range(count)
        ]

    header = "venue_id genre status seats"
    write_csv(folder / "venue.csv", "venue_id venue", venues)
    write_csv(folder / "booking.csv", header, bookings(["V2", "V3", "V4"], 130))
    write_csv(folder / "booking_online.csv", header, bookings(["V1", "V2", "V3", "V4"], 110))
