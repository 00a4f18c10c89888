"""Works beside the user's own Spark Connect session, and leaves it as it was."""

import contextlib
import functools
import uuid
from collections.abc import Iterator

from pyspark.sql import SparkSession

from ...engines.spark.deadlines import cancellers
from ...patches import Patches
from ..terms import Recording


@contextlib.contextmanager
def borrowed(session: SparkSession, recording: Recording) -> Iterator[None]:
    """Replays have sessions of their own. The tag is for what is asked of the user's."""
    tag = f"bigdebug-{uuid.uuid4().hex[:8]}"
    with Patches() as patches:
        session.addTag(tag)
        patches.callback(session.removeTag, tag)
        patches.add(cancellers, functools.partial(session.interruptTag, tag))
        yield
