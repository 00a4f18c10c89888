"""The settings that a script has before it gives any, from the environment and from files."""

import itertools
import os
import re
import shlex
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from xml.etree import ElementTree

from ....analyzer.errors import Refusal
from ..settings import HADOOP, Setting

SUBMIT_VARIABLE = "PYSPARK_SUBMIT_ARGS"
FOLDER_VARIABLES = ("SPARK_CONF_DIR", "HADOOP_CONF_DIR", "YARN_CONF_DIR")
JAVA_OPTIONS = "spark.driver.extraJavaOptions"
_JAVA_VARIABLES = ("JAVA_TOOL_OPTIONS", "SPARK_SUBMIT_OPTS", "_JAVA_OPTIONS")
_OPTIONS = {
    "--archives": "spark.archives",
    "--driver-java-options": JAVA_OPTIONS,
    "--files": "spark.files",
    "--master": "spark.master",
    "--name": "spark.app.name",
    "--py-files": "spark.submit.pyFiles",
    "--remote": "spark.remote",
}
_PROPERTY = re.compile(r"^(spark\.[^\s=:]*)[ \t]*[=:]?[ \t]*(.*?)[ \t]*$", re.MULTILINE)


def default_settings() -> dict[str, str]:
    """Returns the defaults, in Spark's order of precedence. Hadoop's get Spark's prefix."""
    arguments = os.environ.get(SUBMIT_VARIABLE, "")
    files = [Path(value) for option, value in _options(arguments) if _names_a_file(option)]
    if "--load-spark-defaults" in arguments or "--properties-file" not in arguments:
        files.insert(0, _spark_folder() / "spark-defaults.conf")
    java_options = " ".join(os.environ.get(name, "") for name in _JAVA_VARIABLES)
    return dict(
        [
            *_hadoop_settings(),
            *java_settings(java_options),
            *itertools.chain.from_iterable(map(_properties, files)),
            *submitted_settings(arguments),
        ]
    )


def submitted_settings(arguments: str) -> Iterator[Setting]:
    """Yields the settings among the options of `spark-submit`."""
    for option, value in _options(arguments):
        if option in _OPTIONS:
            yield _OPTIONS[option], value
        elif option in ("--conf", "-c"):
            name, _, setting = value.partition("=")
            yield name, setting


def java_settings(options: str) -> list[Setting]:
    """Returns the settings among the JVM's system properties, which Spark also reads."""
    return re.findall(r"-D(spark\.[^\s=]+)=?([^\s\"']*)", options)


def _options(arguments: str) -> Iterator[tuple[str, str]]:
    """Yields each word with the next, where `--option=value` is two words."""
    try:
        words = shlex.split(arguments)
    except ValueError as error:
        raise Refusal(f"Cannot read {SUBMIT_VARIABLE}: {error}.") from None
    return itertools.pairwise(
        part for word in words for part in (word.split("=", 1) if word[:2] == "--" else [word])
    )


def _names_a_file(option: str) -> bool:
    return option in ("--properties-file", "--extra-properties-file")


def _spark_folder() -> Path:
    installed = PathFinder.find_spec("pyspark")  # the real one, whichever is being served
    home = os.environ.get("SPARK_HOME") or os.path.dirname((installed and installed.origin) or "/")
    return Path(os.environ.get("SPARK_CONF_DIR") or Path(home, "conf"))


def _properties(file: Path) -> list[Setting]:
    lines = [line.decode("utf-8-sig", "replace").lstrip() for line in _read(file).splitlines()]
    text = "\n".join(line for line in lines if not line.startswith(("#", "!")))
    return _PROPERTY.findall(text.replace("\\\n", ""))


def _hadoop_settings() -> Iterator[Setting]:
    folders = [str(_spark_folder()), *filter(None, map(os.environ.get, FOLDER_VARIABLES[1:]))]
    for folder, name in itertools.product(folders, ("core-site.xml", "mapred-site.xml")):
        file = Path(folder, name)
        try:
            root = ElementTree.fromstring(_read(file) or b"<configuration/>")
        except (ElementTree.ParseError, ValueError) as error:
            raise Refusal(f"Cannot read {file}: {error}.") from None
        for each in root.iter("property"):
            yield HADOOP + each.findtext("name", "").strip(), each.findtext("value", "").strip()


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        raise Refusal(f"Cannot read {file}: {error.strerror}.") from None
