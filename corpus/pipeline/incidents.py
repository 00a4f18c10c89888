"""The faults, each an edit of one file of the project or records added to one raw file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Layer = Literal["bronze", "silver", "sql", "config", "data"]

SCHEMAS = "kerbside/schemas.py"
TRANSFORMS = "kerbside/transforms.py"
QUERY = "kerbside/sql/site_daily.sql"
CONFIG = "conf/pipeline.yaml"


@dataclass(frozen=True)
class Incident:
    name: str
    layer: Layer
    fault: str
    oracle: list[str]  # --test, --wrong or --missing, and an expression on a row of the last table
    file: str  # relative to the project folder
    old: str = ""  # text that occurs once, within a line, and becomes `new`
    new: str = ""
    records: tuple[str, ...] = ()  # lines to add, of which the first becomes line `at`
    at: int = 0
    also: tuple[str, ...] = ()  # text on other lines of the file that are accepted as the cause

    def apply(self, folder: Path) -> set[tuple[str, int]]:
        """Changes the project in the folder, and returns the places accepted as the cause."""
        path = folder / self.file
        lines = path.read_text(encoding="utf-8").splitlines()
        if self.records:
            lines[self.at - 1 : self.at - 1] = self.records
            numbers = list(range(self.at, self.at + len(self.records)))
        else:
            number = self._line_of(self.old, lines)
            lines[number - 1] = lines[number - 1].replace(self.old, self.new)
            numbers = [number]
        numbers += [self._line_of(text, lines) for text in self.also]
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return {(self.file, number) for number in numbers}

    def _line_of(self, text: str, lines: list[str]) -> int:
        found = [number for number, line in enumerate(lines, 1) for _ in range(line.count(text))]
        if len(found) != 1:
            raise ValueError(f"{self.name}: {text!r} occurs {len(found)} times in {self.file}")
        return found[0]


def _wrong(site: str, day: str, complaint: str) -> list[str]:
    return ["--wrong", f"{_row(site, day)} and {complaint}"]


def _row(site: str, day: str) -> str:
    return f"site_id == '{site}' and str(charge_date) == '{day}'"


def _message(
    charge: str, charger: str, status: str, day: str, times: str, meter: tuple[int, int]
) -> str:
    """A guest's charge, as the gateway writes it. `times` are its start, end and sending."""
    started, ended, sent = (f"{day}T{time}Z" for time in times.split())
    return json.dumps(
        {
            "chargeId": charge,
            "chargerId": charger,
            "status": status,
            "account": None,
            "startedAt": started,
            "endedAt": ended,
            "meter": {"startWh": meter[0], "stopWh": meter[1]},
            "idleMinutes": None,
            "sentAt": sent,
        }
    )


INCIDENTS: list[Incident] = [
    Incident(
        "field-case",
        "bronze",
        "The schema spells a JSON field in the wrong case, so it is read as null throughout.",
        _wrong("OSL", "2025-03-06", "idle_fees_eur == 0"),
        SCHEMAS,
        old='"idleMinutes"',
        new='"idleminutes"',
    ),
    Incident(
        "decimal-scale",
        "bronze",
        "Prices are read as decimals of the default scale, 0, and so rounded to whole units.",
        ["--test", "revenue_eur > 0"],
        SCHEMAS,
        old="T.DecimalType(8, 2)",
        new="T.DecimalType()",
    ),
    Incident(
        "oldest-message",
        "silver",
        "De-duplication keeps a charge's first message, so long charges look unfinished.",
        _wrong("HAM", "2025-03-05", "charges < 6"),
        TRANSFORMS,
        old='F.col("sent_at").desc()',
        new='F.col("sent_at")',
        also=("F.row_number()",),
    ),
    Incident(
        "null-comparison",
        "silver",
        "The filter on engineers uses !=, which also drops guests, whose account type is null.",
        _wrong("GOT", "2025-03-04", "guest_charges == 0"),
        TRANSFORMS,
        old='~F.col("account_type").eqNullSafe("engineer")',
        new='F.col("account_type") != "engineer"',
    ),
    Incident(
        "timezone-direction",
        "silver",
        "Start times are converted to UTC instead of from it, so they come out hours early.",
        ["--test", "first_start >= '07:00'"],
        TRANSFORMS,
        old="F.from_utc_timestamp",
        new="F.to_utc_timestamp",
    ),
    Incident(
        "tariff-boundary",
        "silver",
        "A tariff's end date is taken as inclusive, so charges on the day of a change join twice.",
        ["--test", "utilisation_pct <= 100"],
        TRANSFORMS,
        old='< F.col("valid_to")',
        new='<= F.col("valid_to")',
        also=("df.join(F.broadcast(tariffs)",),
    ),
    Incident(
        "count-of-case",
        "sql",
        "COUNT of a CASE with ELSE 0 counts every charge as an overstay.",
        _wrong("BER", "2025-03-04", "overstays == charges"),
        QUERY,
        old="SUM(CASE WHEN",
        new="COUNT(CASE WHEN",
    ),
    Incident(
        "unpartitioned-total",
        "sql",
        "The running total has no PARTITION BY, so it adds up all the sites.",
        _wrong("HEL", "2025-03-03", "revenue_to_date_eur > revenue_eur"),
        QUERY,
        old="PARTITION BY d.site_id ORDER BY",
        new="ORDER BY",
        also=("SUM(d.revenue_eur) OVER",),
    ),
    Incident(
        "inner-join",
        "sql",
        "Failures are joined with an inner join, so a day without any has no row.",
        ["--missing", _row("AMS", "2025-03-04")],
        QUERY,
        old="LEFT JOIN failures",
        new="JOIN failures",
        also=("ON f.site_id = d.site_id",),
    ),
    Incident(
        "inverted-rate",
        "config",
        "One exchange rate is given as kronor to the euro, and the others as euros to the unit.",
        _wrong("GOT", "2025-03-05", "revenue_eur > 1000"),
        CONFIG,
        old="SEK: 0.0905",
        new="SEK: 11.05",
    ),
    Incident(
        "unquoted-country",
        "config",
        "Without quotes, YAML reads the country NO as false, so Norway leaves the report.",
        ["--missing", _row("OSL", "2025-03-03")],
        CONFIG,
        old='["DE", "FI", "NL", "NO", "SE"]',
        new="[DE, FI, NL, NO, SE]",
    ),
    Incident(
        "zero-reading",
        "data",
        "After a restart a charger reports a first reading of 0, and its whole meter is billed.",
        _wrong("HEL", "2025-03-06", "energy_kwh > 1000"),
        "data/raw/charges/charges_2025-03-06.jsonl",
        records=(
            _message(
                "C70412",
                "HEL-1",
                "COMPLETED",
                "2025-03-06",
                "06:02:11 07:21:11 07:21:30",
                (0, 28365410),
            ),
        ),
        at=4,
    ),
    Incident(
        "repeated-charger",
        "data",
        "An upgraded charger is listed again beside its old row, so its charges count twice.",
        _wrong("GOT", "2025-03-06", "utilisation_pct > 100"),
        "data/raw/chargers.csv",
        records=("GOT-1,GOT,Gothenburg Haga,SE,Europe/Stockholm,22",),
        at=14,
        also=("GOT-1,GOT,Gothenburg Haga,SE,Europe/Stockholm,11",),
    ),
    Incident(
        "new-status",
        "data",
        "New firmware sends good charges again with the status FINISHED, which counts as failed.",
        _wrong("AMS", "2025-03-04", "failed_charges > 0"),
        "data/raw/charges/charges_2025-03-04.jsonl",
        records=tuple(
            _message(charge, "AMS-1", "FINISHED", "2025-03-04", times, meter)
            for charge, times, meter in [
                ("C70006", "06:50:45 08:04:45 20:31:07", (8594906, 8602936)),
                ("C70011", "19:15:37 20:05:37 20:31:08", (8665938, 8670370)),
            ]
        ),
        at=101,
    ),
]
