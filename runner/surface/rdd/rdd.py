"""The RDD class, put together."""

from typing import NoReturn

from ..lacking import check_settings, refuse_attribute
from ..settings import Use
from .numbers import Numbers
from .saves import Saves


class PlannedRDD(Numbers, Saves):
    """Every method that works on either engine."""


class RDD(PlannedRDD):
    """The embedded engine's RDD, which refuses any other method."""

    def saveAsTextFile(self, path: str, compressionCodecClass: str | None = None) -> None:
        check_settings(Use.WRITE, path)
        super().saveAsTextFile(path, compressionCodecClass)

    def saveAsPickleFile(self, path: str, batchSize: int = 10) -> None:
        check_settings(Use.WRITE, path)
        super().saveAsPickleFile(path, batchSize)

    def getResourceProfile(self) -> None:
        return None

    def __getattr__(self, name: str) -> NoReturn:
        refuse_attribute(self, "RDD", name)
