"""The raw files: four days of messages from twelve chargers, and two lookups."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from itertools import count
from pathlib import Path
from random import Random
from typing import Any
from zoneinfo import ZoneInfo

from ..real_bugs.files import write_csv, write_jsonl

Message = dict[str, Any]

DAYS = [date(2025, 3, day) for day in (3, 4, 5, 6)]
OPENS, CLOSES = time(7), time(22)
CHARGERS = [
    (f"{site[0]}-{number}", *site, max_kw)
    for site in [
        ("AMS", "Amsterdam Oosterdok", "NL", "Europe/Amsterdam"),
        ("BER", "Berlin Ostkreuz", "DE", "Europe/Berlin"),
        ("GOT", "Gothenburg Haga", "SE", "Europe/Stockholm"),
        ("HAM", "Hamburg Altona", "DE", "Europe/Berlin"),
        ("HEL", "Helsinki Kamppi", "FI", "Europe/Helsinki"),
        ("OSL", "Oslo Majorstuen", "NO", "Europe/Oslo"),
    ]
    for number, max_kw in [(1, 11), (2, 22)]
]
TARIFFS = [
    ("AMS", "2025-01-01", "9999-12-31", "EUR", "0.52"),
    ("BER", "2024-10-01", "2025-03-05", "EUR", "0.55"),
    ("BER", "2025-03-05", "9999-12-31", "EUR", "0.59"),
    ("GOT", "2024-07-01", "2025-02-01", "SEK", "4.75"),
    ("GOT", "2025-02-01", "9999-12-31", "SEK", "4.95"),
    ("HAM", "2024-10-01", "9999-12-31", "EUR", "0.54"),
    ("HEL", "2024-06-01", "2025-01-01", "EUR", "0.33"),
    ("HEL", "2025-01-01", "9999-12-31", "EUR", "0.36"),
    ("OSL", "2025-01-01", "9999-12-31", "NOK", "5.20"),
]


def write(folder: Path, rng: Random) -> None:
    (folder / "charges").mkdir(parents=True, exist_ok=True)
    header = "charger_id site_id site_name country timezone max_kw"
    write_csv(folder / "chargers.csv", header, CHARGERS)
    write_csv(folder / "tariffs.csv", "site_id valid_from valid_to currency price_per_kwh", TARIFFS)

    ids = (f"C{number}" for number in count(70001))
    messages = [
        message
        for charger, *_, zone, max_kw in CHARGERS
        for message in _messages(rng, ids, charger, ZoneInfo(zone), max_kw)
    ]
    messages.sort(key=lambda message: message["sentAt"])
    for day in DAYS:
        sent = [message for message in messages if message["sentAt"].startswith(str(day))]
        write_jsonl(folder / "charges" / f"charges_{day}.jsonl", sent)


def _messages(
    rng: Random, ids: Iterator[str], charger: str, zone: ZoneInfo, max_kw: int
) -> Iterator[Message]:
    """What one charger sends. Long charges report on the way, and a few messages come twice."""
    meter = rng.randrange(4_000_000, 30_000_000)
    for start, minutes in _stays(rng, zone):
        status, idle = "COMPLETED", rng.choice([0, 0, 0, 3, 8, 14, 22, 35])
        energy = int((minutes - idle) / 60 * max_kw * rng.uniform(550, 950))
        if (luck := rng.random()) < 0.08:
            status, minutes, idle, energy = rng.choice(["FAULTED", "ABORTED"]), 2, 0, 0
        elif luck < 0.11:
            minutes, idle, energy = 1, 0, rng.randrange(150)
        end = start + timedelta(minutes=minutes)
        final = {
            "chargeId": next(ids),
            "chargerId": charger.lower() if rng.random() < 0.05 else charger,
            "status": status,
            "account": _account(rng),
            "startedAt": _stamp(start),
            "endedAt": _stamp(end),
            "meter": {"startWh": meter, "stopWh": meter + energy},
            "idleMinutes": idle or None,
            "sentAt": _stamp(end + timedelta(seconds=rng.randrange(2, 40))),
        }
        if minutes > 120:
            yield final | {
                "status": "CHARGING",
                "endedAt": None,
                "meter": {"startWh": meter, "stopWh": None},
                "idleMinutes": None,
                "sentAt": _stamp(start + timedelta(minutes=120)),
            }
        yield final
        if rng.random() < 0.06:
            yield final | {"sentAt": _stamp(end + timedelta(minutes=5))}
        meter += energy


def _stays(rng: Random, zone: ZoneInfo) -> Iterator[tuple[datetime, int]]:
    """When each car arrives at one charger, and for how many minutes. They never overlap."""
    for day in DAYS:
        free, closes = datetime.combine(day, OPENS, zone), datetime.combine(day, CLOSES, zone)
        while True:
            start = free + timedelta(seconds=rng.randrange(300, 3600))
            minutes = rng.randrange(50, 160)
            free = start + timedelta(minutes=minutes)
            if free > closes:
                break
            yield start, minutes


def _account(rng: Random) -> dict[str, str] | None:
    """A guest pays by card and has no account."""
    kind = rng.choices(["member", "fleet", "engineer", None], [50, 18, 2, 30])[0]
    return {"id": f"A{rng.randrange(1000, 1400)}", "type": kind} if kind else None


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
