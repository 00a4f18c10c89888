"""Checks that a Spark Connect server answers. The client would try again for ten minutes."""

import grpc
from pyspark.errors import PySparkException
from pyspark.sql.connect.client import DefaultChannelBuilder

from ....analyzer.errors import Refusal
from ...effects.guard import unguarded
from ...remotes import named

PATIENCE = 15.0  # seconds


def require_server(url: str) -> None:
    try:
        with unguarded(), DefaultChannelBuilder(url).toChannel() as channel:
            grpc.channel_ready_future(channel).result(PATIENCE)
    except (PySparkException, ValueError):
        raise Refusal(
            f"{named(url)} is no Spark Connect URL. One looks like sc://host:15002."
        ) from None
    except grpc.FutureTimeoutError:
        raise Refusal(f"No Spark Connect server answers at {named(url)}.") from None
