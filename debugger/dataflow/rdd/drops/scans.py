"""What the workers are asked about a step's records."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from .....analyzer.mismatches import closest, normal
from .....analyzer.oracles.wanted import Wanted

BATCH = 2048
MOST_LINES = 2000  # of a partition
MOST_PARTNERS = 50  # of a key
MOST_COMPARED = 200_000  # keys of a partition, for the one that is spelt most alike
Found = list[tuple[int, Any]]  # positions and records


def mentions(words: list[str], _: int, records: Iterator[Any]) -> list[int]:
    """Returns the positions of records that hold the words, those with the most first."""
    search, lowered = _pattern(words), [word.lower() for word in words]
    quick = re.compile("|".join(map(re.escape, lowered)))
    by_score: dict[int, list[int]] = defaultdict(list)
    passed, best = 0, len(words) if len(words) < 4 else 1
    while len(by_score[best]) < MOST_LINES and (batch := list(itertools.islice(records, BATCH))):
        lines = batch if set(map(type, batch)) == {str} else list(map(str, batch))
        if quick.search("\n".join(lines).lower()):
            for position, line in enumerate(map(str.lower, lines), passed):
                if quick.search(line) and (score := len(set(search.findall(line)))):
                    by_score[score] += [position] * (len(by_score[score]) < MOST_LINES)
        passed += len(batch)
    return [at for score in sorted(by_score, reverse=True) for at in by_score[score]][:MOST_LINES]


def _pattern(words: list[str]) -> re.Pattern[str]:
    """Matches the words in lower case, but not within longer ones. A number may be zero-padded."""
    choices = ("0*" * word.isdigit() + re.escape(word.lower()) for word in words)
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(choices)})(?![^\W_])")


def matching(wanted: Wanted, _: int, records: Iterator[Any]) -> dict[int, Any]:
    """Returns the wanted outputs among the records, by number."""
    batches = iter(lambda: list(itertools.islice(records, BATCH)), [])
    found = (each for batch in batches for each in wanted.among(batch))
    return {each.number: each.output for each in itertools.islice(found, MOST_LINES)}


def with_keys(keys: set[Any], _: int, pairs: Iterator[Any]) -> Found:
    return list(itertools.islice((p for p in enumerate(pairs) if p[1][0] in keys), 20 * MOST_LINES))


def with_like_keys(keys: list[Any], _: int, pairs: Iterator[Any]) -> tuple[Found, list[Any]]:
    """Returns the pairs whose keys almost equal these, or else the key most like the first."""
    room = dict.fromkeys(map(normal, keys), MOST_PARTNERS)
    forms: dict[Any, Any] = {}
    found = []
    for position, pair in enumerate(pairs):
        if (form := forms.get(pair[0])) is None:
            form = normal(pair[0])
            if len(forms) < MOST_COMPARED:
                forms[pair[0]] = form
        if room.get(form):
            room[form] -= 1
            found.append((position, pair))
    return found, [] if found else closest(keys[0], forms) or list(itertools.islice(forms, 1))
