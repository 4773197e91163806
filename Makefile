# Every target sets up .venv first, so a machine needs only make and a Python that can install uv.
# uv finds the Python of .python-version, or downloads it. UV_PYTHON names another.
PYTHON ?= python3
BIN := .venv/bin
UV := .uv/bin/uv
# The tests run side by side, so each keeps to one thread.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: install demo test test-slow lint docs bench bench-verdicts

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv --clear .uv
	.uv/bin/python -m pip install --quiet --constraint constraints.txt uv
	$(UV) venv --quiet --clear .venv
	$(UV) pip install --quiet --python .venv --compile-bytecode --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/berka demo --home data/demo

test: install
	$(PYTEST) -m "not slow"

test-slow: install
	$(PYTEST) -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	DBT_TARGET_PATH=$(CURDIR)/.venv/dbt-lint $(BIN)/sqlfluff lint --processes 0 dbt_project

docs: install
	$(BIN)/python -m tests.reference_docs

bench: install
	$(BIN)/python -m tests.benchmarks.speed $(SIZES)

bench-verdicts: install
	$(BIN)/python -m tests.benchmarks.verdicts
