"""What every part of the RDD class builds on, with caching and the RDD's name."""

import os
from types import GenericAlias
from typing import TYPE_CHECKING, Any, NoReturn, Self

from ....analyzer.steps import Fetch, Operator, Route, Step
from ..calls import traced
from ..shipped.errors import Py4JJavaError, PySparkRuntimeError
from ..shipped.levels import StorageLevel
from .recipe import Function, Keeps, Partitioner, Recipe

if TYPE_CHECKING:
    from ..job import ServedJob


@traced
class Core:
    __class_getitem__: Any = classmethod(GenericAlias)

    def __init__(self, recipe: Recipe, ctx: Any) -> None:
        self.ctx = ctx
        self.is_cached = False
        self.is_checkpointed = False
        self._recipe = recipe
        self._serial = next(recipe.job.rdd_ids)
        self._title: str | None = None
        self._level = StorageLevel.NONE
        self._checkpoint: str | None = None
        self._local_checkpoint = False

    def __reduce_ex__(self, _: object) -> NoReturn:
        raise PySparkRuntimeError(
            "[RDD_TRANSFORM_ONLY_VALID_ON_DRIVER] An RDD can be used only on the driver, and not "
            "in a function that runs on workers or in a broadcast value. Join the RDDs instead."
        )

    def __repr__(self) -> str:
        return self._describe(self._recipe.step())

    @property
    def context(self) -> Any:
        return self.ctx

    @property
    def partitioner(self) -> Partitioner | None:
        return self._recipe.partitioner

    def id(self) -> int:
        self._recipe.step()
        return self._serial

    def name(self) -> str | None:
        self._recipe.step()
        return self._title

    def setName(self, name: str) -> Self:
        self._recipe.step()
        self._title = name
        return self

    def getNumPartitions(self) -> int:
        return self._recipe.partitions

    def toDebugString(self) -> bytes:
        last = self._recipe.step()
        lines = [f"({last.partitions}) {self!r} []"]
        for step in reversed(self._job.driver.plan.upto(last.id)[:-1]):
            if not isinstance(step.operator, Route):
                mark = f"+-({step.partitions})" if isinstance(step.operator, Fetch) else "| "
                lines.append(f" {mark} {type(step.operator).__name__}{_origin(step)} []")
        return "\n".join(lines).encode()

    def cache(self) -> Self:
        return self.persist()

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> Self:
        if not hasattr(storageLevel, "useMemory"):
            raise TypeError("storageLevel must be of type pyspark.StorageLevel")
        if self._level not in (StorageLevel.NONE, storageLevel):
            raise Py4JJavaError("Cannot change the storage level of an RDD that already has one.")
        self.is_cached, self._level = True, storageLevel
        self._recipe.allow_piping(False)
        if storageLevel.useMemory or storageLevel.useDisk:
            self._recipe.store()
        else:
            self._recipe.step()
        return self

    def unpersist(self, blocking: bool = False) -> Self:
        self.is_cached, self._level = False, StorageLevel.NONE
        self._recipe.step()
        if not self.is_checkpointed:
            self._recipe.forget()
            self._recipe.allow_piping(True)
        return self

    def getStorageLevel(self) -> StorageLevel:
        return self._level

    def checkpoint(self) -> None:
        if not (folder := self.ctx.getCheckpointDir()):
            raise Py4JJavaError("Checkpoint directory has not been set in the SparkContext")
        self.is_checkpointed, self._checkpoint = True, f"{folder}/rdd-{self._serial}"
        self._recipe.allow_piping(False)
        self._recipe.store()

    def localCheckpoint(self) -> None:
        self._local_checkpoint = True
        self._recipe.store()

    def isCheckpointed(self) -> bool:
        if not (self._checkpoint or self._local_checkpoint):
            return False
        stored = self._recipe.step().id
        return any(stored in stage.feeds for stage in self._job.driver.stages)

    def isLocallyCheckpointed(self) -> bool:
        return self._local_checkpoint

    def getCheckpointFile(self) -> str | None:
        return self._checkpoint if self.isCheckpointed() else None

    def cleanShuffleDependencies(self, blocking: bool = False) -> None:
        """Does nothing, since the engine removes its shuffle files itself."""

    @property
    def _job(self) -> "ServedJob":
        return self._recipe.job

    def _derive(self, recipe: Recipe) -> Self:
        derived: Self = self._job.make_rdd(recipe, self.ctx)
        return derived

    def _then(self, operator: Operator, *functions: Function, keeps: Keeps = False) -> Self:
        return self._derive(self._recipe.then(operator, *functions, keeps=keeps))

    def _reducers(self, asked: int | None, otherwise: int | None = None) -> int:
        """Returns how many partitions a shuffle makes."""
        if asked is not None:
            return asked
        if self.ctx._conf.contains("spark.default.parallelism"):
            return int(self.ctx.defaultParallelism)
        return self._recipe.partitions if otherwise is None else otherwise

    def _describe(self, step: Step) -> str:
        title = f"{self._title} " if self._title else ""
        return f"{title}PythonRDD[{self._serial}]{_origin(step)}"


def _origin(step: Step) -> str:
    return f" at {step.call.method} at {os.path.basename(step.call.file)}:{step.call.line}"


def recipe_of(other: object) -> Recipe:
    if not isinstance(other, Core):
        raise TypeError(f"expected an RDD, not {type(other).__name__}")
    return other._recipe
