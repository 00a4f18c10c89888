"""How an edit relates to the cause that the diagnosis of a finding ranks first."""

from collections.abc import Collection

from ...analyzer.findings import Event, Finding, Operation
from ...analyzer.verdict import Evidence
from ...rewriter.edits.edit import Edit, Kind
from ...rewriter.program import Program

OWN_PATH = 0.3  # by which its spectrum outscores that of code which every record runs

# The kinds of edit that undo each kind of event.
REMEDIES: dict[str, Collection[Kind]] = {
    "null-born": ("side", "default", "concat", "overwrite"),
    "null-propagated": ("default",),
    "null-condition": ("null-safe",),
    "null-key": ("null-safe",),
    "nan-born": ("guard",),
    "cast-lost": ("drop", "conversion"),
    "cast-failed": ("conversion",),
    "near-miss": ("constant", "conversion"),
    "join-unmatched": ("join", "side", "default", "conversion"),
    "join-multiplied": ("side", "key", "distinct"),
    "explode-lost": ("outer",),
    "reader-split": ("reader",),
    "reader-nulled": ("reader",),
    "union-misaligned": ("sibling",),
    "union-repeated": ("distinct",),
    "partial-frame": ("frame",),
    "order-tied": ("tie-break", "ties"),
    "arbitrary-choice": ("moved",),
    "estimate": ("sibling",),
    "counted-false": ("count",),
    "counted-unmatched": ("count",),
    "confused-field": ("constant",),
    "far-date": ("conversion",),
    "key-split": ("conversion",),
}
# Events by which there are rows that should not be there.
_SURPLUS = ("join-multiplied", "union-repeated", "reader-split")
_OF_BAD_VALUES = ("nan-born", "cast-lost", "cast-failed")
_BY_EVIDENCE: dict[Evidence, Collection[Kind]] = {
    Evidence.DUPLICATE_KEY: ("distinct",),
    Evidence.FIRST_LINE: ("reader", "filter"),
    Evidence.UNREADABLE_INPUT: ("reader",),
}
_LOCATING = ("value_anomaly", "rare_anomaly", "hazard", "dropped")  # features of the ranking
OF_A_DROP = ("join", "null-safe", "outer")
_OF_A_CRASH = ("guard", "none-guard", "conversion")


class Cause:
    def __init__(self, finding: Finding, evidence: Evidence, program: Program) -> None:
        self._finding, self._evidence, self._program = finding, evidence, program
        self._operations = _leading(finding)
        # The first event is the most telling, and others count where the ranking bears them out.
        self.events = [
            event
            for rank, event in enumerate(finding.events)
            if 2 * event.failing >= event.of_failing
            if not rank or any(self._meets(self._span(event), each) for each in self._operations)
        ]

    def is_at(self, edit: Edit) -> bool:
        """Returns whether the edit is of that cause, or of one that the evidence ties with it."""
        return any(self._touches(edit, each) for each in self._operations)

    def is_at_first(self, edit: Edit) -> bool:
        return any(self._touches(edit, each) for each in self._operations[:1])

    def is_fed_by(self, edit: Edit) -> bool:
        """Returns whether it is of an operation that the wrong value is computed from."""
        feeding = (each for each in self._finding.operations if "feeds" in each.features)
        return any(self._touches(edit, each) for each in feeding)

    def is_on_path(self, edit: Edit) -> bool:
        """Returns whether it is of code that few passing records run."""
        rare = (e for e in self._finding.operations if e.features.get("spectrum", 0) >= OWN_PATH)
        return any(self._touches(edit, each) for each in rare)

    def allows(self, edit: Edit) -> bool:
        """Returns whether the fault may be there. With no anomaly or drop to go by, it may."""
        features = self._operations[0].features if self._operations else {}
        return features.keys().isdisjoint(_LOCATING) or self.is_at(edit)

    @property
    def is_in_code(self) -> bool:
        """Whether the code mishandles some rows, so that to leave them out would hide that."""
        return any(e.kind in REMEDIES and e.kind not in _OF_BAD_VALUES for e in self.events)

    def is_met_by(self, kind: Kind) -> bool:
        """Returns whether it is a crash, and that kind of edit is a usual answer to one."""
        return self._finding.kind == "crash" and kind in _OF_A_CRASH

    def is_undone_by(self, edit: Edit) -> bool:
        if any(key in self._evidence and edit.kind in _BY_EVIDENCE[key] for key in _BY_EVIDENCE):
            return True
        if self._finding.kind == "missing-output" and edit.kind in OF_A_DROP and self.is_at(edit):
            return True
        return any(self._undoes(edit, each) for each in self.events)

    def calls_for(self, kind: Kind) -> bool:
        """Returns whether that kind of edit undoes some event, wherever the edit may be."""
        by_events = (REMEDIES.get(each.kind, ()) for each in self._finding.events)
        by_evidence = (kinds for key, kinds in _BY_EVIDENCE.items() if key in self._evidence)
        by_drop = OF_A_DROP if self._finding.kind == "missing-output" else ()
        return self.is_met_by(kind) or any(
            kind in kinds for kinds in (*by_events, *by_evidence, by_drop)
        )

    def has_surplus_for(self, edit: Edit) -> bool:
        """Returns whether the evidence says that the rows which the edit removes are too many."""
        is_surplus = any(e.kind in _SURPLUS and self._undoes(edit, e) for e in self.events)
        is_let_in = any(e.kind == "disjunct" and self._touches(edit, e) for e in self.events)
        return (
            is_surplus
            or (is_let_in and edit.kind == "boolean")
            or (edit.kind in ("distinct", "filter", "reader") and self.is_undone_by(edit))
        )

    def _undoes(self, edit: Edit, event: Event) -> bool:
        """What a join or a grouping does is also corrected where its columns are made or read."""
        is_remote = event.kind.startswith("join-") or event.kind == "null-key"
        is_remote &= edit.kind not in ("join", "conversion")
        is_remote |= event.kind == "key-split"
        is_remote &= not (event.kind in _SURPLUS and edit.kind == "side")  # the rows would stay
        return edit.kind in REMEDIES.get(event.kind, ()) and (
            is_remote or self._touches(edit, event)
        )

    def _touches(self, edit: Edit, place: Operation | Event) -> bool:
        site = self._program.narrowed(edit)
        return self._meets(self._span(self._program.operation(site, 0)), place)

    def _meets(self, span: tuple[str, int, int], place: Operation | Event) -> bool:
        (file, start, end), (other, first, last) = span, self._span(place)
        return file == other and start < last and first < end

    def _span(self, place: Operation | Event) -> tuple[str, int, int]:
        module = self._program.module(place.file)
        start = module.starts[place.line - 1] + place.column if module else 0
        return place.file, start, start + len(place.code)


def likelihood(operation: Operation) -> float:
    return operation.score if operation.probability is None else operation.probability


def _leading(finding: Finding) -> list[Operation]:
    """Returns the first operation, and those that the evidence puts near it."""
    operations = list(finding.operations)
    if not operations or finding.kind == "crash":  # a crash is often far from its fault
        return operations
    first = operations[0]
    return [
        each
        for each in operations
        if 2 * likelihood(each) >= likelihood(first)
        or (each.file, each.line) == (first.file, first.line)
    ]
