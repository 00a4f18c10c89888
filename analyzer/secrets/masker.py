"""Masks secrets with stars. A mask is as long as its secret, so that columns stay right."""

import dataclasses
import json
import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus, unquote

from .code import in_source, in_variables
from .names import REGEX_SETTING, SPARK_REGEX, NamedValue, is_certain, is_random, is_secret
from .texts import in_arguments, in_text, url_secrets

Value = TypeVar("Value")

SHORTEST = 4  # characters of a secret that is looked for in any text
_DISTINCT = 8  # letters; a shorter word is masked only where it stands alone
_CUT = "..."
_OURS = frozenset("blame engine id kind method operator outcome role run".split())  # fields
_COMMAND_LINES = ("arguments", "command")


@dataclass(frozen=True)
class Secrets:
    values: frozenset[str] = frozenset()  # masked wherever they appear
    plain: frozenset[str] = frozenset()  # too like other text: masked after a quote or `=` only
    regexes: frozenset[str] = frozenset()  # the job's own spark.redaction.regex

    def __or__(self, other: "Secrets") -> "Secrets":
        return Secrets(
            self.values | other.values, self.plain | other.plain, self.regexes | other.regexes
        )


class Masker:
    """Learns secrets from where a job keeps them, and masks them wherever they turn up."""

    def __init__(self) -> None:
        self.renew_lock()
        self.clear()

    def renew_lock(self) -> None:
        self._lock = threading.RLock()

    def clear(self) -> None:
        self.secrets = Secrets()
        self._seen: set[NamedValue] = (
            set()
        )  # a job may set its regex after the settings that it hides
        self._identifiers: set[str] = set()
        self._compiled: _Search | None = None

    def add(self, secrets: Secrets) -> None:
        with self._lock:
            self.secrets |= secrets

    def learn_job(self, sources: Iterable[str], arguments: Sequence[str]) -> None:
        """Learns the secrets in a job's source, its arguments and this process's environment."""
        parsed = list(map(in_source, list(sources)))
        self._identifiers.update(*(identifiers for _, identifiers in parsed))
        self.learn(named for found, _ in parsed for named in found)
        self.learn(named for _, named in in_arguments(arguments))
        self.learn(named for each in arguments for named in in_text(each, templates=False))
        self.learn_settings(os.environ)

    def learn_settings(self, settings: Mapping[str, str]) -> None:
        """Learns the secrets among the settings of Spark, a data source or the environment."""
        for name, value in list(settings.items()):
            self.learn([NamedValue(name, value, is_setting=True), *in_text(value, templates=False)])

    def learn_variables(self, variables: Mapping[str, object]) -> None:
        self.learn(in_variables(variables))

    def learn(self, found: Iterable[NamedValue]) -> None:
        with self._lock:
            new = {named for named in found if named.value.strip("* \n")} - self._seen
            self._seen |= new
            regexes = (named.value for named in new if named.name.endswith(REGEX_SETTING))
            if valid := frozenset(filter(_is_regex, regexes)):
                self.secrets |= Secrets(regexes=valid)
            for named in self._seen if valid else new:
                if self._is_secret(named):
                    self.secrets |= self._secrets_of(named)

    def mask(self, text: str) -> str:
        search = self._compiled
        if not search or search.secrets is not self.secrets:
            search = self._compiled = _Search(self.secrets)
        for start, end in [*search.spans(text), *url_secrets(text)]:
            text = text[:start] + _stars(text[start:end]) + text[end:]
        return text

    def mask_arguments(self, arguments: Sequence[str]) -> list[str]:
        """Masks a command line. The value of a secret option is masked however plain it looks."""
        masked = list(map(self.mask, arguments))
        for index, named in in_arguments(arguments):
            if named.value and self._is_secret(named):
                masked[index] = masked[index][: -len(named.value)] + _stars(named.value)
        return masked

    def mask_fields(self, value: Value) -> Value:
        """Returns a copy of a report or a run's record, with the text in its fields masked."""
        masked: Value = self._masked(value, {})
        return masked

    def is_in(self, data: bytes) -> bool:
        return any(each.encode(errors="replace") in data for each in self.secrets.values)

    def _masked(self, value: Any, done: dict[str | int, Any]) -> Any:
        """`done` has the texts that are masked already, and by their ids the dataclasses."""
        if isinstance(value, str):
            return done.get(value) or done.setdefault(value, self.mask(value))
        if type(value) in (list, tuple):
            return type(value)([self._masked(each, done) for each in value])
        if isinstance(value, dict):
            return {self._masked(k, done): self._masked(v, done) for k, v in value.items()}
        if not hasattr(value, "__dataclass_fields__"):
            return value
        if id(value) in done:
            return done[id(value)]
        changes = {}
        for name in value.__dataclass_fields__.keys() - _OURS:
            old = getattr(value, name)
            new = self.mask_arguments(old) if name in _COMMAND_LINES else self._masked(old, done)
            if new is not old:
                changes[name] = new
        return done.setdefault(id(value), dataclasses.replace(value, **changes))

    def _is_secret(self, named: NamedValue) -> bool:
        return self._is_named_secret(named) or self._holds_secret(named)

    def _is_named_secret(self, named: NamedValue) -> bool:
        return is_secret(named) or any(re.search(r, named.name) for r in self.secrets.regexes)

    def _holds_secret(self, named: NamedValue) -> bool:
        """Whether a redaction regex matches the value of a Spark setting, which Spark hides too."""
        regexes = SPARK_REGEX.pattern, *self.secrets.regexes
        is_of_spark = named.is_setting and "." in named.name and named.name != "spark.app.name"
        return is_of_spark and any(re.search(regex, named.value) for regex in regexes)

    def _secrets_of(self, named: NamedValue) -> Secrets:
        value = named.value.strip()
        is_plain = (
            len(value) < SHORTEST
            or value in self._identifiers
            or (value.replace("_", "").isalpha() and is_certain(value) and len(value) <= _DISTINCT)
            or (value.isdigit() and len(value) < _DISTINCT and not is_certain(named.name))
            or not (self._is_named_secret(named) or is_random(value))
        )
        if is_plain:
            return Secrets(plain=frozenset({value}))
        lines = (line.strip() for line in value.splitlines())  # as of a private key
        return Secrets(frozenset({value, *(line for line in lines if len(line) >= 2 * _DISTINCT)}))


class _Search:
    def __init__(self, secrets: Secrets) -> None:
        self.secrets = secrets
        self._spellings = {each for value in secrets.values for each in _spellings(value)}
        anywhere = map(_pattern, sorted(self._spellings, key=len, reverse=True))
        plain = (rf"""(?<=['"=]){re.escape(each)}(?![\w.=(-])""" for each in secrets.plain)
        self._regex = re.compile("|".join([*anywhere, *plain]) or "(?!)")

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        yield from (found.span() for found in self._regex.finditer(text))
        if _CUT in text:
            for cut in re.finditer(re.escape(_CUT), text):
                yield from self._remains(text, *cut.span())

    def _remains(self, text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Yields the spans of what is left of a secret where long text was cut."""
        for secret in self._spellings:
            first = text.find(secret[:SHORTEST], max(start - len(secret), 0), start)
            if first >= 0 and secret.startswith(text[first:start]):
                yield first, start
            last = text.rfind(secret[-SHORTEST:], end, end + len(secret))
            if last >= 0 and secret.endswith(text[end : last + SHORTEST]):
                yield end, last + SHORTEST


def _spellings(value: str) -> set[str]:
    """Returns the ways in which `repr`, JSON and URLs write the value."""
    encoded = value.encode(errors="replace")
    escaped = repr(value)[1:-1], repr(f'{value}"')[1:-2], json.dumps(value)[1:-1]
    in_urls = quote(encoded, safe=""), quote(encoded), quote_plus(encoded), unquote(value)
    return {each for each in (value, *escaped, *in_urls) if len(each) >= SHORTEST}


def _pattern(secret: str) -> str:
    if secret.isdigit():
        return rf"(?<!\d){secret}(?!\d)"
    if secret.isalpha() and len(secret) < _DISTINCT:
        return rf"(?<![A-Za-z]){secret}(?![A-Za-z])"
    return f"(?i:{re.escape(secret)})"


def _stars(text: str) -> str:
    return re.sub(r"[^\r\n]", "*", text)


def _is_regex(text: str) -> bool:
    try:
        re.compile(text)
    except re.error:
        return False
    return True


# For the jobs that this process runs or opens. Whatever shows or stores text asks it.
masker = Masker()
os.register_at_fork(after_in_child=masker.renew_lock)  # another thread may have held it
