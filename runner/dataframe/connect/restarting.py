"""Reaches the Spark Connect server of a stored run again."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

from pyspark.sql import SparkSession
from pyspark.sql.connect.session import SparkSession as RemoteSession

from ...effects.guard import unguarded
from ...patches import Patches
from ...remotes import CONNECT_MODE, Remote
from ...stored import StoredRun
from ..freezing import SESSION
from ..kept import live
from ..replaying import in_driver_zone
from ..terms import Recording
from .reaching import require_server
from .session import release


@contextlib.contextmanager
def restarted(run: StoredRun, recording: Recording) -> Iterator[SparkSession]:
    """Yields the script's own session if that is still open, or else one like it."""
    with Patches() as patches:
        assert recording.zones
        patches.enter_context(in_driver_zone(recording.zones.driver))
        patches.enter_context(patch.dict(os.environ, {CONNECT_MODE: "1"}))
        session: Any = live.get((run.record.id, SESSION))
        if session is None or session.is_stopped:
            remote: Remote = run.folder.load_private("spark")
            require_server(remote.url)
            with unguarded():
                session = RemoteSession(remote.url)
            patches.callback(release, session)
            for paths, kinds in remote.artifacts:
                session.addArtifacts(*filter(os.path.exists, paths), **kinds)
        patches.replace(RemoteSession, _default_session=session)
        yield session
