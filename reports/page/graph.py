"""Lays the plan out from top to bottom, folded when it is too large to read."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import inf
from statistics import fmean

import networkx as nx

from ...analyzer.findings import Report, StepSummary
from ..calls import by_call
from ..text import counted

BOXES = 30
WIDTH, HEIGHT = 184, 46
GAP, LANE, ROW = 14, 10, 68  # between boxes; for an edge that passes a row; from row to row


@dataclass(frozen=True)
class Box:
    steps: list[StepSummary]  # more than one where the plan is folded
    title: str
    place: str
    records: int | None
    marked: bool
    x: float
    y: float


@dataclass(frozen=True)
class Drawing:
    boxes: list[Box]
    edges: list[tuple[str, bool]]  # an SVG path, and whether the culprit took it
    width: float
    height: float
    note: str
    box_width: int = WIDTH
    box_height: int = HEIGHT


def culprit_steps(report: Report) -> set[int]:
    """Returns the steps that one finding's culprits went through, back to their sources."""
    paths = (
        {at.step for record in finding.inputs if record.role == "culprit" for at in record.path}
        for finding in report.findings
    )
    marked = next(filter(None, paths), set())
    for step in sorted(report.steps, key=lambda step: -step.step):
        if step.step in marked and len(step.parents) == 1:
            marked.add(step.parents[0])
    return marked


def draw(steps: Sequence[StepSummary], marked: Collection[int] = ()) -> Drawing | None:
    if not steps:
        return None
    groups = _folded(sorted(steps, key=lambda step: step.step), marked)
    graph = _graph(groups)
    centres, routes = _layout(graph)
    lit = [any(step.step in marked for step in group) for group in groups]
    boxes = [_box(group, lit[at], *centres[at]) for at, group in enumerate(groups)]
    edges = [
        (_curve([centres[node] for node in route]), lit[start] and lit[end])
        for (start, end), route in routes.items()
    ]
    note = ""
    if len(groups) < len(steps):
        note = f"{len(steps):,} steps are folded into {len(groups)} boxes."
        note += " A repeated call shows its last count."
    return Drawing(
        boxes=boxes,
        edges=sorted(edges, key=lambda edge: edge[1]),
        width=max(x + _width(node) / 2 for node, (x, _) in centres.items()),
        height=max(y for _, y in centres.values()) + HEIGHT + 2,
        note=note,
    )


def _folded(steps: list[StepSummary], marked: Collection[int]) -> list[list[StepSummary]]:
    """Merges the rounds of a loop and then, if need be, the runs between the steps that matter."""
    if len(steps) <= BOXES:
        return [[step] for step in steps]
    calls = by_call(steps)
    if len(calls) <= BOXES:
        return calls

    def urgency(at: int) -> tuple[bool, bool, int]:
        from_an_end = min(at, len(calls) - 1 - at)
        return from_an_end > 1, not any(step.step in marked for step in calls[at]), from_an_end

    kept = set(sorted(range(len(calls)), key=urgency)[: BOXES // 2])
    groups: list[list[StepSummary]] = []
    for at, call in enumerate(calls):
        if at in kept or at - 1 in kept:
            groups.append([])
        groups[-1] += call
    return groups


def _graph(groups: list[list[StepSummary]]) -> "nx.DiGraph[Hashable]":
    """Returns the graph of the boxes, without the edges that lead back to a loop's start."""
    box = {step.step: at for at, group in enumerate(groups) for step in group}
    graph: nx.DiGraph[Hashable] = nx.DiGraph()
    graph.add_nodes_from(range(len(groups)))
    graph.add_edges_from(
        (box[parent], at)
        for at, group in enumerate(groups)
        for step in group
        for parent in step.parents
        if box.get(parent, at) < at
    )
    return graph


def _layout(
    graph: "nx.DiGraph[Hashable]",
) -> tuple[dict[Hashable, tuple[float, float]], dict[tuple[int, int], list[Hashable]]]:
    """Returns each node's centre and top.

    An edge gets a node, a lane, in every row that it passes.
    """
    rows = list(nx.topological_generations(graph.reverse()))[::-1]
    row_of = {node: at for at, row in enumerate(rows) for node in row}
    routes = {}
    for start, end in list(graph.edges):
        assert isinstance(start, int) and isinstance(end, int)
        lanes = [(start, end, at) for at in range(row_of[start] + 1, row_of[end])]
        routes[start, end] = route = [start, *lanes, end]
        graph.remove_edge(start, end)
        nx.add_path(graph, route)
        for lane in lanes:
            rows[lane[2]].append(lane)

    centres: dict[Hashable, tuple[float, float]] = {}
    for at, row in enumerate(rows):
        # Standing under one's parents keeps edges from crossing.
        row.sort(key=lambda node: fmean([centres[p][0] for p in graph.pred[node]] or [inf]))
        ends = accumulate(map(_width, row))
        across = {node: end - _width(node) / 2 for node, end in zip(row, ends, strict=True)}
        middle = fmean(x for node, x in across.items() if isinstance(node, int))
        centres |= {node: (x - middle, 2 + at * ROW) for node, x in across.items()}
    left = min(x - _width(node) / 2 for node, (x, _) in centres.items())
    return {node: (x - left, y) for node, (x, y) in centres.items()}, routes


def _width(node: Hashable) -> float:
    return WIDTH + GAP if isinstance(node, int) else LANE


def _curve(points: list[tuple[float, float]]) -> str:
    bend = (ROW - HEIGHT) / 2
    moves = [
        f"{x0:.0f} {y0 + HEIGHT:.0f}C{x0:.0f} {y1 - bend / 2:.0f}"
        f" {x1:.0f} {y0 + HEIGHT:.0f} {x1:.0f} {y1 - 5:.0f}"
        for (x0, y0), (x1, y1) in pairwise(points)
    ]
    return "M" + "L".join(moves) + "v4"


def _box(steps: list[StepSummary], marked: bool, centre: float, top: float) -> Box:
    last = steps[-1]
    if len(by_call(steps)) > 1:
        title, place, records = counted(len(steps), "step"), "folded", None
    else:
        title = last.method + (f" \u00d7{len(steps)}" if len(steps) > 1 else "")
        place = f"{last.file.rpartition('/')[2]}:{last.line}"
        place, records = (f"{place} {last.name}" if last.name else place), last.records
    return Box(steps, title, place, records, marked, centre - WIDTH / 2, top)
