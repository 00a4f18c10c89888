"""The geometry of the plots, in percent of their size, so that their labels never shrink."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from ...analyzer.findings import Breakdown, Operation, Spread
from ..text import counted

BINS = 50
MARKS = 20
BARS = 12


@dataclass(frozen=True)
class Histogram:
    bars: list[tuple[float, float]]  # left edge, height
    marks: list[tuple[float, str]]  # where each failing value lies
    ticks: list[tuple[float, str]]
    caption: str
    bar_width: float = 100 / BINS


def number(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e10 else f"{value:.4g}"


def compact(count: int) -> str:
    """Returns a count in five characters at most, such as "4.1M"."""
    if count < 10_000:
        return f"{count:,}"
    unit = min((len(str(count)) - 1) // 3, 4)
    scaled = count / 1000**unit
    return f"{scaled:.{int(scaled < 10)}f}{' KMBT'[unit]}"


def with_and_without(breakdown: Breakdown) -> list[tuple[float, float]]:
    """Returns the left edge and width of a bar from 0 to each of its two values, if numbers."""
    try:
        values = [float(breakdown.value), float(breakdown.without)]
    except ValueError:  # null, or redacted
        return []
    low, high = min(0, *values), max(0, *values)
    if not (all(map(math.isfinite, values)) and 0 < high - low < math.inf):
        return []
    return [((min(0, e) - low) / (high - low) * 100, abs(e) / (high - low) * 100) for e in values]


def histogram(spread: Spread) -> Histogram | None:
    others = [value for value in spread.others if math.isfinite(value)]
    failing = [value for value in spread.failing if math.isfinite(value)]
    if not others:
        return None
    low, high = min(others + failing), max(others + failing)
    span = high / 2 - low / 2  # halved, or the widest range of floats would overflow

    def percent(value: float) -> float:
        return (value / 2 - low / 2) / span * 100 if span else 50

    counts = Counter(min(int(percent(value) * BINS / 100), BINS - 1) for value in others)
    tallest = max(counts.values())
    shares = (0, 0.5, 1) if span else (0.5,)
    least, greatest = number(min(others)), number(max(others))
    extent = f"at {least}" if least == greatest else f"from {least} to {greatest}"
    caption = f"Bars: {counted(len(others), 'other')}, {extent}."
    if len(spread.failing) > (drawn := min(len(failing), MARKS)):
        caption += f" {len(spread.failing) - drawn:,} failing not drawn."
    return Histogram(
        bars=[(at * 100 / BINS, max(4, n * 100 / tallest)) for at, n in sorted(counts.items())],
        marks=[(percent(value), number(value)) for value in failing[:MARKS]],
        ticks=[(share * 100, number(low * (1 - share) + high * share)) for share in shares],
        caption=caption,
    )


def narrowing(sizes: list[int]) -> list[tuple[int, int, float]]:
    """Returns the index, size and logarithmic length of some evenly picked reductions."""
    last = len(sizes) - 1
    picked = sorted({round(at * last / (BARS - 1)) for at in range(BARS)}) if sizes else []
    lengths = shares(math.log1p(sizes[at]) for at in picked)
    return [(at, sizes[at], length) for at, length in zip(picked, lengths, strict=True)]


def shares(values: Iterable[float]) -> list[float]:
    """Returns each value in percent of the largest."""
    finite = [value if math.isfinite(value) else 0 for value in values]
    largest = max(finite, default=0)
    return [value * 100 / largest if largest > 0 else 0 for value in finite]


def heat(operation: Operation, first: Operation) -> float:
    """Returns how strongly to shade an operation, in percent, by what it is ranked by.

    Squared, so that the best stand out.
    """
    is_ranked = first.probability is not None
    both = [(e.probability or 0) if is_ranked else e.score for e in (operation, first)]
    return 6 + 26 * (max(shares(both)[0], 0) / 100) ** 2
