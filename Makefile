PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# Pinned, so that every machine tests with the same build.
TORCH ?= torch==2.13.0

.PHONY: demo test lint bench

demo: $(VENV)/demo.ready
	$(BIN)/pivotmark demo

test: $(VENV)/dev.ready
	$(BIN)/pytest

lint: $(VENV)/dev.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/dev.ready
	$(BIN)/python benchmarks/speed $(DATA) --peers $(PEERS)

$(VENV)/demo.ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet --editable '.[models,lab]'
	touch $@

$(VENV)/dev.ready: $(VENV)/demo.ready
	$(BIN)/pip install --quiet 'pip>=25.1'
	$(BIN)/pip install --quiet --editable '.[models,lab,web,ray]' --group dev
	touch $@
