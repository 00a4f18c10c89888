"""One run on disk. docs/details/formats.md describes its files."""

import contextlib
import datetime
import functools
import json
import math
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ...analyzer.errors import Refusal
from ...analyzer.findings import FORMAT as FINDINGS_FORMAT
from ...analyzer.findings import Report
from ...analyzer.secrets.masker import Secrets, masker
from ..encryption import decrypt_text, encrypt_text
from ..places import LocalPlace, Place
from . import private
from .protection import protect
from .record import FORMAT, RunRecord

TIME = "%Y%m%dT%H%M%S%f"  # in UTC, with which a folder's name starts
LATEST = "findings.json"
_EARLIER = re.compile(r"findings-(\d+)\.json")

Stored = TypeVar("Stored")


@dataclass(frozen=True)
class _Encrypted:
    """What run.json has for the key's owner alone."""

    secrets: Secrets = field(default_factory=Secrets)
    record: RunRecord | None = None  # if masking changed it


class RunFolder:
    def __init__(self, id: str, place: Place, private: Path) -> None:
        self.id = id
        self.place = place
        self.private = private  # owner-only, and always on this machine
        self.lineage = (place / "lineage").path
        self.results = place / "results"  # the part of the cache that a cluster's executors write

    def __repr__(self) -> str:
        return f"RunFolder({self.place.path!r})"

    @property
    def is_complete(self) -> bool:
        return (self.place / "run.json").exists()

    def spans(self, times: Iterable[float]) -> bool:
        """Whether the run may have been under way at one of those times. It reads no record."""
        stamp = os.path.basename(self.place.path).partition("-")[0]
        began = datetime.datetime.strptime(f"{stamp}Z", f"{TIME}%z").timestamp()
        ended = math.inf
        with contextlib.suppress(OSError):  # as at a URL
            ended = os.path.getmtime((self.place / "run.json").path)
        return any(began <= each <= ended for each in times)

    @functools.cached_property
    def record(self) -> RunRecord:
        """The run's record, with the true arguments and source if our key decrypts them."""
        return self._stored[0]

    def save_record(self, run: RunRecord) -> None:
        self.record = run
        self.learn_secrets()
        masked = masker.mask_fields(run)
        plain, true = _plain(masked), None if masked == run else run
        if true or masker.secrets != Secrets():
            plain["encrypted"] = encrypt_text(_json(_plain(_Encrypted(masker.secrets, true))))
        self._write("run.json", plain | {"checksum": _checksum(plain)})
        self._protect_cache()

    def learn_secrets(self) -> None:
        """Has this process mask the run's secrets in all that it shows or stores from now on."""
        masker.learn_job(self.record.sources.values(), self.record.arguments)
        if self.is_complete:
            masker.add(self._stored[1])

    @property
    def findings(self) -> Report | None:
        """The latest diagnosis."""
        return self._findings(LATEST) if (self.place / LATEST).exists() else None

    def diagnoses(self) -> list[Report]:
        """Returns every diagnosis, the latest last."""
        earlier = [self._findings(f"findings-{number}.json") for number in self._earlier()]
        return [*earlier, *filter(None, [self.findings])]

    def diagnosis(self, number: int) -> Report:
        if number in self._earlier():
            return self._findings(f"findings-{number}.json")
        if not (latest := self.findings) or latest.number != number:
            has = f"Its latest is {latest.number}." if latest else "It has none."
            raise Refusal(f"Run {self.id} has no diagnosis {number}. {has}")
        return latest

    def save_findings(self, report: Report) -> None:
        """Stores a report under its number. One that has none gets the next."""
        self.learn_secrets()
        if not report.number:
            self._set_aside_latest()
            report.number = max(self._earlier(), default=0) + 1
        name = f"findings-{report.number}.json" if report.number in self._earlier() else LATEST
        self._write(name, _plain(masker.mask_fields(report)))
        self._protect_cache()

    def save_private(self, name: str, value: object) -> None:
        with writing(self.place):
            self.private.mkdir(0o700, exist_ok=True)
            private.save(self.private / f"{name}.pickle", value)
            (self.place / "size.json").remove()

    def load_private(self, name: str) -> Any:
        """Loads a pickle. Other files in `private` may be trusted only once this has returned."""
        try:
            value = private.load(self.private / f"{name}.pickle")
        except FileNotFoundError:
            problem = "is gone, as happens when the store reaches its size limit"
        except (private.Untrusted, PermissionError):
            problem = "is damaged, or was copied or written by someone else, so it is not loaded"
        except private.OtherPython:
            problem = "was written under another version of Python"
        except (private.OtherRelease, AttributeError, ImportError, TypeError):
            problem = "was written by another version of bigdebug"
        else:
            with contextlib.suppress(OSError):
                os.utime(self.private)  # the caches used last are evicted last
            return value
        raise Refusal(f"The cache of run {self.id} {problem}. Run the job again.")

    def drop_private(self) -> None:
        LocalPlace(str(self.private)).remove()
        self.results.remove()
        (self.place / "size.json").remove()

    def size(self) -> int:
        """Bytes on disk. The figure is kept, as every run adds up the whole store."""
        kept = self.place / "size.json"
        with contextlib.suppress(OSError, ValueError):
            return int(kept.read())
        size = self.place.size()
        if not isinstance(self.place, LocalPlace):
            size += LocalPlace(str(self.private)).size()
        with contextlib.suppress(OSError):
            kept.write(str(size).encode())
        return size

    @functools.cached_property
    def _stored(self) -> tuple[RunRecord, Secrets]:
        with self._reading("run.json", FORMAT) as plain:
            checksum = plain.pop("checksum", None)  # earlier releases wrote none
            if checksum not in (None, _checksum(plain)):
                raise ValueError
            hidden = _Encrypted()
            with contextlib.suppress(Refusal):  # another user has the masked record alone
                if "encrypted" in plain:
                    hidden = _convert(json.loads(decrypt_text(plain["encrypted"])), _Encrypted)
            return hidden.record or _convert(plain, RunRecord), hidden.secrets

    def _findings(self, name: str) -> Report:
        self.learn_secrets()  # earlier releases stored findings unmasked
        with self._reading(name, FINDINGS_FORMAT) as plain:
            return masker.mask_fields(_convert({"number": 1} | plain, Report))

    def _earlier(self) -> list[int]:
        names = self.place.names() if self.place.exists() else []
        return sorted(int(found[1]) for found in map(_EARLIER.fullmatch, names) if found)

    def _set_aside_latest(self) -> None:
        try:
            latest = self.findings
        except Refusal:  # it is damaged, and a new diagnosis is the remedy
            return
        if latest and (latest.findings or latest.checks):
            self._write(f"findings-{latest.number}.json", _plain(latest))

    def _protect_cache(self) -> None:
        with writing(self.place):
            protect(self.private)

    def _write(self, name: str, plain: object) -> None:
        with writing(self.place):
            (self.place / name).write(_json(plain).encode())

    @contextlib.contextmanager
    def _reading(self, name: str, newest: int) -> Iterator[Any]:
        file = self.place / name
        try:
            plain = json.loads(file.read())
            if plain["format"] > newest:
                raise Refusal(
                    f"Run {self.id} is stored in format {plain['format']}, and this version reads "
                    f"up to {newest}. Upgrade bigdebug, or run the job again."
                )
            yield plain
        except OSError as error:
            raise Refusal(f"Cannot read {file.path}: {error.strerror or error}.") from None
        except (ValueError, TypeError, KeyError, RecursionError, msgspec.ValidationError):
            raise Refusal(
                f"{file.path} is cut short or damaged. Run the job again; "
                f"`bigdebug runs --remove {self.id}` removes this run."
            ) from None


def _plain(value: object) -> Any:
    return msgspec.to_builtins(value, enc_hook=lambda number: number.item())


def _convert(plain: object, model: type[Stored]) -> Stored:
    return msgspec.convert(plain, model, strict=False, str_keys=True)


def _checksum(plain: object) -> int:
    return zlib.crc32(_json(plain).encode())


def _json(plain: object) -> str:
    # msgspec's own encoder refuses lone surrogates, and writes NaN as a null it cannot read.
    try:
        return json.dumps(plain, allow_nan=False)
    except ValueError:
        return json.dumps(json.loads(json.dumps(plain), parse_constant=str))


@contextlib.contextmanager
def writing(place: Place) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refusal(
            f"Cannot write to {place.path}: {error.strerror or error}. "
            "Make room or name another place with --store."
        ) from None
