# Needs only make and Python 3.11 or later. Choose the interpreter with `make PYTHON=python3.13 test`.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --quiet --constraint constraints.txt

.PHONY: run test lint benchmark

run: .venv/.installed
	$(BIN)/udn-sim run downtown

test: .venv/.installed-dev
	$(BIN)/python -m pytest -n 2

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# About 25 minutes, on a machine that is otherwise idle.
benchmark: .venv/.installed-dev
	for name in rival scale interfaces features game reading_maps reading_traces; do $(BIN)/python benchmarks/$$name.py || exit; done

# The target is pip, not python: a venv that failed halfway has only the latter.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "udn-sim needs Python 3.11 or later: name one with make PYTHON=...")'
	$(PYTHON) -m venv .venv

# Two stamps, so that a first run does not wait for the development tools.
.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[dev]'
	@touch .venv/.installed $@
