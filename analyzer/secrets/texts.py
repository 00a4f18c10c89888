"""The named values in URLs, in free text and on a command line."""

import re
from collections.abc import Iterator, Sequence

from .names import NamedValue, is_random, is_secret, may_be_secret, names_a_token

_PASSWORD = r"""(?P<value>[^\s'"@]{1,512}(?:@[^\s'"@/?;]*)*)@"""
_LOGINS = (
    re.compile(rf"""://[^\s'"/:]{{0,256}}:(?!\d+[/,;?]){_PASSWORD}"""),  # but a port is no password
    re.compile(rf"jdbc:oracle:\w+:\w+/{_PASSWORD}"),
    re.compile(r"https?://(?P<value>[\w.~%-]{16,512})@"),
)
_PARAMETER = re.compile(r"""[?&;](?P<name>[\w.-]+)=(?P<value>\{[^}'"]*\}|[^\s'"&;=][^\s'"&;]*)""")
_KEYS_IN_URLS = ("key", "code")
_KEY_LENGTH = 16
_NAME = re.compile(r"[\w.-]+")
_VALUE = re.compile(
    r"""['"]?(?P<sign>\s*[=:]\s*|\s+)"""
    r"""(?:(?P<quote>['"])(?P<quoted>.*?)(?P=quote)|(?P<bare>[^\s'"&;=][^\s'"&;]*))"""
)
_LONGEST = 4096  # characters of a value within other text
_AUTHORIZATION = re.compile(r"\b(?:Bearer|Basic|(?i:identified by))\s+'?([\w.~+/=-]+)")
_PLACEHOLDER = re.compile(r"\{.*|%s.*|%\(.*|\$\{.*|\$[A-Z_]+|<.*>|\*+")
_OPTION = re.compile(r"--?[A-Za-z][\w.-]*")
_SETTING = re.compile(r"(?:--?[\w-]+=(?=[\w.-]+=))?(?:-D)?([\w.-]+)=(.*)", re.DOTALL)


def url_secrets(text: str, templates: bool = True) -> Iterator[tuple[int, int]]:
    """Yields the spans of the passwords, tokens and signatures in the text's URLs.

    With `templates`, the text may be code, in which `{password}` only stands for one.
    """
    logins = (found for pattern in _LOGINS if "@" in text for found in pattern.finditer(text))
    parameters = filter(_is_secret_parameter, _PARAMETER.finditer(text) if "=" in text else ())
    for found in *logins, *parameters:
        if not (templates and _PLACEHOLDER.fullmatch(found["value"])):
            yield found.span("value")


def _is_secret_parameter(found: re.Match[str]) -> bool:
    name, value = found["name"], found["value"]
    if name.lower() in _KEYS_IN_URLS:
        return len(value) >= _KEY_LENGTH and is_random(value)
    return name.lower() == "pwd" or is_secret(NamedValue(name, value, is_setting=True))


def in_text(text: str, templates: bool = True) -> Iterator[NamedValue]:
    """Yields the named values in a connection string, a header, JSON, SQL or a comment."""
    for start, end in url_secrets(text, templates):
        yield NamedValue("password", text[start:end].removeprefix("{").removesuffix("}"))
    yield from (
        NamedValue("token", value) for value in _AUTHORIZATION.findall(text) if is_random(value)
    )
    for word in _NAME.finditer(text):
        name, is_setting = word[0], word[0].count(".") > 1
        if not (is_setting or may_be_secret(name)):
            continue
        if not (found := _VALUE.match(text, word.end(), word.end() + _LONGEST)):
            continue
        value = found["quoted"] or found["bare"] or ""
        is_prose = found["bare"] and found["sign"] != "="
        if is_prose and not (is_random(value) and (found["sign"].strip() or name[0] == "-")):
            continue
        if not (templates and _PLACEHOLDER.fullmatch(value)):
            yield NamedValue(name, value, is_setting)


def in_arguments(arguments: Sequence[str]) -> Iterator[tuple[int, NamedValue]]:
    """Yields the value that each argument ends with, and its index."""
    for index, argument in enumerate(arguments):
        option = arguments[index - 1] if index else ""
        if _OPTION.fullmatch(option) and not argument.startswith("--"):
            yield index, _argument(option, argument)
        if may_be_secret(argument) and argument.startswith("--") and "=" in argument:
            yield index, _argument(*argument.split("=", 1))
        if found := _SETTING.fullmatch(argument):
            name, value = found.groups()
            is_setting = "." in name or option == "--conf" or argument.startswith(("--conf=", "-D"))
            yield index, NamedValue(name, value, True) if is_setting else _argument(name, value)


def _argument(name: str, value: str) -> NamedValue:
    """Names an argument's value. That of `--token` is a secret, however plain it looks."""
    return NamedValue(name, value, is_setting=names_a_token(name))
