"""Spark Connect servers. None is contacted unless --remote names it."""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

from ..analyzer.errors import Refusal
from .effects.patching import after_import
from .patches import Patches
from .surface.calls import at_user_line

CONNECT_MODE = "SPARK_CONNECT_MODE_ENABLED"
CLIENT = "pyspark.sql.connect.client.core"
_VARIABLES = ("SPARK_REMOTE", CONNECT_MODE, "SPARK_API_MODE")


@dataclass
class Remote:
    """How to reach the server of a run again."""

    url: str
    artifacts: list[tuple[list[str], dict[str, bool]]] = field(default_factory=list)


def named(url: str) -> str:
    """Returns it without its parameters, among which may be a token."""
    return url.partition(";")[0].rstrip("/")


def ignoring(url: str) -> str:
    return (
        f"The script's Spark Connect server, {named(url)}, was ignored and the job ran on this "
        "machine. Pass --remote to use a server."
    )


@contextlib.contextmanager
def staying_classic(note: Callable[[str], None]) -> Iterator[None]:
    """Has every builder start classic Spark, and refuses any other way to a server."""
    from pyspark.sql import SparkSession

    def forget_servers(options: dict[str, Any]) -> None:
        url = options.pop("spark.remote", None) or os.environ.get("SPARK_REMOTE")
        for each in _VARIABLES:
            os.environ.pop(each, None)
        options["spark.api.mode"] = "classic"
        if url and url.startswith("local"):
            options["spark.master"] = url
        elif url:
            note(ignoring(url))

    def start(real: Callable[..., Any], builder: Any) -> Any:
        forget_servers(builder._options)
        return (real if hasattr(SparkSession, "_get_j_spark_session_class") else get)(builder)

    def refuse(*_: Any, **__: Any) -> None:
        raise Refusal(at_user_line("No Spark Connect server is contacted without --remote URL."))

    def hook_client(module: Any) -> None:
        patches.wrap(module.SparkConnectClient, "__init__", refuse)

    get = SparkSession.Builder.getOrCreate  # before Spark 4, `create` is for Connect alone
    with patch.dict(os.environ), Patches() as patches:
        forget_servers({})
        for name in ("getOrCreate", "create"):
            patches.wrap(SparkSession.Builder, name, start)
        patches.enter_context(after_import(CLIENT, hook_client))
        yield
