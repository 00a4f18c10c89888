"""Edited text as the bytes of a file, and as a diff that `patch` applies to them."""

import difflib
import io
import re
import tokenize

from ...analyzer.secrets.masker import masker

CONTEXT = 3
_LINE = re.compile(r"[^\n]*\n|[^\n]+")  # as `patch` sees lines


def encoding_of(text: str) -> str:
    """Returns the encoding that the coding line names. A BOM stays in the text, as a character."""
    encoding, _ = tokenize.detect_encoding(io.BytesIO(text.encode(errors="replace")).readline)
    return encoding.removesuffix("-sig")


def encoded(text: str) -> bytes:
    return text.encode(encoding_of(text), "backslashreplace")


def unified_diff(name: str, old: str, new: str, is_bare: bool = False) -> str:
    """A bare diff shows no line that stays as it is."""
    for context in range(0 if is_bare else CONTEXT, -1, -1):
        lines = _diff(name, old, new, context)
        if all(_is_shown_as_it_is(line, old) for line in lines if line.startswith(" ")):
            break
    unended = "\n\\ No newline at end of file\n"
    return "".join(line if line.endswith("\n") else line + unended for line in lines)


def _is_shown_as_it_is(line: str, source: str) -> bool:
    """Whether a line of context still matches the file once it is masked and saved as UTF-8."""
    return (line.isascii() or encoding_of(source) == "utf-8") and masker.mask(line) == line


def _diff(name: str, old: str, new: str, context: int) -> list[str]:
    name += "\t" if " " in name else ""  # or `patch` takes the name to end at the space
    texts = _LINE.findall(old), _LINE.findall(new)
    return list(difflib.unified_diff(*texts, f"a/{name}", f"b/{name}", n=context))
