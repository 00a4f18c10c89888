"""Lets a job change tables, if its catalog is this JVM's own, by moving their files to scratch."""

from collections.abc import Sequence
from typing import Any

from . import paths
from .guard import Guard, unguarded
from .hadoop import Hadoop
from .sql import FILE_FORMATS, CatalogChange, quoted

OWN_METASTORE = "spark.bigdebug.ownMetastore"  # set if Hive's is a copy in scratch

_SAFE_ON_VIEWS = ("DROP", "ALTER", "REFRESH", "ANALYZE")  # an INSERT would write their files
_ON_SPARKS_CATALOG = (None, "builtin", "org.apache.spark.sql.delta.catalog.DeltaCatalog")


class Catalog:
    def __init__(self, guard: Guard, session: Any) -> None:
        self._guard, self._session = guard, session._jsparkSession
        self._conf, self._hadoop = self._session.conf(), Hadoop(guard)
        self._tables = self._session.sessionState().catalog()
        self._jvm = session._jvm

    def parse(self, name: str) -> tuple[str, ...]:
        parts = self._session.sessionState().sqlParser().parseMultipartIdentifier(name)
        return tuple(parts.apply(index) for index in range(parts.size()))

    def _is_temporary(self, name: Sequence[str]) -> bool:
        return bool(self._tables.isTempView(self._jvm.PythonUtils.toSeq(list(name))))

    def _exists(self, change: CatalogChange) -> bool:
        catalog, name = self._session.catalog(), _quoted(change.name)
        ask = {"DATABASE": catalog.databaseExists, "FUNCTION": catalog.functionExists}
        return bool(ask.get(change.kind, catalog.tableExists)(name))

    def prepare(self, change: CatalogChange) -> bool:
        """Makes it safe to have Spark carry out the change. False if nothing can."""
        is_relation = change.kind in ("TABLE", "VIEW")
        if is_relation and self._is_temporary(change.name):
            if change.verb != "CREATE":
                return change.verb in _SAFE_ON_VIEWS
        elif change.is_conditional and self._exists(change) == (change.verb == "CREATE"):
            return True  # it does nothing
        if not (name := self._own(change)):
            return change.verb == "REFRESH"
        if change.kind == "DATABASE":
            return change.verb != "DROP" or self._move_database(name[0])
        return change.kind != "TABLE" or self._move_table(*name)

    def _own(self, change: CatalogChange) -> tuple[str, ...]:
        """Returns the full name in Spark's own catalog, unless that is shared or lacks it."""
        name, length = change.name, 1 if change.kind == "DATABASE" else 2
        if len(name) > 1 and name[0].lower() == "spark_catalog":
            name = name[1:]
        elif self._session.catalog().currentCatalog() != "spark_catalog":
            return ()
        if len(name) > 1 and self._setting(f"spark.sql.catalog.{name[0]}"):
            return ()
        is_path = len(name) > 1 and name[0].lower() in FILE_FORMATS  # as in parquet.`out`
        if is_path and not self._tables.databaseExists(name[0]):
            return ()
        if len(name) > length or not self._is_private():
            return ()
        return (self._tables.getCurrentDatabase(), *name)[-length:]

    def _is_private(self) -> bool:
        is_in_memory = self._conf.get("spark.sql.catalogImplementation") == "in-memory"
        return (
            self._guard.policy.is_shared
            and bool(is_in_memory or self._setting(OWN_METASTORE))
            and self._setting("spark.sql.catalog.spark_catalog") in _ON_SPARKS_CATALOG
        )

    def _setting(self, key: str) -> str | None:
        value: str | None = self._conf.get(key, None)
        return value

    def _move_database(self, name: str) -> bool:
        if not self._tables.databaseExists(name):
            return True
        tables = self._tables.externalCatalog().listTables(name.lower())
        moved = (self._move_table(name, tables.apply(index)) for index in range(tables.size()))
        return all(moved) and self._is_in_scratch(
            self._tables.getDatabaseMetadata(name).locationUri()
        )

    def _move_table(self, database: str, name: str) -> bool:
        identifier = self._jvm.org.apache.spark.sql.catalyst.TableIdentifier(
            name, self._jvm.scala.Some(database)
        )
        if not self._tables.databaseExists(database):
            return True  # Spark will say so
        if not self._tables.tableExists(identifier):
            place = self._tables.defaultTablePath(identifier)
            if is_in_scratch := self._is_in_scratch(place):
                self._hide_files_at(place)
            return is_in_scratch
        table = self._tables.getTableMetadata(identifier)
        if table.tableType().name() == "VIEW":
            return True
        is_files = table.provider().isDefined() and table.provider().get().lower() in FILE_FORMATS
        if not is_files or table.properties().contains("storage_handler"):
            return False
        places = {"": table.location()}
        is_tracked = table.tracksPartitionsInCatalog() or table.provider().get() == "hive"
        if is_tracked and table.partitionColumnNames().nonEmpty():
            partitions = self._tables.listPartitions(identifier, self._jvm.scala.Option.empty())
            for partition in map(partitions.apply, range(partitions.size())):
                places[_partition_clause(partition.spec())] = partition.location()
        real = {at: self._url(uri) for at, uri in places.items() if not self._is_in_scratch(uri)}
        if any(paths.stands_for_url(paths.local_path(url)) for url in real.values()):
            return False
        for partition, url in real.items():
            place = literal(self._hadoop.must_write(url, "append"))
            self._session.sql(
                f"ALTER TABLE {_quoted((database, name))} {partition} SET LOCATION {place}"
            )
        return True

    def _hide_files_at(self, uri: Any) -> None:
        """Hides an earlier run's files, which Spark's own catalog has forgotten."""
        with unguarded():
            overlay = self._guard.overlay
            overlay.hide(overlay.find(paths.local_path(self._url(uri))))

    def _is_in_scratch(self, uri: Any) -> bool:
        return uri.getScheme() in ("file", None) and self._guard.owns(uri.getPath())

    def _url(self, uri: Any) -> str:
        return self._hadoop.qualified(self._jvm.org.apache.hadoop.fs.Path(uri).toString())


def literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _quoted(name: Sequence[str]) -> str:
    return ".".join(map(quoted, name))


def _partition_clause(values: Any) -> str:
    pairs = values.toList()
    each = (pairs.apply(index) for index in range(pairs.size()))
    return f"PARTITION ({', '.join(f'{quoted(p._1())} = {literal(p._2())}' for p in each)})"
