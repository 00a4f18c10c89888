"""Reads the code cells of an .ipynb file, and writes other code into them."""

import functools
import json
import re
import warnings
from collections.abc import Iterator, Mapping

from ..analyzer.errors import Refusal

_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@functools.lru_cache(maxsize=4)
def code_cells(data: bytes, name: str) -> Mapping[int, str]:
    """Returns those that are not empty, by their number from 1 among cells of all kinds."""
    import nbformat

    try:
        text = data.decode(json.detect_encoding(data))
        version = json.loads(text)["nbformat"]
        with warnings.catch_warnings(action="ignore"):  # such as of cells without ids
            notebook = nbformat.convert(nbformat.reader.reads(text), 4)  # type: ignore[no-untyped-call]
        cells = enumerate(notebook.cells, 1)
        found = {n: e.source for n, e in cells if e.cell_type == "code" and e.source.strip()}
        about = notebook.metadata
        language = about.get("kernelspec", {}).get("language")
        language = str(language or about.get("language_info", {}).get("name") or "python")
    except (json.JSONDecodeError, UnicodeError) as error:
        raise Refusal(
            f"{name} is not JSON, as a notebook is: {error}. It may be cut short, or hold the "
            "marks of a merge. Save it again from Jupyter."
        ) from None
    except nbformat.NBFormatError:
        raise Refusal(
            f"{name} has nbformat {version}, which we cannot read. Save it as 4."
        ) from None
    except (nbformat.ValidationError, AttributeError, LookupError, TypeError, ValueError) as error:
        lack = f"it lacks {error}" if isinstance(error, KeyError) else str(error).split("\n")[0]
        raise Refusal(f"{name} is no valid notebook: {lack}. Save it again from Jupyter.") from None
    if not language.lower().startswith("py"):
        raise Refusal(f"{name} is a notebook in {language}. Only those in Python can be run.")
    return found


def with_cell(data: bytes, number: int, code: str, name: str) -> bytes:
    """Returns the file with that code in that cell. nbformat would lay all of it out anew."""
    encoding = json.detect_encoding(data)
    text = data.decode(encoding)
    if (version := json.loads(text)["nbformat"]) != 4:
        raise Refusal(f"--apply changed nothing: {name} has nbformat {version}. Save it as 4.")
    cells = list(_values(text, _member(text, text.index("{"), "cells")[0]))
    start, end = _member(text, cells[number - 1][0], "source")
    return (text[:start] + _respelt(text[start:end], code) + text[end:]).encode(encoding)


def _respelt(old: str, code: str) -> str:
    """Returns the code as JSON in the layout of `old`, which is a string or a list of lines."""
    spell = functools.partial(json.dumps, ensure_ascii=old.isascii())
    if not old.startswith("["):
        return spell(code)
    spans = list(_values(old, 0))
    kept = {json.loads(old[start:end]): old[start:end] for start, end in spans}
    opening, closing = old[: spans[0][0]], old[spans[-1][1] :]
    gap = old[spans[0][1] : spans[1][0]] if spans[1:] else f",{opening[1:]}"
    lines = (kept.get(each) or spell(each) for each in code.splitlines(keepends=True))
    return opening + gap.join(lines) + closing


def _member(text: str, start: int, key: str) -> tuple[int, int]:
    """Returns the span of a value of the object that starts there."""
    spans = list(_values(text, start))
    keys = (json.loads(text[first:last]) for first, last in spans[::2])
    return dict(zip(keys, spans[1::2], strict=True))[key]


def _values(text: str, start: int) -> Iterator[tuple[int, int]]:
    """Yields the spans of the items of the array that starts there, or of keys and values."""
    end = start + 1
    while (gap := _GAP.match(text, end)) and text[gap.end()] not in "]}":
        end = _DECODER.raw_decode(text, gap.end())[1]
        yield gap.end(), end
