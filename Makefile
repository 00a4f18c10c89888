PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv --quiet
CLASSES := .venv/spark-classes.jsa
export SPARK_LOCAL_IP := 127.0.0.1

.PHONY: demo test quick lint bench install develop classes

demo: install
	$(BIN)/bigdebug debug --test 'value >= 0' corpus/flights/job.py corpus/flights/flights.csv; test $$? -eq 1

# Three workers keep two cores busy, as tests often wait for a JVM or a browser.
test: develop classes
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

quick: develop
	$(BIN)/pytest -n 2 -m "not slow and not spark"

lint: develop
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: develop
	$(BIN)/python -m benchmarks

# The editable install is a tree of links, so it is made again to pick up new files.
# pip compiles no bytecode for it, and Python writes none under PYTHONDONTWRITEBYTECODE.
install: $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	$(BIN)/python -m compileall -q build

# A hard link would get a new ctime whenever another environment is made, and runs notice that.
# Of the libraries, only those that the tests import again and again are worth compiling.
develop: $(BIN)/uv
	$(UV) pip install --python $(BIN)/python --link-mode copy --reinstall-package bigdebug \
		--editable '.[dev]'
	$(BIN)/python -m compileall -qq -j 0 -x '/(tests|debugpy|jedi|mypyc?|pip)/' build .venv/lib

classes: $(CLASSES)

# Only for speed, so the tests go ahead on a JVM that cannot archive classes.
$(CLASSES): | develop
	-$(BIN)/python tests/support/installation.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check uv

-include tests/versions.mk
