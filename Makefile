PYTHON ?= python3
VENV ?= .venv
WORKERS ?= 2
BIN = $(VENV)/bin
BENCH = $(BIN)/python -m benchmarks
# Pinned, so that every machine tests with the same build.
TORCH ?= torch==2.13.0

.PHONY: demo test lint bench

demo: $(VENV)/demo.ready
	$(BIN)/pivotmark demo

# A file's tests share a worker, and so their models and servers. Each worker gets one core.
test: $(VENV)/dev.ready
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=$(WORKERS) --dist=loadfile --durations=20

lint: $(VENV)/dev.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# docs/results/README.md says what DATA and PEERS hold. Run it on an idle machine,
# with llama-server, wrk, LibreOffice and pandoc on the path.
bench: $(VENV)/dev.ready
	$(if $(and $(DATA),$(PEERS)),,$(error usage: make bench DATA=FOLDER PEERS=FOLDER))
	$(BENCH).speed.verifying $(DATA) --peers $(PEERS)
	$(BENCH).speed.sampling --peers $(PEERS)
	$(BENCH).speed.words $(DATA)
	$(BENCH).speed.interfaces $(DATA) --words
	$(BENCH).speed.interfaces $(DATA)
	$(BENCH).speed.first_check $(DATA) --sizes page chapter book
	$(BENCH).speed.readers $(DATA)
	$(BENCH).speed.tests
	$(BENCH).speed.passages
	$(BENCH).power.assist_limits $(DATA) cost
	$(BENCH).power.assist_limits $(DATA) cost --assist ngrams
	$(BENCH).speed.many_keys $(DATA)
	$(BENCH).speed.streams $(DATA)
	$(BENCH).speed.payload
	$(BENCH).speed.service $(DATA) --peers $(PEERS)
	$(BENCH).speed.scan $(DATA) --peers $(PEERS) --megabytes 200
	$(BENCH).speed.scan $(DATA) --peers $(PEERS) --megabytes 200 1000 --words
	$(BENCH).speed.shared_text $(DATA)
	$(BENCH).speed.receipts
	$(BENCH).speed.forgery
	$(BENCH).speed.meaning $(DATA)
	$(BENCH).speed.rewrite $(DATA)
	$(BENCH).speed.proxy
	$(BENCH).speed.proxy --memory

$(VENV)/demo.ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(TORCH)
	$(BIN)/pip install --quiet --editable '.[models,lab]'
	touch $@

$(VENV)/dev.ready: $(VENV)/demo.ready
	$(BIN)/pip install --quiet 'pip>=25.1'
	$(BIN)/pip install --quiet --editable '.[models,lab,web,ocr,ray]' --group dev
	touch $@
