"""Another string, from the input, the file or a list of delimiters: `"Texas"` for `"Texs"`."""

import difflib
from collections.abc import Sequence

import libcst as cst

from ..literals import COMMONEST, LONGEST_STRING, commonest, other_formats
from ..nodes import called, string_in
from ..rule import Rewrite, Rewrites, RuleContext

ALIKE = 4  # words of the input
_DELIMITERS = (",", "\t", " ", ";", ":", "|", "-", "/", "")


def other_string(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    if (string := string_in(node)) is None:
        return
    words = context.words
    others = [(2.3, word) for word in difflib.get_close_matches(string, words, ALIKE, 0.5)]
    others += [(3.5, word) for word in words[:ALIKE]]
    others += other_formats(string)
    if called(context.parent) in ("strip", "lstrip", "rstrip"):
        others += _other_characters(string, words)
    if len(string) <= LONGEST_STRING:
        cased = (string.lower(), string.upper(), string.capitalize(), string.strip())
        others += [(2.5, other) for other in cased]
        others += [(3, other) for other in commonest(context.module)[1]]
    if len(string) <= 2 and not string.isalnum():
        marks = [each for each in words if len(each) == 1 and not each.isalnum()]
        others += [(2.5, each) for each in dict.fromkeys([*_DELIMITERS, *marks[:COMMONEST]])]
    for size, other in others:
        if other != string:
            yield Rewrite("constant", size, node, cst.SimpleString(context.quoted(other, node)))


def _other_characters(string: str, words: Sequence[str]) -> list[tuple[float, str]]:
    """Returns a set of characters to strip with one more, or with one fewer."""
    has_digits = any(map(str.isdigit, string))
    marks = [w for w in words if len(w) == 1 and not w.isalpha() and w.isdigit() <= has_digits]
    more = [string + mark for mark in marks if mark not in string][:COMMONEST]
    more = ["".join(sorted(each)) if each.isdigit() else each for each in more]
    return [(2.2, each) for each in more] + [(3, string.replace(c, "")) for c in string[:COMMONEST]]
