# Every target sets up .venv first, so a machine needs only Python 3.11 to 3.13 and make.
PYTHON ?= python3
BIN := .venv/bin
# The tests run side by side, so each keeps to one thread.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: install demo test test-slow lint docs bench bench-verdicts

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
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
