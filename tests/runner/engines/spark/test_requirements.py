import zipfile

import pytest
from support.commands import python

CHECK = "from bigdebug.runner.engines.spark.requirements import require_spark; require_spark('Why')"


@pytest.mark.parametrize("module", ["java_gateway.py", "other.py"])
def test_a_pyspark_in_an_archive_is_told_from_its_client(tmp_path, module):
    with zipfile.ZipFile(tmp_path / "pyspark.zip", "w") as archive:
        archive.writestr("pyspark/__init__.py", "__version__ = '4.0.0'")
        archive.writestr(f"pyspark/{module}", "")
    script = f"import sys; sys.path.insert(0, 'pyspark.zip'); {CHECK}"
    said = python("-c", script, cwd=tmp_path).stderr
    assert ("pyspark-client" in said) == (module == "other.py"), said
