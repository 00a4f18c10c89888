"""The corpus's jobs, for a diagnosis in the test's own process."""

import corpus
from bigdebug.analyzer.oracles.oracles import Oracles


def oracles(variant):
    """Those that expose the variant's fault."""
    given = {"--test": [], "--missing": [], "--expected": [None]}
    options = corpus.oracle(variant)
    for option, value in zip(options[::2], options[1::2], strict=True):
        given[option].append(value)
    return Oracles.parse(given["--test"], (), given["--expected"][-1], given["--missing"])
