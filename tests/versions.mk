# `make test-versions` tests a wheel of ours in an environment for each of these, and
# `make test-3.13` in one. `oldest` has Python 3.11 and the lowest version of each dependency that
# pyproject.toml allows, PySpark's too. With BRIEF=1, as in CI, only the tests listed below run.
PYTHONS := 3.11 3.12 3.13 3.14
VERSIONS := $(if $(BRIEF),oldest spark3.5 3.14 3.13 3.12,$(PYTHONS) spark3.5 oldest)

BRIEF_PYTHON_TESTS := \
	tests/analyzer \
	tests/rewriter \
	tests/safety/test_overlay.py \
	tests/debugger/hazards/test_hazards.py \
	tests/debugger/diagnosis/test_new_syntax.py \
	tests/runner/inputs/test_files.py \
	tests/runner/stages/test_inlining.py

BRIEF_SPARK_TESTS := \
	tests/debugger/api/test_peeking.py::test_a_frame_with_no_shuffle_needs_no_core \
	tests/debugger/dataframe/test_wrong_rows.py::test_a_when_branch_is_ranked_repaired_and_verified_without_writing \
	tests/debugger/dataframe/test_wrong_rows.py::test_a_doubled_key_multiplies_a_join \
	tests/debugger/dataframe/test_missing_rows.py::test_a_false_condition_in_sql_and_then_a_join \
	tests/debugger/dataframe/test_crashing_rows.py::test_a_null_that_the_reader_made_reaches_a_udf \
	tests/safety/test_on_spark.py::test_writers_and_readers \
	tests/runner/engines/spark/test_engine.py::test_joins_unions_and_regroupings_equal_the_embedded_engines \
	tests/runner/surface/test_settings.py::test_sparks_own_defaults_leave_the_reading_to_us

S3_TESTS := tests/runner/inputs/test_s3.py

ifdef BRIEF
PYTHON_TESTS := -m "not spark" $(BRIEF_PYTHON_TESTS)
TESTS_3.14 := $(PYTHON_TESTS) $(S3_TESTS)
TESTS_spark3.5 := tests/runner/engines/spark/test_clusters.py::test_pyspark_3_5
TESTS_oldest := $(BRIEF_SPARK_TESTS) $(S3_TESTS)::test_a_run_is_stored_there_and_debugged_later
else
# The tests left out need tools of the development environment.
PYTHON_TESTS := -m "not spark" --ignore tests/test_install.py --ignore tests/benchmarks/test_tpch.py
TESTS_spark3.5 := -m spark tests/debugger/dataframe tests/runner/dataframe tests/runner/engines/spark \
	tests/runner/inputs tests/runner/surface
# The embedded engine follows the latest PySpark, so it is not compared with the oldest.
TESTS_oldest := $(PYTHON_TESTS) --ignore tests/spark_parity
endif

PINS_spark3.5 := 'pyspark==3.5.*'
PINS_oldest := --resolution lowest-direct
TOOLS := hypothesis ipykernel nbclient playwright pytest pytest-xdist uv
HOMES := $(CURDIR)/.venv/versions
CONDA := micromamba create --quiet --yes --channel conda-forge --override-channels --prefix

.PHONY: test-versions wheel
.SECONDARY:

test-versions: $(VERSIONS:%=test-%)

test-%: wheel $(HOMES)/%/bin/python $(HOMES)/minio
	$(UV) pip install --python $(HOMES)/$* --requirements pyproject.toml --extra spark \
		's3fs>=2024.2' $(PINS_$*)
	$(UV) pip install --python $(HOMES)/$* --reinstall-package bigdebug $(HOMES)/dist/*.whl $(TOOLS)
	@# PySpark 3.5 cannot import its own testing helpers beside NumPy 2, whatever we install.
	test $* = spark3.5 || $(HOMES)/$*/bin/python -c 'from pyspark.testing import assertDataFrameEqual'
	PATH="$(HOMES)/minio/bin:$$PATH" PYTHONDONTWRITEBYTECODE= PYTHONPYCACHEPREFIX=$(HOMES)/bytecode \
		$(HOMES)/$*/bin/pytest -q -p no:cacheprovider $(or $(TESTS_$*),$(PYTHON_TESTS))

wheel: develop
	$(UV) build --clear --out-dir $(HOMES)/dist

# The interpreter comes from PATH, or else from conda-forge.
$(HOMES)/%/bin/python: VERSION = $(or $(filter $*,$(PYTHONS)),3.11)
$(HOMES)/%/bin/python: | develop
	python$(VERSION) -c '' 2>/dev/null || $(CONDA) $(HOMES)/conda-$* python=$(VERSION)
	PATH="$(HOMES)/conda-$*/bin:$$PATH" && python$(VERSION) -m venv --without-pip $(HOMES)/$*

$(HOMES)/minio:
	command -v minio >/dev/null && mkdir -p $@ || $(CONDA) $@ minio-server
