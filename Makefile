PYTHON ?= python3
BIN := .venv/bin

.PHONY: install run reproduce test lint

install: .venv/installed

# pip compiles bytecode as it installs; without it, importing TensorFlow takes twice as long.
.venv/installed: requirements.txt pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	$(BIN)/python -m compileall -q etd
	touch $@

run: install
	$(BIN)/snakemake --cores all

reproduce: install
	$(BIN)/snakemake --cores all reproduce

test: install
	$(BIN)/python -m pytest --numprocesses auto --dist loadgroup

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
