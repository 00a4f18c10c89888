"""The change from an earlier version of some files to today's, in parts that can be taken back."""

import ast
import difflib
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import networkx as nx

from ..analyzer.expressions import module_of
from .scopes import bound_name
from .source import BOM, split_lines

ALIKE = 0.8  # the share of two lines that agrees, if one is an edit of the other
MOST_PAIRS = 400  # of lines that are compared in one hunk

_WORD = re.compile(r"[^\W\d]\w*")
_TOKEN = re.compile(r"\w+|\S")

Texts = Mapping[str, str]  # by path


class Hunk(NamedTuple):
    file: str
    start: int  # of today's lines, from 0
    new: tuple[str, ...]  # without their line ends
    old: tuple[str, ...]

    @property
    def lines(self) -> range:
        """From 1. Where lines were only taken out, the one that stands in their place."""
        return range(self.start + 1, self.start + 1 + max(len(self.new), 1))


def hunks(today: Texts, earlier: Texts) -> list[Hunk]:
    found: list[Hunk] = []
    for file in sorted(today.keys() & earlier.keys()):
        new, old = lines_of(today[file]), lines_of(earlier[file])
        for kind, a, b, c, d in difflib.SequenceMatcher(None, new, old, False).get_opcodes():
            found += _split(Hunk(file, a, new[a:b], old[c:d])) if kind != "equal" else ()
    return found


def _split(hunk: Hunk) -> list[Hunk]:
    """Pairs lines off if there are as many old as new, or else each with its earlier form."""
    file, start, new, old = hunk
    if len(new) == len(old):
        return [Hunk(file, start + n, (new[n],), (old[n],)) for n in range(len(new))]
    pairs = itertools.product(range(len(new)), range(len(old)))
    likeness = {
        (n, o): difflib.SequenceMatcher(None, new[n].strip(), old[o].strip()).ratio()
        for n, o in (pairs if len(new) * len(old) <= MOST_PAIRS else ())
    }
    if max(likeness.values(), default=0) < ALIKE:
        return [hunk]
    n, o = max(likeness, key=likeness.__getitem__)
    before = Hunk(file, start, new[:n], old[:o])
    after = Hunk(file, start + n + 1, new[n + 1 :], old[o + 1 :])
    return [*_split(before), Hunk(file, start + n, (new[n],), (old[o],)), *_split(after)]


def reverted(today: Texts, chosen: Iterable[Hunk]) -> dict[str, str]:
    """Returns the files that change when those hunks are taken back, with their own line ends."""
    texts: dict[str, str] = {}
    for hunk in sorted(chosen, reverse=True):
        text = texts.get(hunk.file, today[hunk.file])
        lines, newline = split_lines(text.removeprefix(BOM)), "\r\n" if "\r\n" in text else "\n"
        before = "".join(lines[: hunk.start])
        before += newline * (bool(before) and before[-1] not in "\r\n")
        old = "".join(each + newline for each in hunk.old)
        after = "".join(lines[hunk.start + len(hunk.new) :])
        texts[hunk.file] = BOM * text.startswith(BOM) + before + old + after
    return texts


def with_todays_names(today: Texts, earlier: Texts) -> dict[str, str]:
    """Returns the earlier files, with each function and variable called what it is called now."""
    gone, fresh = _words(earlier) - _words(today), _words(today) - _words(earlier)
    renamed: dict[str, set[str]] = defaultdict(set)
    gone &= {name for text in earlier.values() for name in _defined(text)}
    for hunk in hunks(today, earlier):
        old, new = (_TOKEN.findall("\n".join(each)) for each in (hunk.old, hunk.new))
        for kind, a, b, c, d in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
            if kind == "replace" and b - a == d - c == 1 and old[a] in gone and new[c] in fresh:
                renamed[old[a]].add(new[c])
    names = {name: others.pop() for name, others in renamed.items() if len(others) == 1}
    return {
        file: _WORD.sub(lambda word: names.get(word[0], word[0]), text)
        for file, text in earlier.items()
    }


def grouped(today: Texts, earlier: Texts, parts: Iterable[Hunk]) -> list[list[Hunk]]:
    """Puts hunks together that share a name which only one version has: each needs the others."""
    one_sided = _words(today) ^ _words(earlier)
    graph: nx.Graph[Hunk | str] = nx.Graph()
    for hunk in parts:
        graph.add_node(hunk)
        words = set(_WORD.findall("\n".join(hunk.new + hunk.old)))
        graph.add_edges_from((hunk, each) for each in words & one_sided)
    components = nx.connected_components(graph)
    return sorted(sorted(e for e in each if isinstance(e, Hunk)) for each in components)


def lines_of(text: str) -> tuple[str, ...]:
    return tuple(each.rstrip("\r\n") for each in split_lines(text.removeprefix(BOM)))


def _words(texts: Texts) -> set[str]:
    return {word for text in texts.values() for word in _WORD.findall(text)}


def _defined(text: str) -> Iterator[str]:
    for node in ast.walk(tree) if (tree := module_of(text)) else ():
        if not isinstance(node, ast.alias) and (name := bound_name(node)):
            yield name
