"""Whether a value is a secret, going by the name that it has."""

import functools
import re
from typing import NamedTuple

# The default of spark.redaction.regex in Spark 4.3, which has every word of earlier versions'.
SPARK_REGEX = re.compile(r"(?i)secret|password|token|access[.]?key|credential")
REGEX_SETTING = "spark.redaction.regex"

_KEY = r"(access|account|api|app|auth|client|encryption|license|master|private|shared|signing)_?key"
_CERTAIN = re.compile(
    rf"secret|passw(or)?d|passphrase|credential|authorization|{_KEY}(?!word)"
    r"|(access|api|auth|bearer|oauth|refresh|sas|session)_?token|_(pw|pwd)$"
)
# Text processing has tokens too, and a job may have a first pass.
_POSSIBLE = re.compile(r"token(?!i[sz])|(^|_)(auth|pass|pw|sas|sig|signature)$|^pwd$")
_ABOUT_ONE = re.compile(
    r"_(col|cols|column|columns|count|counts|dir|env|field|file|format|label|len|length|limit|name"
    r"|path|pattern|prompt|regex|schema|scope|sep|separator|size|type)$"
)
_BOUNDARY = re.compile(r"[^A-Za-z0-9]+|(?<=[a-z0-9])(?=[A-Z])")
_OPAQUE = re.compile(r"[^\s<>\[\]()\\]{6,}")
_FILE = re.compile(r"/.*|.*\.[a-z]{2,7}")
_SWITCHES = {"", "true", "false", "none", "null", "yes", "no", "on", "off"}


class NamedValue(NamedTuple):
    name: str
    value: str
    is_setting: bool = False  # of Spark or of a data source, so that Spark's regex applies


def is_secret(named: NamedValue) -> bool:
    name, value = _snake_case(named.name), named.value
    if value.lower() in _SWITCHES:
        return False
    if named.is_setting and SPARK_REGEX.search(named.name):
        return True
    if _ABOUT_ONE.search(name):
        return False
    if _CERTAIN.search(name):
        return True
    is_long = len(value) >= 8 and name.endswith(("token", "pass", "pw", "pwd", "auth", "sig"))
    return bool(_POSSIBLE.search(name)) and (is_random(value) or (is_long and _is_opaque(value)))


@functools.lru_cache(maxsize=4096)
def may_be_secret(name: str) -> bool:
    """Whether `is_secret` holds for some value."""
    words = _snake_case(name)
    return bool(SPARK_REGEX.search(name) or _CERTAIN.search(words) or _POSSIBLE.search(words))


def is_certain(name: str) -> bool:
    """Whether the name ends as `db_password` does, so that even a number under it is a secret."""
    words = _snake_case(name)
    return any(found.end() == len(words) for found in _CERTAIN.finditer(words))


def names_a_token(name: str) -> bool:
    """Whether the option names a token, as `--token` does and `--token-length` does not."""
    words = _snake_case(name)
    return bool(re.search("token(?!s|i[sz])", words)) and not _ABOUT_ONE.search(words)


def is_random(value: str) -> bool:
    """Whether it mixes letters and digits, as no word of prose does."""
    return _is_opaque(value) and any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def _is_opaque(value: str) -> bool:
    return bool(_OPAQUE.fullmatch(value)) and not _FILE.fullmatch(value)


@functools.lru_cache(maxsize=4096)
def _snake_case(name: str) -> str:
    return _BOUNDARY.sub("_", name).strip("_").lower()
