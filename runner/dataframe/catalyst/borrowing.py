"""Works on the user's own classic Spark, and leaves it as it was."""

import contextlib
import functools
import uuid
from collections.abc import Iterator
from typing import Any

import pyspark
from py4j.java_gateway import GatewayClient
from pyspark.sql import SparkSession

from ...engines.spark.deadlines import cancellers
from ...engines.spark.shipping import ship_ourselves
from ...interrupts import uninterrupted
from ...patches import Patches
from ..terms import Recording
from .lookups import remember_lookups
from .state import quietly_in
from .trees import Java, items


@contextlib.contextmanager
def borrowed(session: SparkSession, recording: Recording) -> Iterator[None]:
    context, tag = session.sparkContext, f"bigdebug-{uuid.uuid4().hex[:8]}"
    with Patches() as patches:
        # Ctrl-C within a call would cost this thread its thread in the JVM, and with it the tag.
        patches.wrap(GatewayClient, "send_command", uninterrupted)
        remember_lookups(patches)
        _keep_sessions(session, patches)
        _keep_global_views(session, patches)
        patches.enter_context(quietly_in(context))
        context.addJobTag(tag)
        patches.callback(context.removeJobTag, tag)
        patches.add(cancellers, functools.partial(context.cancelJobsWithTag, tag))
        if recording.has_functions:  # whose effects are guarded on the workers
            ship_ourselves(context)
        yield


def _keep_sessions(session: SparkSession, patches: Patches) -> None:
    """Making a session, or using one, changes which is the active one and which `toDF` uses."""
    kind: Any = SparkSession
    patches.replace(pyspark.RDD, toDF=pyspark.RDD.toDF)
    patches.replace(
        kind, _instantiatedSession=kind._instantiatedSession, _activeSession=kind._activeSession
    )
    java = getattr(session._jvm, session._jsparkSession.getClass().getName())
    if (active := java.getActiveSession()).isDefined():
        patches.callback(java.setActiveSession, active.get())
    else:
        patches.callback(java.clearActiveSession)


def _keep_global_views(session: SparkSession, patches: Patches) -> None:
    """All sessions share these, and a replay defines them over its own rows."""
    views: Java = session._jsparkSession.sharedState().globalTempViewManager()
    for name in items(views.listViewNames("*")):
        patches.callback(views.create, name, views.get(name).get(), True)
