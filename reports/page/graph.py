"""Lays the plan out from top to bottom, folded when it is too large to read."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import inf
from statistics import fmean
from typing import cast

import networkx as nx

from ...analyzer.findings import Flow, Report, StepSummary
from .. import wording
from ..calls import by_call
from ..text import counted
from .charts import compact

BOXES = 30
WIDTH, HEIGHT = 184, 58
GAP, LANE, ROW = 14, 10, 92  # between boxes; for an edge that passes a row; from row to row
LABELLED = 4  # edges into one box, at most, that have room for their counts


@dataclass(frozen=True)
class Box:
    steps: list[StepSummary]  # more than one where the plan is folded
    title: str
    place: str
    records: int | None
    marked: bool
    x: float
    y: float
    lost: int
    extra: int
    nulls: int  # cells

    @property
    def is_flagged(self) -> bool:
        return bool(self.lost or self.extra or self.nulls)


@dataclass(frozen=True)
class Edge:
    path: str  # in SVG
    marked: bool  # the culprit took it
    label: str  # the rows that go along it
    x: float  # where it ends
    y: float


@dataclass(frozen=True)
class Drawing:
    boxes: list[Box]
    edges: list[Edge]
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


def of_report(report: Report) -> Flow:
    """Returns the steps to draw: a replay's, unless they would hide the run's own counts."""
    flow = report.flow
    return (
        flow if flow and (flow.is_whole or not counts(report.steps)) else Flow(report.steps, True)
    )


def counts(steps: Sequence[StepSummary]) -> dict[int, int]:
    return {step.step: step.records for step in steps if step.records is not None}


def flagged(steps: Sequence[StepSummary]) -> list[StepSummary]:
    """Returns the steps at which rows multiply, vanish or turn null."""
    return list(filter(wording.marks, steps))


def draw(steps: Sequence[StepSummary], marked: Collection[int] = ()) -> Drawing | None:
    """The steps come after their parents."""
    if not steps:
        return None
    groups = _folded(list(steps), marked)
    graph = _graph(groups)
    rows = nx.get_edge_attributes(graph, "rows")
    centres, routes = _layout(graph)
    lit = [any(step.step in marked for step in group) for group in groups]
    boxes = [_box(group, lit[at], *centres[at]) for at, group in enumerate(groups)]
    edges = []
    for end in range(len(groups)):
        # Each edge has its own place on the box, in the order in which they arrive.
        arriving = [route for (_, last), route in routes.items() if last == end]
        arriving.sort(key=lambda route: centres[route[-2]])
        for turn, route in enumerate(arriving):
            x, y = boxes[end].x + WIDTH * (turn + 0.5) / len(arriving), boxes[end].y
            path = _curve([*(centres[node] for node in route[:-1]), (x, y)])
            label = _label(rows[route[0], end], len(arriving))
            edges.append(Edge(path, lit[end] and lit[cast(int, route[0])], label, x, y))
    note = ""
    if len(groups) < len(steps):
        note = f"{len(steps):,} steps are folded into {len(groups)} boxes."
        note += " A repeated call shows its last count."
    return Drawing(
        boxes=boxes,
        edges=sorted(edges, key=lambda edge: edge.marked),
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

    def urgency(at: int) -> tuple[bool, bool, bool, int]:
        from_an_end, is_plain = min(at, len(calls) - 1 - at), not flagged(calls[at])
        is_aside = not any(step.step in marked for step in calls[at])
        return from_an_end > 1, is_plain, is_aside, from_an_end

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
    rows = {step.step: step.records for group in groups for step in group}
    graph: nx.DiGraph[Hashable] = nx.DiGraph()
    graph.add_nodes_from(range(len(groups)))
    graph.add_edges_from(
        (box[parent], at, {"rows": rows[parent]})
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


def _label(rows: int | None, edges: int) -> str:
    if rows is None or edges > LABELLED:
        return ""
    return f"{rows:,}" if edges < 3 else compact(rows)


def _curve(points: list[tuple[float, float]]) -> str:
    bend = (ROW - HEIGHT) / 2
    moves = [
        f"{x0:.0f} {y0 + HEIGHT:.0f}C{x0:.0f} {y1 - bend:.0f}"
        f" {x1:.0f} {y0 + HEIGHT:.0f} {x1:.0f} {y1 - bend:.0f}"
        for (x0, y0), (x1, y1) in pairwise(points)
    ]
    return "M" + "L".join(moves) + f"v{bend - 1:.0f}"


def _box(steps: list[StepSummary], marked: bool, centre: float, top: float) -> Box:
    last = steps[-1]
    if len(by_call(steps)) > 1:
        title, place = counted(len(steps), "step"), "folded"
    else:
        title = last.method + (f" \u00d7{len(steps)}" if len(steps) > 1 else "")
        place = f"{last.file.rpartition('/')[2]}:{last.line}"
        place += f" {last.name}" * bool(last.name)
    lost, extra = sum(step.lost for step in steps), sum(step.extra for step in steps)
    nulls = sum(sum(step.nulls.values()) for step in steps)
    return Box(
        steps, title, place, last.records, marked, centre - WIDTH / 2, top, lost, extra, nulls
    )
