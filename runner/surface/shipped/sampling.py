"""How many copies of each record a sample holds. Seeds give the draws that they give on Spark."""

import math
import random
import sys
from collections.abc import Callable, Mapping
from typing import Any

Copies = Callable[[Any], int]
WARM_UP = 10  # draws
LARGE_MEAN = 20.0  # from here on, a product of uniform draws would lose its precision


def seed_or_any(seed: int | None) -> int:
    return random.randint(0, sys.maxsize) if seed is None else seed


def by_fraction(replace: bool, fraction: float, seed: int, partition: int) -> Copies:
    generator = _generator(seed, partition)
    if replace:
        return lambda _: _poisson(generator, fraction)
    return lambda _: generator.random() < fraction


def by_key(replace: bool, fractions: Mapping[Any, float], seed: int, partition: int) -> Copies:
    generator = _generator(seed, partition)

    def copies(pair: Any) -> int:
        key, _ = pair
        return (
            _poisson(generator, fractions[key]) if replace else generator.random() < fractions[key]
        )

    return copies


def between(low: float, high: float, seed: int, partition: int) -> Copies:
    generator = _generator(seed, partition)
    return lambda _: low <= generator.random() < high


def _generator(seed: int, partition: int) -> random.Random:
    generator = random.Random(seed ^ partition)
    for _ in range(WARM_UP):
        generator.randint(0, 1)
    return generator


def _poisson(generator: random.Random, mean: float) -> int:
    events = 0
    if mean < LARGE_MEAN:
        product, floor = 1.0, math.exp(-mean)
        while (product := product * generator.random()) > floor:
            events += 1
    else:
        elapsed = 0.0
        while (elapsed := elapsed + generator.expovariate(mean)) < 1.0:
            events += 1
    return events
