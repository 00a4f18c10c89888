"""Numbers that Spark orders as strings, as in a CSV file that was read with no schema."""

import contextlib
import itertools
import re
from collections.abc import Iterator

from ....analyzer.oracles.cells import NUMBER
from ....rewriter.edits.edit import Edit, put
from ....rewriter.sites import Site
from ....runner.dataframe.catalyst.replay import Replay
from ....runner.dataframe.catalyst.session import Java, items
from ....runner.dataframe.catalyst.tagging import Tagged
from ....runner.dataframe.complaints import SparkError
from ...dataflow.dataframe.columns import Columns
from ...dataflow.dataframe.spelling import function
from ...dataflow.dataframe.trees import Tree
from ...dataflow.dataframe.trial import FrameTrial
from ..hazard import Hazard

_LABEL = re.compile(r"(?i)(^|[_\W])(id|key|code|zip|no|number|version|sku)$|[a-z]Id$")
_COMPARISONS = ("LessThan", "LessThanOrEqual", "GreaterThan", "GreaterThanOrEqual")


def strings_for_numbers(columns: Columns, trial: FrameTrial) -> Iterator[Hazard]:
    sources = trial.run.sources(trial.term)
    if "string" not in "".join(each.origin.schema for each in sources.values()):
        return
    with contextlib.suppress(*SparkError):
        replay = trial.batch.build.replay(trial.term)
        for rows, user, operands in _orderings(replay):
            name = next((each.name for each in operands if each.name), "")
            if not name or _LABEL.search(name):
                continue
            found = replay.query(rows, [each.java for each in operands])
            found = found[found.trials == trial.number]
            texts = [[each for each in row if each is not None] for row in found.listed()]
            pair = _misordered(texts if len(operands) > 1 else [[t for row in texts for t in row]])
            is_listing = user.kind == "SortOrder" and not user.java.sql().count(" DESC")
            if not pair or (is_listing and "." not in "".join(pair)):
                continue  # whole numbers that are merely listed in order are likely to be labels
            if site := _site(columns, user, name):
                at = [next(i for i, row in enumerate(texts) if each in row) for each in pair]
                said = f"{pair[0]!r} above {pair[1]!r}"
                yield Hazard(
                    "numbers are ordered as strings",
                    f"the numbers in {name} are strings, which puts {said}",
                    [site],
                    [said],
                    inputs=replay.origins(found[at]),
                    edits=[(each,) for each in _casts(columns, site, name)],
                )


def _orderings(replay: Replay) -> Iterator[tuple[Tagged, Tree, list[Tree]]]:
    """Some rows, an expression that orders strings of theirs, and those strings."""
    spots = replay.tagger.spots
    for index, spot in enumerate(spots):
        rows = spot.rows if spot.merged is None else spots[index - 1].rows
        wanted = (e for e in spot.expressions if e.nodeName() != "AttributeReference")
        for tree in (part for each in wanted for part in Tree(each).within()):
            orders = tree.kind in (("Max", "Min") if spot.merged else ("SortOrder", *_COMPARISONS))
            if orders and all(map(_is_string, items(tree.java.children()))):
                yield rows, tree, tree.operands


def _is_string(expression: Java) -> bool:
    return bool(expression.dataType().typeName() == "string")


def _misordered(groups: list[list[str]]) -> tuple[str, str] | None:
    """Two of a group, if all are numbers and none is padded as a code is."""
    every = (text for group in groups for text in group)
    if any(not NUMBER.fullmatch(text) or re.match(r"0\d", text) for text in every):
        return None
    for ordered in (sorted(set(group), reverse=True) for group in groups):
        for above, below in itertools.pairwise(ordered):
            if float(above) < float(below):
                return above, below
    return None


def _site(columns: Columns, user: Tree, name: str) -> Site | None:
    """The innermost call that may be that expression and that names the column."""
    if site := columns.texts.site(user.fragment):
        return site
    methods = {
        "Max": ("max", "agg", "sql"),
        "Min": ("min", "agg", "sql"),
        "SortOrder": ("desc", "asc", "orderBy", "sort", "sql"),
    }.get(user.kind, ("__lt__", "__le__", "__gt__", "__ge__", "between"))
    for method in methods:
        for id, place in columns.places.items():
            term = columns.terms[id]
            site = place.site() if term.kind == "column" else place.step()
            if term.method == method and (name in site.code or method == "sql"):
                return columns.site(id) if term.kind == "column" else columns.site_of_step(term)
    return None


def _casts(columns: Columns, site: Site, name: str) -> Iterator[Edit]:
    module, escaped = columns.program.module(site.file), re.escape(name)
    assert module
    col, imports = function(module, "col")
    quoted = rf"""["']{escaped}["']"""
    if site in columns.texts.terms:
        forms = {rf"\b{escaped}\b": "CAST({} AS DOUBLE)"}
    else:
        forms = {rf"[\w.]*(col\({quoted}\)|\w\[{quoted}\]|\w\.{escaped}\b)": '{}.cast("double")'}
        forms |= {} if imports else {quoted: col + '({}).cast("double")'}
    for pattern, form in forms.items():
        if found := re.search(pattern, site.code):
            start, end = (module.extent(site)[0] + each for each in found.span())
            yield put("conversion", 1, (start, end), form.format(found[0])).at(module, site, False)
            return
