"""The small slips that SQL text may hold."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ....rewriter.edits.edit import Kind
from ....rewriter.edits.literals import other_formats, other_units
from .omissions import Clues

BACKWARDS = 0.6  # the size of turning round a difference that is seldom meant as it stands

# Likeliest first. A DataFrame's functions and methods have the same names.
SIBLINGS = (
    *("sum avg max min count", "lag lead", "asc desc", "floor ceil round"),
    *("first last", "lower upper", "least greatest", "rank dense_rank row_number", "ltrim rtrim"),
    *("year month dayofmonth dayofweek", "hour minute second", "date_add date_sub"),
    *("collect_list collect_set", "stddev variance", "explode explode_outer", "log log10"),
    *("isNull isNotNull", "startswith endswith contains", "union unionByName"),
    *("count countDistinct", "rowsBetween rangeBetween"),
)
ORDERED = ("datediff", "date_diff", "months_between", "pow", "power", "concat", "coalesce")
_OPPOSITES = [
    set(each.split())
    for each in ("lag lead", "asc desc", "least greatest", "date_add date_sub", "isNull isNotNull")
]
_OPERATORS: dict[str, tuple[Kind, str]] = {
    "+": ("operator", "- *"),
    "-": ("operator", "+ *"),
    "*": ("operator", "/ +"),
    "/": ("operator", "* -"),
    "<": ("comparison", "<= > >="),
    "<=": ("comparison", "< >= >"),
    ">": ("comparison", ">= < <="),
    ">=": ("comparison", "> <= <"),
    "=": ("comparison", "!= >= <="),
    "==": ("comparison", "!="),
    "!=": ("comparison", "= IS_DISTINCT_FROM"),
    "<>": ("comparison", "= IS_DISTINCT_FROM"),
    "and": ("boolean", "OR"),
    "or": ("boolean", "AND"),
}
_BRACKETED = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_OPERAND = rf"(?:[\w.`]*{_BRACKETED}|[\w.`]+|'[^']*'|\{{[^{{}}]*\}})"
_TOKEN = re.compile(r"--.*|'[^'\n]*'|\{[^}]*\}|\\.|\d+\.?\d*\b|\w+|[<>!=]=?>?|[-+*/]")
_BEFORE, _AFTER = re.compile(rf"{_OPERAND}\s*\Z"), re.compile(rf"\s*{_OPERAND}")
_PREDICATE = re.compile(r"(?i)(is|(not\s+)?(in|between|[ir]?like))\s")
_ARGUMENT = rf"(?:[^,()']|'[^']*'|{_BRACKETED})+"
_PAIR = re.compile(rf"\(\s*({_ARGUMENT}),\s*({_ARGUMENT})\)")
_EARLIER = re.compile(r"(?i)(?<![a-z])(lag|prev(ious)?|start(ed)?|begin|open(ed)?)(?![a-z])")
_KEYWORDS = {"select", "by", "where", "and", "or", "then", "else", "when", "distinct", "on"}


class Slip(NamedTuple):
    kind: Kind
    size: float
    span: tuple[int, int]  # of the text to replace
    text: str
    around: tuple[int, int]  # the expression that has it


def siblings(name: str) -> list[str]:
    name = "avg" if name == "mean" else name
    families = (family for family in map(str.split, SIBLINGS) if name in family)
    return [other for family in families for other in family if other != name]


def sibling_size(name: str, other: str, rank: int) -> float:
    """Few slips are likelier than to take one of two opposites for the other."""
    return 0.9 if {name, other} in _OPPOSITES else 1.4 + 0.4 * rank


def is_earlier(one: str, other: str) -> bool:
    """Whether, by its words, the first expression alone is the start of some change."""
    return bool(_EARLIER.search(one)) and not _EARLIER.search(other)


def near(numeral: str) -> Iterator[tuple[float, str]]:
    """Numbers that it may have been written for, each with the size of that slip."""
    number = float(numeral)
    others = [(1.8, number + 1), (1.8, number - 1), (2.4, number * 10), (2.4, number / 10)]
    others += [(3, number * 100), (3, number / 100), *((1.8, each) for each in other_units(number))]
    for size, value in others:  # a float stays one, or a column would have two types
        yield size, f"{value:.12g}" + ".0" * ("." in numeral and value == int(value))


def inside(code: str) -> tuple[int, int]:
    """The span of a literal without its quotes."""
    quotes = re.match(r"""\w*('{3}|"{3}|['"])""", code)
    assert quotes
    return quotes.end(), len(code) - len(quotes[1])


def predicate_start(text: str, start: int) -> int:
    """Spark places `x IS NULL` and its kin at the keyword, which says little alone."""
    operand = _PREDICATE.match(text, start) and _BEFORE.search(text, 0, start)
    return operand.start() if operand else start


def slips(code: str, clues: Clues) -> Iterator[Slip]:
    """`code` is a literal with its quotes."""
    opening, closing = inside(code)
    for token in _TOKEN.finditer(code, opening, closing):
        word, span = token[0].lower(), token.span()
        before, after = _BEFORE.search(code, opening, span[0]), _AFTER.match(code, span[1])
        is_call = code[span[1] : span[1] + 1] == "("
        if word in _OPERATORS and before and after and before[0].strip().lower() not in _KEYWORDS:
            if after[0].strip().lower() == "from":
                continue
            kind, others = _OPERATORS[word]
            around = (before.start(), after.end()) if kind != "boolean" else span
            for rank, other in enumerate(others.split()):
                text = f" {other.replace('_', ' ')} " if "_" in other else other
                yield Slip(kind, 1 + 0.6 * rank, span, text, around)
            if word in ("-", "/"):
                swapped = f"{after[0].strip()} {word} {before[0].strip()}"
                size = BACKWARDS if word == "-" and is_earlier(before[0], after[0]) else 1.5
                yield Slip("order", size, around, swapped, around)
            if word == "/":
                guarded = f"try_divide({before[0].strip()}, {after[0].strip()})"
                yield Slip("guard", 3, around, guarded, around)
        elif re.fullmatch(r"\d+\.?\d*", word):
            yield from (Slip("constant", size, span, text, span) for size, text in near(word))
        elif word in ("to_date", "to_timestamp", "element_at") and after:
            yield Slip("guard", 3, span, f"try_{word}", (span[0], after.end()))
        elif word in ORDERED and (pair := _PAIR.match(code, span[1])):
            swapped = f"({pair[2].strip()}, {pair[1].strip()})"
            yield Slip("order", 1.2, pair.span(), swapped, (span[0], pair.end()))
        elif word == "cast" and after:
            yield Slip("guard", 3, span, "TRY_CAST", (span[0], after.end()))
        elif word == "join":
            side = re.search(
                r"(?i)\b(inner|left|right|full|cross|semi|anti)(\s+outer)?\s+\Z", code[: span[0]]
            )
            whole = side.start() if side else span[0], span[1]
            for rank, other in enumerate(("LEFT JOIN", "JOIN", "RIGHT JOIN", "FULL JOIN")):
                yield Slip("join", 2 + 0.5 * rank, whole, other, whole)
        elif is_call or word in ("asc", "desc"):
            around = (span[0], after.end()) if is_call and after else span
            for rank, other in enumerate(siblings(word)):
                cased = other.upper() if token[0].isupper() else other
                yield Slip("sibling", sibling_size(word, other, rank), span, cased, around)
        elif word.startswith("'"):
            yield from _of_text(token, clues)
        elif not re.search(r"(?i)\bas\s+\Z", code[: span[0]]):
            yield from _of_column(token, clues)


def _of_column(token: re.Match[str], clues: Clues) -> Iterator[Slip]:
    code, span = token.string, token.span()
    for more, other in clues.alike(token[0]):
        yield Slip("variable", 2.8 + more, span, other, span)
    table = re.search(r"(\w+\.)?\Z", code[: span[0]])
    whole = table.start() if table else span[0], span[1]
    before, after = code[: whole[0]].rstrip()[-1], code[whole[1] :].lstrip()[0]
    is_inner = after in "+-*/"  # a lost term is sought after the last operand
    for each in clues.of_column(token[0], is_inner):
        value = code[slice(*whole)]
        text = each.form.format(value=value, function=each.function, column=each.column, zero=0)
        is_bare = each.function or before + after == "()" or each.kind == "term"
        yield Slip(each.kind, each.size, whole, text if is_bare else f"({text})", whole)


def _of_text(token: re.Match[str], clues: Clues) -> Iterator[Slip]:
    """Another value of the column that was named last."""
    words = re.findall(r"\w+", token.string[: token.start()])
    column = next((each for each in reversed(words) if clues.kinds.get(each) == "string"), "")
    for size, other in (*clues.meant(column, token[0][1:-1]), *other_formats(token[0][1:-1])):
        yield Slip("constant", size, token.span(), f"'{other}'", token.span())
