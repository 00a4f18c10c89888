"""Stands for an engine in a run that has only DataFrames, which Spark computes by itself."""

from typing import Any, cast

from ...analyzer.errors import Refusal
from ..engine import Engine


class _FramesOnly:
    name = "spark"

    def close(self) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        raise Refusal("This run has only DataFrames, and no engine for RDDs.")


FRAMES_ONLY = cast(Engine, _FramesOnly())
