"""Every request to a Spark Connect server passes here, and is allowed, disarmed or blocked.

The server cannot reach our scratch, so a write is computed and not kept.
"""

import contextlib
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any
from unittest import mock

from ..archives import our_files, zipped
from .guard import Guard, raise_if_blocked, unguarded
from .patching import Function, Handler
from .workers import guarded_command

NOT_KEPT = "Over Spark Connect, `debug` computes what the job writes, and does not keep it."

_COMMANDS = {
    *"""register_function register_table_function register_data_source create_dataframe_view
    sql_command checkpoint_command remove_cached_remote_relation_command get_resources_command
    create_resource_profile_command write_operation write_operation_v2 ml_command""".split()
}
_CATALOG_CALLS = re.compile(
    r"(list|get|current|set_current)_\w+|\w+_exists|drop_temp_view|is_cached"
)
# All of a server's sessions share its cache, so these are left out.
_CACHING_CALLS = re.compile(r"(un)?cache_table|clear_cache|refresh_\w+|(un)?persist")
_CACHING_SQL = re.compile(r"((UN)?CACHE|CLEAR|REFRESH) ")
_SHIPPED = "_bigdebug_is_shipped"


def _execute(
    guard: Guard, real: Function, client: Any, request: Any, /, *rest: Any, **more: Any
) -> Any:
    _vet(guard, client, request.plan)
    with _passing_on_blocks():
        return real(client, request, *rest, **more)


def _stream(
    guard: Guard, real: Function, client: Any, request: Any, /, *rest: Any, **more: Any
) -> Any:
    _vet(guard, client, request.plan)
    with _passing_on_blocks():
        yield from real(client, request, *rest, **more)
    if not guard.blocked and not guard.policy.is_replay:  # a udf may have caught what stopped it
        guard.check()


def _analyse(guard: Guard, real: Function, client: Any, /, method: str, **given: Any) -> Any:
    """Analysis can run a query, as for a pivot, or reach a database."""
    if _CACHING_CALLS.fullmatch(method):
        return None
    for plan in filter(None, map(given.get, ("plan", "other"))):
        _vet(guard, client, plan)
    with _passing_on_blocks():
        return real(client, method, **given)


@contextlib.contextmanager
def _passing_on_blocks() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise_if_blocked(error)
        raise


def _vet(guard: Guard, client: Any, plan: Any) -> None:
    targets = _vet_command(guard, plan.command) if plan.HasField("command") else []
    for part in _parts(plan):
        _vet_part(guard, part.DESCRIPTOR.name, part)
        if "python_ver" in part.DESCRIPTOR.fields_by_name:
            _ship_ourselves(guard, client)
            part.command = guarded_command(guard.policy, part.command)
    guard.dropped.update(targets)


def _parts(plan: Any) -> Iterator[Any]:
    """Yields all the messages within it."""
    pending = [plan]
    while pending:
        yield (message := pending.pop())
        for value in (value for field, value in message.ListFields() if field.message_type):
            if hasattr(value, "ListFields"):
                pending.append(value)
            else:
                items = value.values() if isinstance(value, Mapping) else value
                pending += (each for each in items if hasattr(each, "ListFields"))


def _vet_command(guard: Guard, command: Any) -> list[str]:
    """Returns the tables and paths that it would have written, and now does not."""
    kind = command.WhichOneof("command_type")
    own = getattr(command, kind)
    if kind not in _COMMANDS or (kind == "ml_command" and own.HasField("write")):
        guard.block(f"sends the server a {kind.replace('_', ' ')}")
    if kind == "create_dataframe_view" and own.is_global:
        guard.block("defines a global view, which every session of the server sees")
    if kind == "checkpoint_command":
        own.local = True
    if kind == "sql_command":
        return _vet_statement(guard, command)
    if not kind.startswith("write") or (kind == "write_operation" and own.source == "noop"):
        return []
    table = own.table.table_name if kind == "write_operation" else own.table_name
    paths = [getattr(own, "path", ""), *(v for k, v in own.options.items() if k.lower() == "path")]
    _write_nowhere(command, own.input)
    guard.notes.append(NOT_KEPT)
    return [*_table(table), *(name for each in paths for name in _folders(each)[-1:])]


def _vet_statement(guard: Guard, command: Any) -> list[str]:
    from .sql import analyse, defined_name, defining_query, quoted, shape_of, written_query

    own = command.sql_command
    relation = own.input.with_relations.root if own.input.HasField("with_relations") else own.input
    text = relation.sql.query
    if (statement := analyse(text)).unknown or own.sql or "${" in text:
        guard.block(statement.unknown or "runs SQL that could not be read")
    if re.match(r"CREATE (OR REPLACE )?GLOBAL |ADD ", shape := shape_of(text)):
        guard.block("runs SQL that changes what every session of the server sees")
    if _CACHING_SQL.match(shape):
        is_view = shape.startswith("CACHE") and " SELECT " in shape
        view = (
            is_view
            and f"CREATE TEMP VIEW {quoted(defined_name(text))} AS {defining_query(text)[1]}"
        )
        relation.sql.query = view or "SELECT 1"
    if statement.is_harmless:
        return []
    relation.sql.query = written_query(text) or "SELECT 1"
    _write_nowhere(command, own.input)
    guard.notes.append(NOT_KEPT)
    paths = (_folders(each.text)[-1] for each in statement.paths if each.use != "read")
    return [*(each.name[-1].lower() for each in statement.changes), *paths]


def _write_nowhere(command: Any, rows: Any) -> None:
    relation = rows.SerializeToString()
    command.Clear()
    write = command.write_operation
    write.input.ParseFromString(relation)
    write.source, write.mode = "noop", write.SAVE_MODE_OVERWRITE


def _vet_part(guard: Guard, kind: str, part: Any) -> None:
    from .sql import PURE_CLASSES, REFLECTION, STATEMENTS_IN_OPTIONS, analyse, in_expression

    if kind == "Any":
        guard.block("uses an extension of the server, whose effects are not known")
    elif kind == "Catalog" and _CACHING_CALLS.fullmatch(part.WhichOneof("cat_type")):
        part.current_database.SetInParent()  # in place of that call
    elif kind == "Catalog" and not _CATALOG_CALLS.fullmatch(call := part.WhichOneof("cat_type")):
        guard.block(f"calls the catalog's {call}")
    elif kind == "SQL":
        if not (statement := analyse(part.query)).is_harmless:
            guard.block(statement.unknown or "runs SQL that writes")
        _require_kept(guard, *statement.names, *_folders(*(e.text for e in statement.paths)))
    elif kind == "ExpressionString" and (effect := in_expression(part.expression)):
        guard.block(effect)
    elif (
        kind in ("UnresolvedFunction", "CallFunction") and part.function_name.lower() in REFLECTION
    ):
        if not PURE_CLASSES.match(part.arguments[0].literal.string):
            guard.block("calls a method in the JVM by reflection")
    elif kind == "DataSource":
        if option := next((e for e in part.options if e.lower() in STATEMENTS_IN_OPTIONS), None):
            guard.block(f"sends statements to a database with the option {option}")
        _require_kept(guard, *_folders(*part.paths, part.options.get("path", "")))
    elif kind == "NamedTable":
        _require_kept(guard, *_table(part.unparsed_identifier))
    elif "table_name" in part.DESCRIPTOR.fields_by_name:
        _require_kept(guard, *_table(part.table_name))


def _require_kept(guard: Guard, *names: str) -> None:
    for name in sorted(guard.dropped.intersection(names)):
        guard.block(f"uses {name.lstrip('/')} after writing it, and that write was not kept")


def _table(name: str) -> list[str]:
    return re.findall(r"\w+", name.lower())[-1:]


def _folders(*paths: str) -> list[str]:
    """Only the server knows which paths are the same, so they are known by their parts."""
    return [f"/{each}" for path in paths for each in path.split("/") if each.strip(".")]


def _ship_ourselves(guard: Guard, client: Any) -> None:
    if not vars(client).get(_SHIPPED):
        # The client would put the archive on this process's import path too.
        with unguarded(), mock.patch.object(sys, "path", list(sys.path)):
            archive = zipped(guard.policy.temporary, our_files())
            client.add_artifacts(archive, pyfile=True, archive=False, file=False)
        vars(client)[_SHIPPED] = True


def _uncompressed(guard: Guard, real: Function, /, *_: Any) -> tuple[int, str]:
    return -1, "NONE"  # or a large plan could not be read here


def _copy_to_server(guard: Guard, real: Function, /, *_: Any, **__: Any) -> None:
    guard.block("copies a file to the server")


_CLIENT = "pyspark.sql.connect.client.core:SparkConnectClient"
HANDLERS: dict[str, Handler] = {
    f"{_CLIENT}._analyze": _analyse,
    f"{_CLIENT}._execute": _execute,
    f"{_CLIENT}._execute_and_fetch_as_iterator": _stream,
    f"{_CLIENT}._get_plan_compression_threshold_and_algorithm": _uncompressed,
    f"{_CLIENT}.copy_from_local_to_fs": _copy_to_server,
}
