"""Values as the Python of a reproducer. It may be committed, so a secret is encrypted there."""

import math
from typing import Any

from ...analyzer.secrets.masker import masker
from ...analyzer.secrets.names import NamedValue, is_secret
from ...runner.encryption import encrypt_text
from ...runner.inline import Lines
from .inlining import Inlined, ddl

# The line that a test needs, by what it mentions.
IMPORTS = {"datetime.": "import datetime\n", "Decimal(": "from decimal import Decimal\n"}
DECRYPT = "bigdebug.decrypt_text("


def text_literal(text: str, masked: str | None = None) -> str:
    is_harmless = text == (masked or masker.mask(text))
    return repr(text) if is_harmless else _encrypted(text)


def source_literal(source: Inlined, indent: str) -> str:
    """Returns the call that makes it, with a line for each of its lines or rows."""
    held, fields = source
    if isinstance(held, Lines):
        opening = f"Lines(  # read as {masker.mask(ddl(fields))!r}"
        items = list(map(text_literal, held.lines))
    else:
        opening, kind = "Rows(", {"type": "struct", "fields": fields}
        items = [text_literal(held.schema), *(_literal(row, kind, "") for row in held.rows)]
    return "".join([f"{opening}\n", *(f"{indent}    {each},\n" for each in items), f"{indent})"])


def _literal(value: Any, kind: Any, name: str) -> str:
    """`kind` is its type in Spark's JSON. The `name` of its field may say that it is a secret."""
    match value:
        case tuple():
            fields = zip(value, kind["fields"], strict=True)
            items = [_literal(e, field["type"], f"{name}_{field['name']}") for e, field in fields]
            return f"({', '.join(items)}{',' * (len(items) == 1)})"
        case list():
            return f"[{', '.join(_literal(each, kind['elementType'], name) for each in value)}]"
        case dict():
            keys = (_literal(key, kind["keyType"], "") for key in value)
            values = (_literal(e, kind["valueType"], f"{name}_{key}") for key, e in value.items())
            return f"{{{', '.join(map('{}: {}'.format, keys, values))}}}"
        case str() if _is_secret(name, value):
            return _encrypted(value)
        case bytes() if _is_secret(name, text := value.decode("latin-1")):
            return f"{_encrypted(text)}.encode('latin-1')"
        case int() if not isinstance(value, bool) and _is_secret(name, str(value)):
            return f"int({_encrypted(str(value))})"
        case float() if not math.isfinite(value):
            return f"float('{value}')"
    return repr(value)


def _is_secret(name: str, text: str) -> bool:
    return is_secret(NamedValue(name, text)) or masker.mask(text) != text


def _encrypted(text: str) -> str:
    return f"{DECRYPT}{encrypt_text(text)!r})"
