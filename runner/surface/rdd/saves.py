"""Actions that write a folder of part files. It appears whole or not at all."""

import contextlib
import posixpath
import uuid
from functools import partial

from ...effects.guard import current
from ...effects.paths import to_write
from ...inputs.files import file_system
from ...urls import absolute
from ..calls import traced
from ..lacking import refuse
from ..shipped import partitions, parts
from .core import Core

CODECS = {
    None: "",
    "org.apache.hadoop.io.compress.GzipCodec": ".gz",
    "org.apache.hadoop.io.compress.BZip2Codec": ".bz2",
}


@traced
class Saves(Core):
    def saveAsTextFile(self, path: str, compressionCodecClass: str | None = None) -> None:
        if (suffix := CODECS.get(compressionCodecClass or None)) is None:
            refuse(f"the codec {compressionCodecClass}")
        self._save(path, parts.write_lines, suffix)

    def saveAsPickleFile(self, path: str, batchSize: int = 10) -> None:
        self._save(path, partial(parts.write_pickles, batchSize or 1024), "")

    def _save(self, path: str, write: parts.Writer, suffix: str) -> None:
        job = self._job
        if not isinstance(path, str) or not path:
            raise job.refuse_path(f"Spark takes an output path as a string, not {path!r}.")
        folder: str | None = absolute(path, job.driver.record.directory)
        if folder and (guard := current()):
            folder = to_write(guard, folder, "create")
        if not folder:
            job.consume(self._recipe.afresh(), "records", partial(partitions.exhaust, iter))
            return
        system = file_system(folder)
        if system.exists(folder):
            raise job.refuse_path(
                f"Output directory {path} already exists (FileAlreadyExistsException). "
                "Remove it, or save to another path."
            )
        step = self._recipe.afresh()
        # Spark's readers skip a name that starts with a dot.
        staging = posixpath.join(posixpath.dirname(folder), f".saving-{uuid.uuid4().hex}")
        try:
            system.makedirs(f"{staging}/whole")
            attempts = job.consume(step, "records", partial(parts.attempt, staging, suffix, write))
            for partition, attempt in enumerate(attempts):
                system.mv(attempt, f"{staging}/whole/part-{partition:05}{suffix}")
            system.pipe_file(f"{staging}/whole/_SUCCESS", b"")
            system.mv(f"{staging}/whole", folder, recursive=True)
        except OSError as error:
            raise job.refuse_path(f"Cannot write {path}: {error.strerror or error}.") from None
        finally:
            with contextlib.suppress(OSError):
                system.rm(staging, recursive=True)
