PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

CLIENTS = @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5
# Its command has the same name as version 1's, so it gets a folder of its own.
OPENCODE_2 = @opencode/cli@2.2.5

.PHONY: demo test test-hosts lint

demo: $(VENV)/.base
	$(BIN)/gptme-ambient demo

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --maxprocesses 4

test-hosts: $(VENV)/.dev .clients/.installed
	$(BIN)/pytest -q -n auto --maxprocesses 4 tests/clients/check_*.py

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(VENV)/.base: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.dev: $(VENV)/.base
	$(BIN)/python -m pip install -q -e ".[dev,semantic]"
	touch $@

.clients/.installed: Makefile
	mkdir -p .clients/opencode2
	npm install --prefix .clients --no-package-lock --no-audit --no-fund $(CLIENTS)
	npm install --prefix .clients/opencode2 --no-package-lock --no-audit --no-fund $(OPENCODE_2)
	touch $@
