"""Checks the outputs that were judged against what their action gave in the run."""

from collections.abc import Mapping, Sequence

from ...analyzer.deliveries import Delivery
from ...analyzer.findings import Report
from ...analyzer.oracles.checks import Finite, Holds, Labelled
from ...analyzer.oracles.columns import columns_read
from ...analyzer.oracles.oracles import Oracles

_WHY = (
    "The job may depend on chance, the clock, the order of rows or something outside it. "
    "Fix its seeds and its order, or save these outputs and debug a job that reads them."
)


def check_agreement(
    report: Report,
    action: str,
    run: Mapping[int, Delivery],
    replay: Mapping[int, Delivery],
    oracles: Oracles,
    is_ordered: bool,
) -> None:
    """Says where they differ. Unless a partition `is_ordered`, its first records may be others."""
    pairs = [(run[at], replay[at]) for at in run.keys() & replay.keys()]
    counts = [(then.count, now.count or 0) for then, now in pairs if then.count is not None]
    if any(then != now for then, now in counts):
        then, now = map(sum, zip(*counts, strict=True))
        report.unchecked.append(
            f"Computed again, {action} gave other outputs than in the run: "
            f"{now:,} where the run had {then:,}. {_WHY}"
        )
        return
    differing = [
        (then, column)
        for then, now in pairs
        if is_ordered or then.names or (now.count or 0) <= then.head
        for column in then.differences(now)
    ]
    if not differing:
        return
    names = ", ".join(then.names[column] for then, column in differing if then.names)
    said = (
        f"Computed again, {action} gave other values{' of ' * bool(names)}{names} than in the run."
    )
    if any(_bears_on(oracles, then, column) for then, column in differing):
        report.unchecked.append(f"{said} {_WHY}")
    else:
        report.notes.append(f"{said} No check depends on that.")


def _bears_on(oracles: Oracles, delivery: Delivery, column: int) -> bool:
    if oracles.checks == (Finite(),) and not oracles.missing:
        return column in delivery.not_finite
    read = checked_columns(oracles, delivery.names)
    return read is None or delivery.names[column] in read


def checked_columns(oracles: Oracles, names: Sequence[str]) -> set[str] | None:
    """Returns the columns that the oracles read, or None if they may read the whole output."""
    predicates = [each.predicate for each in oracles.checks if isinstance(each, Holds | Labelled)]
    if not names or len(predicates) < len(oracles.checks):
        return None
    read = [columns_read(each, names) for each in (*predicates, *oracles.missing)]
    return {name for each in read for name in each or ()} if read and all(read) else None
