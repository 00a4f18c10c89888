"""What a SQL statement would do, read from its tokens. A statement that is not known is blocked.

Tokens serve better than a parse here, as no parser but Spark's knows all of Spark's DDL.
"""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import sqlglot
from sqlglot import TokenType
from sqlglot.errors import TokenError

FILE_FORMATS = frozenset(
    "parquet orc csv json text xml avro libsvm binaryfile image delta hive noop".split()
)
STATEMENTS_IN_OPTIONS = ("sessioninitstatement", "preparequery", "preactions", "postactions")
REFLECTION = ("java_method", "reflect", "try_reflect")
# The classes whose static methods SQL may call by reflection.
PURE_CLASSES = re.compile(
    r"java\.(util\.UUID|net\.URL(En|De)coder|lang\.(Math|String|Integer|Long))\b"
    r"|org\.apache\.spark\.rdd\.InputFileBlockHolder\b"  # a replay's `input_file_name`
)

_NAME = r"(?P<name>\S+(?: \. \S+)*)"
_IF = r"(?:IF (?:NOT )?EXISTS )?"
# Queries, inserts, and statements that last only for the session.
_WITHOUT_DEFINITION = re.compile(
    r"(?:(?:\( )*(?:SELECT|FROM|VALUES|TABLE)|INSERT|SET|RESET|USE|SHOW|DESC|DESCRIBE|EXPLAIN"
    r"|DECLARE|(?:UN)?CACHE|CLEAR CACHE|LIST|REFRESH|ADD (?:JAR|FILE|ARCHIVE)S?"
    r"|(?:CREATE (?:OR REPLACE )?(?:GLOBAL )?|DROP )TEMP(?:ORARY)?)\b"
)
_PARAMETER = re.compile(r"[{}:?']|(?i:^identifier$)")
_DEFINITION = re.compile(
    r"(?P<verb>CREATE|REPLACE|DROP|ALTER|TRUNCATE|(?:MSCK )?REPAIR|ANALYZE|REFRESH|COMMENT ON) "
    r"(?:OR REPLACE )?(?:EXTERNAL )?(?P<kind>TABLE|VIEW|FUNCTION|DATABASE|SCHEMA|NAMESPACE) "
    rf"(?P<conditional>{_IF}){_NAME}"
)
_INSERT = re.compile(
    r"\bINSERT (?:WITH SCHEMA EVOLUTION )?(?:INTO|OVERWRITE) "
    rf"(?:(?P<directory>(?:LOCAL )?DIRECTORY) |(?:TABLE )?{_NAME})"
)
_DEFINED = re.compile(rf"\b(?:VIEW|TABLE|FUNCTION) {_IF}(?P<name>\S+)")
_PROPERTIES = ("OPTIONS", "TBLPROPERTIES", "SERDEPROPERTIES")
_FILE_TABLE = re.compile(rf"\b(?:{'|'.join(FILE_FORMATS).upper()}) \. (?P<text>`)")
_PROVIDER = re.compile(rf"\bUSING {_NAME}")
_PROGRAM = re.compile(r"\bUSING '")  # as in TRANSFORM, MAP and REDUCE
_REFLECTION = re.compile(rf"\b(?:{'|'.join(REFLECTION).upper()}) \( (?P<text>\S+)")
_STRINGS = (TokenType.STRING, TokenType.RAW_STRING, TokenType.NATIONAL_STRING)

Use = Literal["read", "overwrite", "table"]


class Word(NamedTuple):
    shape: str  # in capitals; a string is ' and a quoted name is `
    text: str
    start: int
    end: int


class Path(NamedTuple):
    text: str
    start: int
    end: int
    use: Use
    is_local: bool = False


class CatalogChange(NamedTuple):
    verb: str
    kind: str  # TABLE, VIEW, FUNCTION or DATABASE
    name: tuple[str, ...]
    is_conditional: bool = False  # IF EXISTS or IF NOT EXISTS


@dataclass
class StatementEffects:
    unknown: str = ""  # an effect that cannot be redirected; completes "it ..."
    changes: list[CatalogChange] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)
    names: set[str] = field(default_factory=set)  # all its words, in lower case

    @property
    def is_harmless(self) -> bool:
        return not (self.unknown or self.changes or any(p.use != "read" for p in self.paths))


class _Words:
    """The tokens, and their shapes as one line for regular expressions to match."""

    def __init__(self, words: list[Word]) -> None:
        self.words = words
        self.line = " ".join(word.shape for word in words)

    def within(self, match: re.Match[str], group: str) -> list[Word]:
        first = self.line.count(" ", 0, match.start(group))
        return self.words[first : first + match[group].count(" ") + 1]

    def name(self, match: re.Match[str]) -> tuple[str, ...]:
        return tuple(word.text for word in self.within(match, "name")[::2])


def analyse(text: str) -> StatementEffects:
    try:
        words = _Words(list(words_of(text)))
    except TokenError:
        return StatementEffects("runs SQL that could not be read")
    body = _after_with(words)
    definition = _DEFINITION.match(body.line)
    inserts = [] if body.line.startswith("EXPLAIN") else list(_INSERT.finditer(words.line))
    changes = [_defined(body, definition)] if definition else []
    changes += [
        CatalogChange("INSERT", "TABLE", words.name(each)) for each in inserts if each["name"]
    ]
    to_directory = any(each["directory"] for each in inserts)
    is_writing = bool(definition) or to_directory
    use: Use = "overwrite" if to_directory else "table" if definition else "read"
    has_options = is_writing or body.line.startswith("CREATE")
    located = list(_locations(body, use)) if has_options else []
    is_known = definition or _WITHOUT_DEFINITION.match(body.line)
    if words.words and (not is_known or " ; " in words.line):
        unknown = f"runs a {(body.words or words.words)[0].shape} statement"
    elif any(_PARAMETER.search(part) for change in changes for part in change.name):
        unknown = "changes a table that a parameter names"
    elif is_writing and (not all(located) or (to_directory and not located)):
        unknown = "writes to a folder that is not given as one string"
    elif is_writing and (provider := _provider(body)) not in FILE_FORMATS:
        unknown = f"writes to {provider}"
    else:
        unknown = _in_expressions(words)
    paths = [*_tables_of_files(words), *filter(None, located)]
    return StatementEffects(unknown, changes, paths, {word.text.lower() for word in words.words})


def _defined(body: _Words, definition: re.Match[str]) -> CatalogChange:
    kind = "DATABASE" if definition["kind"] in ("SCHEMA", "NAMESPACE") else definition["kind"]
    return CatalogChange(
        definition["verb"], kind, body.name(definition), bool(definition["conditional"])
    )


def written_query(text: str) -> str | None:
    """Returns the query whose rows an INSERT or a CREATE TABLE writes, with the rest blank."""
    try:
        body = _after_with(_Words(list(words_of(text))))
    except TokenError:
        return None
    definition = _DEFINITION.match(body.line)
    is_insert = body.line.startswith(("INSERT", "FROM")) and _INSERT.search(body.line)
    if not is_insert and not (definition and definition["kind"] == "TABLE"):
        return None
    words, depth = body.words, 0
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        first = after.shape if word.shape == "(" else word.shape
        is_start = first in ("SELECT", "WITH", "FROM", "TABLE") and after.shape != "SCHEMA"
        is_placed = before.shape not in ("INTO", "OVERWRITE") if is_insert else before.shape == "AS"
        if is_start and is_placed and not depth:
            start = words[0].start
            return text[:start] + re.sub(r"\S", " ", text[start : word.start]) + text[word.start :]
        depth += (word.shape == "(") - (word.shape == ")")
    return None


def inserts_by_position(text: str) -> bool:
    """Whether a statement that has a `written_query` ignores the names of that query's columns."""
    line = _Words(list(words_of(text))).line
    inserted = _INSERT.search(line)
    return bool(inserted and inserted["name"]) and " BY NAME " not in line


def defined_name(text: str) -> str:
    """Returns the name of the temporary view or function that is made, or "" if it is computed."""
    try:
        words = _Words(list(words_of(text)))
    except TokenError:
        return ""
    defined = _DEFINED.search(words.line)
    return words.name(defined)[0] if defined and defined["name"] != "IDENTIFIER" else ""


def defining_query(text: str) -> tuple[list[str], str]:
    """Returns the names that a temporary view gives its columns, if any, and its query."""
    words, depth, names = list(words_of(text)), 0, list[str]()
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        first = after.shape if word.shape == "(" else word.shape
        if not depth and (before.shape == "AS" or first in ("SELECT", "WITH")):
            return names, text[word.start :]
        depth += (word.shape == "(") - (word.shape == ")")
        names += [word.text] * (depth == 1 and before.shape in "(," and word.shape != "'")
    raise ValueError("The view has no query.")


def dropped_name(text: str) -> str:
    """Returns the name of one part that the statement drops, which may be a temporary view's."""
    names = (each.name for each in analyse(text).changes if each.verb == "DROP")
    return next((each[0] for each in names if len(each) == 1), "")


def shape_of(text: str) -> str:
    """Returns its words in capitals, with a mark for each string and quoted name, or else ""."""
    try:
        return _Words(list(words_of(text))).line
    except TokenError:
        return ""


def without_fields(template: str) -> str:
    """Returns a template with a name for each `{field}`, or "" if PySpark will reject it."""
    try:
        parts = list(string.Formatter().parse(template))
    except ValueError:
        return ""
    return "".join(words + "field" * (name is not None) for words, name, _, _ in parts)


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def in_expression(text: str) -> str:
    """Returns the effect of a fragment of SQL that cannot be redirected, if it has one."""
    try:
        return _in_expressions(_Words(list(words_of(text))))
    except TokenError:
        return ""  # it is no SQL, or Spark will reject it


def _in_expressions(words: _Words) -> str:
    if _PROGRAM.search(words.line):
        return "starts a program"
    for call in _REFLECTION.finditer(words.line):
        if not PURE_CLASSES.match(target := words.within(call, "text")[0].text):
            return f"calls {target} in the JVM"
    return ""


def words_of(text: str) -> Iterator[Word]:
    # Behind a comma, SHOW and its like do not make sqlglot take all that follows for one string.
    tokens = sqlglot.tokenize(f",{text}", read="spark")[1:]
    while tokens and tokens[-1].token_type is TokenType.SEMICOLON:
        tokens.pop()
    for token in tokens:
        span = token.start - 1, token.end
        if token.token_type in _STRINGS:
            yield Word("'", token.text, *span)
        elif token.token_type is TokenType.IDENTIFIER:
            yield Word("`", token.text, *span)
        elif token.token_type is not TokenType.HINT:
            yield from (Word(part.upper(), part, *span) for part in token.text.split())


def _after_with(words: _Words) -> _Words:
    """Returns the statement that the common table expressions are for."""
    first = next((word.shape for word in words.words if word.shape != "("), "")
    if first != "WITH":
        return words
    if words.words[0].shape == "(":
        return _Words([Word("SELECT", "", 0, 0)])
    depth, is_defined = 0, False
    for index, word in enumerate(words.words):
        if not depth and is_defined and word.shape != ",":
            if words.words[index - 1].shape == ")":
                return _after_with(_Words(words.words[index:]))
        elif not depth:
            is_defined = is_defined and word.shape != ","
        is_defined |= not depth and word.shape == "AS"
        depth += (word.shape == "(") - (word.shape == ")")
    return _Words([])


def _head(body: _Words) -> str:
    """Returns a statement's clauses before its query, where a column may be called anything."""
    return re.split(r" (?:SELECT|VALUES|WITH (?!SERDEPROPERTIES|DBPROPERTIES))", body.line)[0]


def _provider(body: _Words) -> str:
    head = _head(body)
    if " STORED BY " in head:
        return "a storage handler"
    using = _PROVIDER.search(head)
    return ".".join(body.name(using)).lower() if using else "hive"


def _tables_of_files(words: _Words) -> Iterator[Path]:
    for match in _FILE_TABLE.finditer(words.line):
        (word,) = words.within(match, "text")
        yield Path(word.text, word.start, word.end, "read")


def _locations(body: _Words, use: Use) -> Iterator[Path | None]:
    """Yields the values of LOCATION, DIRECTORY and the option `path`.

    None for one that is no string.
    """
    words, end = body.words, Word("", "", 0, 0)
    head, clauses = _head(body).count(" ") + 1, [""]  # the word before each open bracket
    for index, word in enumerate(words[1:], 1):
        before = words[index - 1].shape
        after, second, third = [*words[index + 1 : index + 4], end, end, end][:3]
        if word.shape in "()":
            clauses = [*clauses, before] if word.shape == "(" else clauses[:-1] or clauses
        if word.shape == "DIRECTORY" and before in ("OVERWRITE", "LOCAL"):
            is_key = after.shape != "USING"
        elif len(clauses) == 1:
            is_name = before in ("COLUMN", "TO", ".", "TABLE", "EXISTS") or index >= head
            is_key = word.shape == "LOCATION" and not is_name
        else:
            is_key = word.text.lower() == "path" and clauses[-1] in _PROPERTIES and before in "(,"
        if is_key:
            value, following = (second, third) if after.shape == "=" else (after, second)
            is_plain = value.shape == "'" and following.shape not in ("'", "||")
            yield Path(*value[1:], use, before == "LOCAL") if is_plain else None
