"""runner/process is the one place that starts, limits or signals a process."""

import ast
import re
from pathlib import Path

import bigdebug

ROOT = Path(bigdebug.__file__).parent
PROCESS_CALL = re.compile(
    r"os\.(fork\w*|exec[lv]\w*|\w*spawn\w*|system|popen|kill\w*)|resource\.setrlimit"
    r"|subprocess(\..*)?|psutil\.(Process|Popen)|.*\.ProcessPoolExecutor"
    r"|multiprocess(ing)?\.(Process|Pool|get_context)"
)


def names_in(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        match node:
            case ast.Attribute(ast.Name(module), name):
                yield f"{module}.{name}"
            case ast.ImportFrom(module, aliases):
                yield from (f"{module}.{alias.name}" for alias in aliases)


def test_no_other_package_handles_processes():
    handling = {
        file.relative_to(ROOT).as_posix()
        for package in ("analyzer", "cli", "debugger", "reports", "rewriter", "runner", "ui")
        for file in (ROOT / package).rglob("*.py")
        if any(map(PROCESS_CALL.fullmatch, names_in(file)))
    }
    others = {file for file in handling if not file.startswith("runner/process/")}
    assert others == {"runner/surface/shipped/partitions.py"}  # `pipe` runs the job's own program
