"""The settings that keep Spark's own files in scratch: its warehouse, metastore and logs."""

import contextlib
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

from . import paths
from .catalog import OWN_METASTORE
from .guard import Guard, unguarded
from .overlay import Overlay

WAREHOUSE, HIVE_WAREHOUSE = "spark.sql.warehouse.dir", "hive.metastore.warehouse.dir"
_CONNECTION = "javax.jdo.option.ConnectionURL"
_DEFAULT_CONNECTION = "jdbc:derby:;databaseName=metastore_db;create=true"
_EMBEDDED = re.compile(r"jdbc:derby:(?!//)(?:;databaseName=)?([^;]*)")

pending: list[dict[str, Any]] = []  # the options of a session that is being made


def start_jvm(guard: Guard, conf: Any) -> None:
    """Starts it, unless it runs, with its files in scratch, and redirects the configuration."""
    from pyspark import SparkConf, SparkContext

    temporary, earlier = guard.policy.temporary, os.environ.get("SPARK_SUBMIT_OPTS", "")
    files = f'"-Djava.io.tmpdir={temporary}" "-Dderby.stream.error.file={temporary}/derby.log"'
    if not any(Path.home().glob(".ivy2*")):
        conf.setIfMissing("spark.jars.ivy", f"{temporary}/ivy")
    variables = {"SPARK_SUBMIT_OPTS": f"{earlier} {files} -XX:-UsePerfData"}
    if conf.get("spark.master").startswith("local-cluster"):
        variables["SPARK_HOME"] = _linked_home(temporary)
    with mock.patch.dict(os.environ, variables, SPARK_LOCAL_DIRS=temporary):
        SparkContext._ensure_initialized(conf=conf)
    if "SPARK_HOME" in variables:  # its executors are confined with the rest
        key = "spark.executor.extraJavaOptions"
        conf.set(key, f"{conf.get(key) or SparkConf().get(key, '')} {files}")
    redirect(guard, conf)


def _linked_home(temporary: str) -> str:
    """Makes a Spark home of links, since a local cluster's workers write their folder there."""
    from pyspark.find_spark_home import _find_spark_home

    home = Path(tempfile.mkdtemp(dir=temporary))
    for each in Path(_find_spark_home()).iterdir():
        if each.name != "work":
            (home / each.name).symlink_to(each)
    return str(home)


def redirect(guard: Guard, conf: Any) -> None:
    """Changes a context's configuration, and the options of the session that is being made."""
    from pyspark import SparkConf, SparkContext

    options, defaults = pending[-1] if pending else {}, SparkConf()

    def given(key: str) -> str | None:
        return options.get(key) or conf.get(key) or defaults.get(key)

    settings = _redirected(guard, SparkContext._jvm, given)
    conf.setAll(list(settings.items()))
    options.update(settings)


def _redirected(guard: Guard, jvm: Any, given: Callable[[str], str | None]) -> dict[str, str]:
    site = jvm.org.apache.hadoop.conf.Configuration()
    site.addResource("hive-site.xml")

    def of_hive(key: str) -> str | None:
        names = key, f"spark.hadoop.{key}", f"spark.{key}"
        return next(filter(None, map(given, names)), None) or site.get(key)

    # A replay's Spark outlives its guard.
    overlay = (
        Overlay(f"{guard.policy.temporary}/{uuid.uuid4().hex}")
        if guard.policy.is_replay
        else guard.overlay
    )
    directory = jvm.java.lang.System.getProperty("user.dir")
    warehouse = given(WAREHOUSE) or of_hive(HIVE_WAREHOUSE) or "spark-warehouse"
    warehouse = (
        warehouse
        if re.match(r"\w+:/", warehouse)
        else os.path.join(directory, warehouse.removeprefix("file:"))
    )
    settings = {
        WAREHOUSE: f"file:{overlay.root}{paths.local_path(warehouse)}",
        "spark.eventLog.enabled": "false",
        "spark.driver.log.persistToDfs.enabled": "false",
    }
    if given("spark.sql.catalogImplementation") != "hive":
        return settings
    settings["spark.hadoop.hive.exec.scratchdir"] = f"file:{guard.policy.temporary}/hive"
    embedded = _EMBEDDED.match(of_hive(_CONNECTION) or _DEFAULT_CONNECTION)
    if (
        embedded
        and not of_hive("hive.metastore.uris")
        and not of_hive("hive.metastore.client.factory.class")
    ):
        folder = _copy_metastore(jvm, os.path.join(directory, embedded[1]), overlay)
        copy = f"jdbc:derby:{folder};create=true"
        settings |= {_CONNECTION: copy, f"spark.hadoop.{_CONNECTION}": copy, OWN_METASTORE: "true"}
    return settings


def _copy_metastore(jvm: Any, database: str, overlay: Overlay) -> str:
    """Copies the metastore, which Derby writes on opening, and points its databases at scratch."""
    copy = f"{overlay.folder}/metastore"
    with unguarded():
        os.makedirs(overlay.folder, exist_ok=True)
        database = overlay.find(database).place
        if os.path.exists(copy) or not os.path.isdir(database):
            return copy
        shutil.copytree(database, copy, ignore=shutil.ignore_patterns("*.lck"))
    drivers = jvm.java.sql.DriverManager
    connection = drivers.getConnection(f"jdbc:derby:{copy}")
    update = connection.prepareStatement(
        "UPDATE APP.DBS "
        "SET DB_LOCATION_URI = CAST(? AS VARCHAR(2000)) || SUBSTR(DB_LOCATION_URI, 6) "
        "WHERE DB_LOCATION_URI LIKE 'file:%'"
    )
    update.setString(1, f"file:{overlay.root}")
    update.executeUpdate()
    connection.close()
    from py4j.protocol import Py4JJavaError

    with contextlib.suppress(Py4JJavaError):  # which is how Derby says that it has shut down
        drivers.getConnection(f"jdbc:derby:{copy};shutdown=true")
    return copy
