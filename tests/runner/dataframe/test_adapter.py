"""Spark's Java objects stay behind the Catalyst adapter. import-linter cannot see attributes."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[3]
FOLDERS = ("analyzer", "cli", "debugger", "reports", "rewriter", "runner", "ui")
HANDLES = {"_jdf", "_jc", "_judf", "_jsparkSession", "_jvm", "_jsc", "_jrdd", "_gateway"}
# The guard and the engine call the JVM for their own jobs, and the surface imitates `sc._jvm`.
ALLOWED = {
    "runner/dataframe/catalyst": HANDLES | {"Java"},
    "runner/effects": HANDLES - {"_jdf", "_jc"},
    "runner/engines/spark": HANDLES - {"_jdf", "_jc"},
    "runner/surface/context": {"_jvm", "_jsc"},
}


def handles_in(file):
    nodes = list(ast.walk(ast.parse(file.read_text())))
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    imported = {node.name for node in nodes if isinstance(node, ast.alias)}
    return attributes & HANDLES | imported & {"Java"}


def test_only_the_adapter_holds_the_java_objects_of_frames():
    files = [file for folder in FOLDERS for file in (ROOT / folder).rglob("*.py")]
    found = {file.relative_to(ROOT).as_posix(): handles_in(file) for file in files}
    assert "_jdf" in found["runner/dataframe/catalyst/session.py"]
    for folder, allowed in ALLOWED.items():
        found |= {name: used - allowed for name, used in found.items() if name.startswith(folder)}
    assert {name: used for name, used in found.items() if used} == {}
