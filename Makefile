PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install browser demo lint test pytest test-clients scale bench bench-explorer bench-eval bench-people

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/affectgraph demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

browser: install
	scripts/install_browser.sh $(BIN)

test: lint pytest

pytest: browser
	$(BIN)/python -m compileall -q affectgraph
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# The real clients run against a mock model, with no network. It needs Linux and Node.js.
CLIENTS ?= build/clients

$(CLIENTS)/node_modules:
	npm install --prefix $(CLIENTS) @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 \
		@google/gemini-cli@0.72.0 opencode-ai@1.19.5

test-clients: install $(CLIENTS)/node_modules
	AFFECTGRAPH_HOME=$(CLIENTS)/home sh -c '$(BIN)/affectgraph start && $(BIN)/affectgraph db stop'
	scripts/offline.sh $(VENV) $(CLIENTS) pytest tests/real_clients/test_clients.py $(ARGS)

PROGRAMS ?= build/programs

$(PROGRAMS)/bin:
	micromamba create --yes --prefix $(abspath $(PROGRAMS)) --channel conda-forge traefik seaweedfs

scale: install $(PROGRAMS)/bin
	$(BIN)/python benchmarks/scale.py $(PROGRAMS)/bin $(ARGS)

# The peers are installed apart from the project's own environment.
.venv-bench/installed: pyproject.toml
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable . mem0ai==2.2.1 emotional-memory==0.18.1 \
		time-machine
	touch $@

bench: .venv-bench/installed
	.venv-bench/bin/python benchmarks/speed.py $(ARGS)

bench-explorer: browser
	$(BIN)/python benchmarks/explorer.py

bench-eval: .venv-bench/installed
	.venv-bench/bin/affectgraph eval --ablate --html evaluation.html $(ARGS) \
		--adapter benchmarks/peers.py:Mem0 --adapter benchmarks/peers.py:EmotionalMemory

# Training writes the shipped weights again, and to $(OUT) those that leave each person out.
DATA ?= data
OUT ?= build/training

$(OUT)/trained: | $(VENV)/installed
	$(BIN)/pip install --quiet --editable ".[train]"
	for part in reader context threads recall lessons dials signs; do \
		$(BIN)/python training/train_$$part.py $(DATA) $(OUT) || exit; done
	touch $@

bench-people: $(OUT)/trained
	PYTHONPATH=training $(BIN)/python benchmarks/people.py $(DATA) $(OUT)
