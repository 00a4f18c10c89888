"""Bugs from public PySpark projects, rebuilt in our own code and data.

See docs/details/corpus.md.
"""

import hashlib
import json
import runpy
import shutil
from dataclasses import dataclass
from pathlib import Path
from random import Random

ROOT = Path(__file__).parent
HALVES = DEVELOPMENT, HELD_OUT = "development", "held_out"
JOB, FIXED = "job.py", "fixed.py"
SEED, FRESH_SEED = 1, 2  # the data that a diagnosis sees, and the data that its repair is tried on

# We have learnt from their bugs, so they cannot be held out.
STUDIED = {
    "apache/incubator-sdap-nexus",
    "arthurprevot/yaetos",
    "astrolabsoftware/fink-science",
    "binh-vu/kgdata",
    "capitalone/datacompy",
    "cumc-dbmi/cehr-bert",
    "databricks/koalas",
    "databrickslabs/dqx",
    "energinet-datahub/geh-aggregations",
    "estuary/connectors",
    "icanbwell/sparkpipelineframework",
    "janelia-flyem/dvidsparkservices",
    "lbhackney-it/data-platform",
    "maltzsama/sumeh",
    "metabrainz/listenbrainz-server",
    "ministeriopublicorj/alertas",
    "mozilla/mozanalysis",
    "mozilla/python_mozetl",
    "mrpowers/mack",
    "nike-inc/spark-expectations",
    "nmdsdevopsserviceadm/dataengineering",
    "onsdigital/cis_households",
    "openstack/monasca-transform",
    "opentargets/evidence_datasource_parsers",
    "opentargets/genetics-l2g-scoring",
    "opentargets/genetics-v2d-data",
    "opentargets/gentropy",
    "opentargets/pts",
    "quintoandar/butterfree",
    "radicalbit/radicalbit-ai-monitoring",
    "recommenders-team/recommenders",
    "rtiinternational/teehr",
    "src-d/ml",
    "the-strategy-unit/nhp_data",
    "thunder-project/thunder",
    "unicef/giga-dagster",
}


@dataclass(frozen=True)
class Case:
    folder: Path
    report: str  # "owner/name #N" or "owner/name COMMIT"
    fault: str
    fix: str
    oracle: list[str]  # an option of `bigdebug debug` and its expression; empty for a crash
    lines: list[int]  # of job.py, where a maintainer would accept the cause

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def project(self) -> str | None:
        """The repository that the bug is from, or None if the case cites none."""
        first = self.report.split()[0]
        return first.lower() if "/" in first else None

    def write(self, folder: Path, version: str = JOB, seed: int = SEED) -> Path:
        """Writes the input and one version of the job, always as job.py, and returns its path."""
        folder.mkdir(parents=True, exist_ok=True)
        runpy.run_path(str(self.folder / "data.py"))["write"](folder, Random(seed))
        return shutil.copyfile(self.folder / version, folder / JOB)


def cases(half: str) -> list[Case]:
    """The cases of one half, by name."""
    return [
        Case(path.parent, **json.loads(path.read_bytes()))
        for path in sorted((ROOT / half).glob("*/case.json"))
    ]


def half_of(project: str) -> str:
    """The half that all of a project's bugs belong to, which its name alone decides."""
    project = project.lower()
    digit = hashlib.sha256(project.encode()).hexdigest()[0]
    return DEVELOPMENT if project in STUDIED or digit < "8" else HELD_OUT
