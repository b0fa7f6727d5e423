PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
BENCH = $(BIN)/python benchmarks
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

# docs/performance.md says what DATA and PEERS hold. Run it on an idle machine.
bench: $(VENV)/dev.ready
	$(if $(and $(DATA),$(PEERS)),,$(error usage: make bench DATA=FOLDER PEERS=FOLDER))
	$(BENCH)/verifying_speed.py $(DATA) --peers $(PEERS)
	$(BENCH)/sampling_speed.py --peers $(PEERS)
	$(BENCH)/interfaces_speed.py $(DATA)
	$(BENCH)/time_per_test.py
	$(BENCH)/passages_speed.py
	$(BENCH)/assist_limits.py $(DATA) cost
	$(BENCH)/many_keys_speed.py $(DATA)
	$(BENCH)/stream_speed.py $(DATA)
	$(BENCH)/payload_speed.py
	$(BENCH)/service.py $(DATA) --peers $(PEERS)
	$(BENCH)/scan_speed.py $(DATA) --peers $(PEERS)

$(VENV)/demo.ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet --editable '.[models,lab]'
	touch $@

$(VENV)/dev.ready: $(VENV)/demo.ready
	$(BIN)/pip install --quiet 'pip>=25.1'
	$(BIN)/pip install --quiet --editable '.[models,lab,web,ray]' --group dev
	touch $@
