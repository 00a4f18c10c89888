"""Users' text, made safe to show."""

from ..analyzer.display import WIDTH, cut, printable

_MARGIN = 2000  # characters past a cut, so that a secret across it is still seen whole


def visible(text: str) -> str:
    """Makes the text printable on one line."""
    return printable(text, kept="\t")


def brief(text: str, width: int = WIDTH) -> str:
    return cut(visible(text[: width + _MARGIN]), width)


def encodable(text: str) -> str:
    """Spells out lone surrogates, which UTF-8 cannot hold."""
    return text.encode("utf-8", "backslashreplace").decode()


def lines_of(source: str) -> list[str]:
    """Lines as Python counts them. `str.splitlines` would also break at a form feed."""
    text = source.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return text.removesuffix("\n").split("\n")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
