"""Runs a script against one Spark Connect server, with its DataFrames recorded."""

import atexit
import contextlib
import os
from collections.abc import Callable, Iterator
from typing import Any
from unittest.mock import patch

from pyspark.sql import SparkSession
from pyspark.sql.connect.client import SparkConnectClient
from pyspark.sql.connect.session import SparkSession as RemoteSession

from ..analyzer.secrets.masker import masker
from .dataframe.connect.reaching import require_server
from .dataframe.connect.session import release
from .dataframe.hooks import hook_functions, hook_methods
from .dataframe.kept import live
from .dataframe.run_recorder import RunRecorder
from .driver import Driver
from .effects.guard import unguarded
from .engines.frames_only import FRAMES_ONLY
from .frames_host import end_recording
from .patches import Patches
from .remotes import CONNECT_MODE, Remote, named
from .script import Ending, Surroundings
from .store.folder import RunFolder
from .surface.active import jobs
from .surface.job import ServedJob

Method = Callable[..., Any]

_held: list[RemoteSession] = []  # the last script's, which may have frames that no replay can make


class ConnectHost:
    engine = FRAMES_ONLY

    def __init__(self, folder: RunFolder, surroundings: Surroundings, url: str) -> None:
        parameters = (each.partition("=") for each in url.split(";")[1:])
        masker.learn_settings({name: value for name, _, value in parameters})
        require_server(url)
        self._folder, self._surroundings, self._remote = folder, surroundings, Remote(url)

    @contextlib.contextmanager
    def serve(self, driver: Driver) -> Iterator[ServedJob]:
        """Every session that is made in the block is on the server, whatever its builder says."""
        _release_held()
        live.clear()
        self._job, url = ServedJob(driver), self._remote.url
        self._frames = RunRecorder(self._job, None)
        self._job.note(f"The job ran over Spark Connect, on {named(url)}.")
        with patch.dict(os.environ, {CONNECT_MODE: "1"}), Patches() as patches:
            os.environ.pop("SPARK_REMOTE", None)
            patches.add(jobs, self._job)
            patches.replace(SparkSession.Builder, _validate_startup_urls=lambda _: None)
            for name in ("getOrCreate", "create"):
                patches.wrap(SparkSession.Builder, name, self._build)
                patches.wrap(RemoteSession.Builder, name, self._build)
            patches.wrap(SparkConnectClient, "__init__", self._connect)
            patches.wrap(RemoteSession, "__init__", _hold)
            for name in ("addArtifact", "addArtifacts"):
                patches.wrap(RemoteSession, name, self._add_artifacts)
            patches.replace(RemoteSession, stop=_leave, _default_session=None)
            patches.callback(_leave, None)
            hook_functions(self._frames, patches)
            hook_methods(self._frames, patches, of_connect=True)
            yield self._job

    def ended(self, ending: Ending) -> None:
        end_recording(self._frames, ending, self._surroundings, self._folder)
        self._folder.save_private("spark", self._remote)

    def _build(self, real: Method, builder: Any) -> Any:
        builder._options.pop("spark.master", None)
        builder._options["spark.remote"] = self._remote.url
        builder._channel_builder = None
        masker.learn_settings({name: str(each) for name, each in builder._options.items()})
        return real(builder)

    def _connect(self, real: Method, client: Any, connection: Any, *rest: Any, **more: Any) -> None:
        with unguarded():
            real(client, self._remote.url, *rest, **more)

    def _add_artifacts(self, real: Method, session: Any, *paths: str, **kinds: bool) -> None:
        real(session, *paths, **kinds)
        self._remote.artifacts.append((list(map(os.path.abspath, paths)), kinds))


def _hold(real: Method, session: Any, *rest: Any, **more: Any) -> None:
    real(session, *rest, **more)
    _held.append(session)


def _leave(_: object) -> None:
    """Has the next builder make a new session. This one stays open for the diagnosis."""
    RemoteSession._default_session = RemoteSession._active_session.session = None


@atexit.register
def _release_held() -> None:
    while _held:
        release(_held.pop())
