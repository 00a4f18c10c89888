"""Where the rows of a source come from."""

import contextlib
import dataclasses
import os
from collections.abc import Iterable, Sequence
from urllib.parse import quote, unquote

from pyspark.sql import DataFrame

from ...analyzer.errors import Refusal
from ...analyzer.steps import Split
from ..effects.guard import current
from ..effects.overlay import escaped, original
from ..effects.paths import preserved
from ..inputs.files import list_files, renamed
from ..urls import without_file_scheme
from .classes import is_connect
from .errors import SparkError
from .facts import facts_of
from .terms import Origin, Reader


def origin_of(frame: DataFrame, is_table: bool, paths: Sequence[str], directory: str) -> Origin:
    """Its files are named as in `paths`, or else from the directory."""
    facts, uris = facts_of(frame), []
    with contextlib.suppress(*SparkError):  # a stream's query cannot be planned
        uris = frame.inputFiles()
    guard = current() if is_table and not is_connect(frame) else None
    kept = preserved(guard, list(map(unquote, uris))) if guard else None
    uris = [quote(kept(unquote(uri)), "/:=") for uri in uris] if kept else uris
    origin = Origin(facts.schema_of(frame), {uri: _file(uri, paths, directory) for uri in uris})
    origin.alias = facts.alias_of(frame) if is_table else ""
    if reader := facts.reader_of(frame):
        reader = reader._replace(paths=list(map(kept or str, reader.paths)))
        origin.reader = _of_table(reader, origin.files) if is_table else reader
    return origin


def _file(uri: str, paths: Sequence[str], directory: str) -> Split:
    url = without_file_scheme(unquote(uri))
    try:
        file = list_files(escaped(url))[0]
    except Refusal:  # only Hadoop reaches it
        return Split(url, url, 0, -1, -1, 0.0)
    if original(url) != url:
        return renamed(file, directory)
    for path in map(without_file_scheme, paths):
        whole = os.path.normpath(os.path.join(directory, path))
        if url == whole or url.startswith(whole + os.sep):
            return dataclasses.replace(file, name=os.path.normpath(path + url[len(whole) :]))
    inside = url.startswith(directory + os.sep)
    return dataclasses.replace(file, name=os.path.relpath(url, directory) if inside else url)


def _of_table(reader: Reader, files: Iterable[str]) -> Reader | None:
    """Returns a reader of exactly these files, since a table's folder may hold others."""
    paths, folder = [unquote(uri) for uri in files], "".join(reader.paths[:1])
    inside = without_file_scheme(folder) + "/"
    if not paths or not all(without_file_scheme(each).startswith(inside) for each in paths):
        return reader if len(paths) <= 1 else None
    return Reader(reader.format, reader.options | {"basepath": folder}, paths)
