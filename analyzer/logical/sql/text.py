"""SQL text with its tokens, and the place in it of each node of sqlglot's tree.

sqlglot places only names and literals. So a node's tokens are found by widening the range of those
until it parses to an equal node.
"""

import functools
import itertools
import re
from collections.abc import Collection

from sqlglot import TokenType, exp
from sqlglot.dialects import Spark
from sqlglot.errors import ErrorLevel, SqlglotError

Range = tuple[int, int]  # of tokens; the end is not among them

WIDEST = 10  # tokens of a node before its first name or literal, and after its last
_WIDENINGS = sorted(itertools.product(range(WIDEST), repeat=2), key=sum)
_OPENING = (TokenType.L_PAREN, TokenType.L_BRACKET)
_CLOSING = (TokenType.R_PAREN, TokenType.R_BRACKET)
_FIELD = re.compile(r"\{\{|\}\}|\{[^{}]*\}")
# After one of these, a word such as WINDOW or LIMIT names a column or a function.
_BEFORE_A_NAME = {*"DISTINCT SELECT WHERE HAVING ON AS AND OR NOT WHEN THEN ELSE BY".split()}
_BEFORE_A_NAME |= {"GROUP BY", *". , + - / % = != <> < <= > >=".split()}
_ALSO_NAMES = (TokenType.WINDOW, TokenType.LIMIT, TokenType.OFFSET)
_DIALECT = Spark()


class SqlText:
    def __init__(self, text: str, is_template: bool = False) -> None:
        """In a template, PySpark fills in each `{field}`. Here it is a name of the same length."""
        self.text = text
        self._plain = _FIELD.sub(_as_name, text) if is_template else text
        try:
            self.tokens = _DIALECT.tokenize(self._plain)
        except SqlglotError:
            self.tokens = []
        for index, token in enumerate(self.tokens):  # sqlglot cannot parse `GROUP BY window(...)`
            if token.token_type in _ALSO_NAMES and self.word(index - 1) in _BEFORE_A_NAME:
                token.token_type = TokenType.VAR
        self._starts = {token.start: index for index, token in enumerate(self.tokens)}
        self._partners = self._pair_brackets()
        self.parse = functools.cache(self._parse)
        self.all = 0, len(self.tokens)

    def offsets(self, tokens: Range) -> tuple[int, int]:
        return self.tokens[tokens[0]].start, self.tokens[tokens[1] - 1].end + 1

    def code(self, tokens: Range) -> str:
        return self.text[slice(*self.offsets(tokens))] if tokens[0] < tokens[1] else ""

    def word(self, index: int) -> str:
        """That token in upper case, or nothing if it is quoted."""
        code = self.code((index, index + 1)) if 0 <= index < len(self.tokens) else ""
        return " ".join(code.upper().split()) if code[:1] not in "'\"`" else ""

    def anchors(self, node: exp.Expr) -> list[int]:
        """The tokens of the names and literals in it."""
        starts = (each.meta.get("start") for each in node.walk())
        return sorted(self._starts[each] for each in starts if each in self._starts)

    def find(self, node: exp.Expr, within: Range) -> Range | None:
        """The tokens that spell an expression. sqlglot adds some nodes that none do."""
        if not (anchors := self.anchors(node)):
            return None
        start, end = self._balanced((anchors[0], anchors[-1] + 1))
        for left, right in _WIDENINGS:
            if within[0] <= start - left and end + right <= within[1]:
                wider = self._balanced((start - left, end + right))
                if self.parse(wider) == node:
                    return wider
        return None

    def select_of(self, select: exp.Select) -> int | None:
        """The index of its SELECT."""
        return next((int(each) for each in select.comments or () if each.isdigit()), None)

    def next_word(self, start: int, words: Collection[str]) -> int:
        """The first of those after `start` within its brackets, or else the end of those."""
        index = start + 1
        while index < len(self.tokens) and self.tokens[index].token_type not in _CLOSING:
            before, word = self.word(index - 1), self.word(index)
            is_inner = before in _BEFORE_A_NAME or (before, word) == ("*", "EXCEPT")
            if word in words and not is_inner:
                break
            index = max(self._partners.get(index, index), index) + 1
        return index

    def around(self, index: int) -> Range:
        """The tokens within the innermost brackets that hold that one."""
        pairs = ((a, b) for a, b in self._partners.items() if a < index < b)
        opening, closing = max(pairs, default=(-1, len(self.tokens)))
        return opening + 1, closing

    def _parse(self, tokens: Range) -> exp.Expr | None:
        for index in range(*tokens):  # the parser moves comments into its tree
            token = self.tokens[index]
            # The first keeps a function as it is written, and the second ties SELECT to its tree.
            kept = {TokenType.R_PAREN: [exp.SQLGLOT_ANONYMOUS], TokenType.SELECT: [str(index)]}
            token.comments = kept.get(token.token_type, [])
        parser = _DIALECT.parser(error_level=ErrorLevel.IMMEDIATE)
        try:
            tree: exp.Expr | None = parser.parse(self.tokens[slice(*tokens)], self._plain)[0]
        except (SqlglotError, RecursionError):
            return None
        return tree

    def _balanced(self, tokens: Range) -> Range:
        while True:
            partners = [self._partners.get(index, index) for index in range(*tokens)]
            wider = min(tokens[0], *partners), max(tokens[1] - 1, *partners) + 1
            if wider == tokens:
                return tokens
            tokens = wider

    def _pair_brackets(self) -> dict[int, int]:
        partners, opened = {}, []
        for index, token in enumerate(self.tokens):
            if token.token_type in _OPENING:
                opened.append(index)
            elif token.token_type in _CLOSING and opened:
                partners[index] = opened.pop()
                partners[partners[index]] = index
        return partners


def _as_name(field: re.Match[str]) -> str:
    """`{sales}` becomes `_sales_`."""
    return field[0] if field[0] in ("{{", "}}") else re.sub(r"\W", "_", field[0])
