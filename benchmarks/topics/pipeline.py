"""How often `bigdebug debug` finds an incident's cause from the last table of a pipeline alone."""

import json
import shutil
from collections.abc import Iterator
from contextlib import chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from corpus import pipeline

from ..harness import CACHE, Failed, Settings, note, table
from ..scoring import Finding
from ..warm import WarmDebugger

TIMEOUT = 300

Place = tuple[str, int]


def run(settings: Settings) -> Iterator[str]:
    chosen = [e for e in pipeline.INCIDENTS if not settings.cases or e.name in settings.cases]
    rows = []
    (reports := CACHE / "pipeline").mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch, closing(WarmDebugger(TIMEOUT)) as debugger:
        (stage := Path(scratch, "stage")).mkdir()  # a JVM cannot change its working directory
        for incident in chosen:
            for path in stage.iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()
            places = pipeline.write(stage, incident)
            with chdir(stage):
                finding = _diagnosis(debugger, incident, reports / incident.name)
            rows.append([incident.name, incident.layer, *_verdict(finding, places, stage)])
            note(" ".join(rows[-1]))
    yield table("Incidents", ["Incident", "Layer", "Named first", "With confidence"], rows)
    right = sum(row[2] == "right" for row in rows)
    misled = sum(row[2:] == ["wrong", "yes"] for row in rows)
    yield (
        f"The right file and line first: {right} of {len(rows)} (target 10 of 12). "
        f"A wrong one with confidence: {misled} (target none). The reports are in {reports}."
    )


def _diagnosis(debugger: WarmDebugger, incident: pipeline.Incident, kept: Path) -> Finding:
    store, (*earlier, last) = Path(".bigdebug").absolute(), pipeline.JOBS
    try:
        for job in earlier:
            debugger.run(store, ["-m", job])
        report = debugger.report(store, [*incident.oracle, "-m", last])
    except Failed as failure:
        kept.with_suffix(".txt").write_text(f"{failure}\n")
        return {}
    kept.with_suffix(".txt").write_text(debugger.printed)
    kept.with_suffix(".json").write_text(json.dumps(report, indent=2))
    return next(iter(report["findings"]), {})


def _verdict(finding: Finding, places: set[Place], root: Path) -> tuple[str, str]:
    """With no cause underlined, the report's first culprit and first operation both count."""
    culprits = [each for each in finding.get("inputs", []) if each["role"] == "culprit"]
    line = [(each["source"].removeprefix(f"{root}/"), each["line"]) for each in culprits[:1]]
    code = [(each["file"], each["line"]) for each in finding.get("operations", [])[:1]]
    if line and finding["blame"] == "data":
        named, is_sure = line, True
    elif code and finding["is_certain"]:
        named, is_sure = code, True
    else:
        named, is_sure = line + code, False
    if not named:
        return "nothing", "no"
    return "right" if places.intersection(named) else "wrong", "yes" if is_sure else "no"
