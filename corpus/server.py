"""A real Spark Connect server from the pyspark package, on loopback."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from .running import SPARK_ENVIRONMENT

HOST = "127.0.0.1"
STARTING = 120  # seconds


@contextmanager
def connect_server(folder: Path, environment: Mapping[str, str] = {}) -> Iterator[str]:
    """Yields its URL. It resolves relative paths from the folder."""
    from pyspark.find_spark_home import _find_spark_home

    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    settings = {
        "connect.grpc.binding.address": HOST,
        "connect.grpc.binding.port": port,
        "ui.enabled": "false",
        "sql.shuffle.partitions": 2,
        "log.level": "OFF",
    }
    command = [
        Path(_find_spark_home(), "bin", "spark-submit"),
        *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer"),
        *("--master", "local[2]"),
        *(f"--conf=spark.{name}={value}" for name, value in settings.items()),
        "spark-internal",
    ]
    server = subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, **SPARK_ENVIRONMENT, **environment},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        _wait_for(port, server)
        yield f"sc://{HOST}:{port}"
    finally:
        server.terminate()
        server.wait()


def _wait_for(port: int, server: "subprocess.Popen[bytes]") -> None:
    deadline = time.monotonic() + STARTING
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if not probe.connect_ex((HOST, port)):
                return
        time.sleep(0.2)
    raise RuntimeError("The Spark Connect server did not start.")
