"""Compiled libraries, whose files and connections Python's audit events do not show.

The common ones are redirected or stopped here. Landlock stops the writes of any other.
"""

import functools
import os
import re
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from . import audit
from .callers import callers, is_framework, is_library
from .files import located, opened
from .guard import STARTS_A_PROGRAM, USES_THE_NETWORK, Guard, thread, unguarded
from .overlay import escaped, is_snapshot
from .patching import Function, Handler

Redirect = Callable[[Guard, str], str]


def _read(guard: Guard, path: str) -> str:
    if guard.overlay.is_empty:
        return path
    entry = guard.overlay.find(path)
    if os.path.isfile(entry.place) or not guard.overlay.is_changed(entry):
        return entry.place if entry.place != entry.path else path
    return guard.overlay.snapshot([escaped(path)], guard.policy.temporary) + path


def _write(guard: Guard, path: str) -> str:
    return opened(guard, path, os.O_CREAT | os.O_TRUNC)


def _update(guard: Guard, path: str) -> str:
    return opened(guard, path, os.O_CREAT | os.O_RDWR)


def _write_folder(guard: Guard, path: str) -> str:
    return guard.overlay.take_over(guard.overlay.find(path), may_link=False)  # it reuses names


def _redirecting(redirect: Redirect, position: int, keyword: str) -> Handler:
    """Makes a handler for a function that takes paths at that position or by that name."""

    def place(guard: Guard, given: Any) -> Any:
        if isinstance(given, list):
            return [place(guard, each) for each in given]
        if not isinstance(given, str | os.PathLike):
            return given
        text = os.fsdecode(given).removeprefix("file://")
        if re.match(r"\w+://", text):
            guard.reach_out(USES_THE_NETWORK)
            return given
        if (redirect is _read and is_snapshot(text)) or not (path := located(guard, text)):
            return given
        if redirect is not _read and guard.policy.is_pure:
            guard.block("changes a file")
        guard.has_written |= redirect is not _read
        with unguarded():
            found = redirect(guard, os.path.normpath(path))
        return given if found == os.path.normpath(path) else found

    def handle(guard: Guard, real: Function, /, *arguments: Any, **keywords: Any) -> Any:
        system = keywords.get("filesystem")
        if system is not None and type(system).__name__ != "LocalFileSystem":
            guard.reach_out(USES_THE_NETWORK)
        elif keyword in keywords:
            keywords[keyword] = place(guard, keywords[keyword])
        elif len(arguments) > position:
            given = place(guard, arguments[position])
            arguments = (*arguments[:position], given, *arguments[position + 1 :])
        return real(*arguments, **keywords)

    return handle


def _by_mode(position: int, keyword: str) -> Handler:
    """Makes a handler for a function whose path is followed by a mode, as that of `open` is."""

    def handle(guard: Guard, real: Function, /, *arguments: Any, **keywords: Any) -> Any:
        mode = (arguments[position + 1 :] or [keywords.get("mode", "r")])[0]
        redirect = _read if mode in ("r", "rb") else _write if mode in ("w", "wb") else _update
        return _redirecting(redirect, position, keyword)(guard, real, *arguments, **keywords)

    return handle


def _register_exit_handler(
    guard: Guard, real: Function, /, func: Any, *rest: Any, **more: Any
) -> Any:
    """Drops the job's own exit handlers, which would run when scratch is no longer in force."""
    caller = next(callers())
    return real(func, *rest, **more) if is_library(caller) or is_framework(caller) else func


def _connect_sqlite(guard: Guard, real: Function, /, database: Any, *rest: Any, **more: Any) -> Any:
    """Connects to a copy of the database in scratch, since even a query may write its journal."""
    name, query = os.fsdecode(database), ""
    if is_uri := name.startswith("file:"):
        name, _, query = unquote(re.sub(r"^file:(//)?", "", name)).partition("?")
    if name != ":memory:" and "mode=memory" not in query and (path := located(guard, name)):
        if guard.policy.is_pure:
            guard.block("changes a file")
        guard.has_written = True
        with unguarded():
            is_new = "mode=r" not in query or "mode=rwc" in query
            name = opened(guard, path, os.O_RDWR | os.O_CREAT * is_new)
            opened(guard, f"{path}-wal", os.O_RDWR)
        database = f"file:{name}?{query}" if is_uri else name
    with unguarded():
        return real(database, *rest, **more)


def _reaching_out(effect: str, guard: Guard, real: Function, /, *rest: Any, **more: Any) -> Any:
    audit.reach_out(guard, effect)
    return real(*rest, **more)


def _call_remote_storage(guard: Guard, real: Function, /, *rest: Any, **more: Any) -> Any:
    """Treats a call as a use of the network, unless a finalizer is closing an unused session."""
    if not any(frame.f_globals.get("__name__") == "weakref" for frame in callers()):
        guard.reach_out(USES_THE_NETWORK)
    return real(*rest, **more)


def _unguarded(guard: Guard, real: Function, /, *rest: Any, **more: Any) -> Any:
    with unguarded():
        return real(*rest, **more)


def _start_thread(guard: Guard, real: Function, /, started: threading.Thread) -> None:
    run = started.run

    def guarded() -> None:
        thread.guard = guard
        run()

    started.run = guarded  # type: ignore[method-assign]
    real(started)


def _paths(redirect: Redirect, table: str) -> dict[str, Handler]:
    """Makes handlers from a table of functions, each with the position and name of its path."""
    rows = (line.split() for line in table.strip().splitlines())
    return {name: _redirecting(redirect, int(at), keyword) for name, at, keyword in rows}


_CLIENTS = """
    psycopg2:connect psycopg:connect psycopg:Connection.connect pyodbc:connect MySQLdb:connect
    MySQLdb:Connect pymssql:connect oracledb:connect cx_Oracle:connect mariadb:connect
    ibm_db:connect mysql.connector:connect adbc_driver_manager:AdbcConnection connectorx:read_sql
    confluent_kafka:Producer confluent_kafka:Consumer confluent_kafka:SerializingProducer
    pycurl:Curl grpc:insecure_channel grpc:secure_channel pyarrow.flight:connect
    pyarrow.fs:S3FileSystem pyarrow.fs:GcsFileSystem pyarrow.fs:AzureFileSystem
    pyarrow.fs:HadoopFileSystem pyarrow.fs:copy_files
"""

HANDLERS: dict[str, Handler] = {
    **_paths(
        _read,
        """
        pyarrow.parquet.core:read_table 0 source
        pyarrow.parquet.core:ParquetFile.__init__ 1 source
        pyarrow.parquet.core:ParquetDataset.__init__ 1 path_or_paths
        pyarrow.parquet.core:read_schema 0 where
        pyarrow.parquet.core:read_metadata 0 where
        pyarrow.dataset:dataset 0 source
        pyarrow.feather:read_table 0 source
        pyarrow.orc:ORCFile.__init__ 1 source
        pyarrow:input_stream 0 source
        pyarrow.csv:read_csv 0 input_file
        pyarrow.json:read_json 0 input_file
        """,
    ),
    **_paths(
        _write,
        """
        pyarrow.parquet.core:ParquetWriter.__init__ 1 where
        pyarrow.feather:write_feather 1 dest
        pyarrow.orc:ORCWriter.__init__ 1 where
        pyarrow:output_stream 0 source
        pyarrow.csv:write_csv 1 output_file
        """,
    ),
    **_paths(_write_folder, "pyarrow.dataset:write_dataset 1 base_dir"),
    "h5py:File.__init__": _by_mode(1, "name"),
    "pyarrow:memory_map": _by_mode(0, "path"),
    "pyarrow:OSFile": _by_mode(0, "path"),
    "atexit:register": _register_exit_handler,
    "sqlite3.dbapi2:connect": _connect_sqlite,
    **dict.fromkeys(_CLIENTS.split(), functools.partial(_reaching_out, USES_THE_NETWORK)),
    # multiprocessing starts interpreters through this, with no event.
    "multiprocessing.util:spawnv_passfds": functools.partial(_reaching_out, STARTS_A_PROGRAM),
    "fsspec.asyn:sync": _call_remote_storage,
    "fsspec.asyn:get_loop": _unguarded,  # its thread serves us too, and `sync` is the way to it
    "threading:Thread.start": _start_thread,
}
